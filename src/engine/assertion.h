/*
 * assertion.h
 *	  The engine's equivalent of the server's Assert.
 *
 * A condition must not count work, since the count decides which strategy the engine takes.
 */
#ifndef COD3_ASSERTION_H
#define COD3_ASSERTION_H

#ifdef USE_ASSERT_CHECKING

#include <stdio.h>
#include <stdlib.h>

/* The C library's assert will not do, since some builds of the server define NDEBUG for us. */
static inline _Noreturn void
engine_assertion_failed(const char *condition, const char *file, int line)
{
	(void) fprintf(stderr, "TRAP: failed ENGINE_ASSERT(\"%s\"), File: \"%s\", Line: %d\n",
				   condition, file, line);
	abort();
}

#define ENGINE_ASSERT(condition) \
	((condition) ? (void) 0 : engine_assertion_failed(#condition, __FILE__, __LINE__))

#else

/* The condition is compiled but never run, so what only assertions use needs no #ifdef. */
#define ENGINE_ASSERT(condition) ((void) (0 && (condition)))

#endif

#endif
