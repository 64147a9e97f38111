/*
 * runtime.h
 *	  What the engine borrows from its host: memory, and the chance to be cancelled.
 */
#ifndef COD3_RUNTIME_H
#define COD3_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "assertion.h"

/*
 * Either callback may leave by longjmp.  The engine is then unusable, and the host must free
 * every block that it handed out.
 */
typedef struct EngineHost
{
	/* Like realloc, but never returns NULL unless size is 0, which frees the block. */
	void *(*resize)(void *arg, void *block, size_t size);
	/* Called about once a millisecond while the engine works. */
	void (*poll)(void *arg);
	void *arg;
} EngineHost;

/*
 * Work is counted in units of roughly a nanosecond.  The count paces the polls and lets the
 * engine choose between strategies without a clock, so that every run is repeatable.
 */
typedef uint64_t Work;

typedef struct Runtime
{
	EngineHost host;
	Work work;
	Work next_poll;
} Runtime;

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Loops over all paths report their work in pieces of this many. */
#define WORK_PIECE 4096

extern void runtime_poll(Runtime *runtime);
extern void *runtime_resize(Runtime *runtime, void *block, size_t count, size_t size);
extern void *runtime_zeroed(Runtime *runtime, size_t count, size_t size);
extern void runtime_free(Runtime *runtime, void *block);
extern void *runtime_grow(Runtime *runtime, void *block, size_t *capacity, size_t needed,
						  size_t size);

static inline void
spend(Runtime *runtime, Work work)
{
	runtime->work += work;
	if (runtime->work >= runtime->next_poll)
		runtime_poll(runtime);
}

/* Returns an array with room for "needed" elements, which is "block" if that has it. */
static inline void *
runtime_reserve(Runtime *runtime, void *block, size_t *capacity, size_t needed, size_t size)
{
	return needed <= *capacity ? block : runtime_grow(runtime, block, capacity, needed, size);
}

#endif
