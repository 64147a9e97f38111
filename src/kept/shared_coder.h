/*
 * shared_coder.h
 *	  The coders through which kept pairs compare values by their type's own equality.
 */
#ifndef COD3_SHARED_CODER_H
#define COD3_SHARED_CODER_H

#include "fields/coder.h"
#include "fields/value.h"

typedef struct SharedCoder
{
	Coder *coder;
	bool is_retired; /* must those who hold it let go, and count anew with another? */

	int64 in_use; /* its holders add the distinct values that each has */

	/* Private to shared_coder.c. */
	Budget *budget;
	ColumnType type;
	int holders;
} SharedCoder;

/* How many have ever been retired.  Holders must see to theirs before they code another value. */
extern uint64 retired_coders;

extern SharedCoder *shared_coder_hold(const ColumnType *type, MemoryContext holder);
extern void shared_coder_retire(SharedCoder *shared);
extern void shared_coder_retire_if_sparse(SharedCoder *shared);

#endif
