/*
 * scratch.h
 *	  Empties a memory context that is used for one row or value at a time.
 */
#ifndef COD3_SCRATCH_H
#define COD3_SCRATCH_H

#include "nodes/memnodes.h"
#include "utils/memutils.h"

/* Most rows and values allocate nothing, and then this saves a call. */
static inline void
reset_scratch(MemoryContext context)
{
	if (!context->isReset)
		MemoryContextReset(context);
}

#endif
