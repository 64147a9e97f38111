/*
 * runtime.c
 *	  Memory and polling, through the host's callbacks.
 */
#include "runtime.h"

#include <string.h>

#define POLL_INTERVAL 500000
#define ZEROING_PIECE ((size_t) 1 << 20)

void
runtime_poll(Runtime *runtime)
{
	runtime->next_poll = runtime->work + POLL_INTERVAL;
	runtime->host.poll(runtime->host.arg);
}

void *
runtime_resize(Runtime *runtime, void *block, size_t count, size_t size)
{
	size_t bytes;

	/* No host has SIZE_MAX bytes to give, so an overflow ends as running out of memory. */
	if (__builtin_mul_overflow(count, size, &bytes))
		bytes = SIZE_MAX;
	return runtime->host.resize(runtime->host.arg, block, GREATER(bytes, 1));
}

void *
runtime_zeroed(Runtime *runtime, size_t count, size_t size)
{
	char *block = runtime_resize(runtime, NULL, count, size);
	size_t bytes = count * size;

	for (size_t done = 0; done < bytes; done += ZEROING_PIECE)
	{
		size_t piece = LESSER(bytes - done, ZEROING_PIECE);

		memset(block + done, 0, piece);
		spend(runtime, piece / 16);
	}
	return block;
}

void
runtime_free(Runtime *runtime, void *block)
{
	if (block != NULL)
		runtime->host.resize(runtime->host.arg, block, 0);
}

void *
runtime_grow(Runtime *runtime, void *block, size_t *capacity, size_t needed, size_t size)
{
	*capacity = GREATER(needed, *capacity + *capacity / 2 + 8);
	return runtime_resize(runtime, block, *capacity, size);
}
