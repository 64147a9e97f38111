/*
 * spilled_counts.h
 *	  The counts of a field's values in a temporary file, added up a part at a time.
 */
#ifndef COD3_SPILLED_COUNTS_H
#define COD3_SPILLED_COUNTS_H

#include "schema/value_counts.h"
#include "spill/record_spool.h"

/* The caller sets the spool's budget and file, and leaves the rest zero. */
typedef struct SpilledCounts
{
	RecordSpool forms;

	/* A spilled value's number is its code plus what this was when its counts were added. */
	int64 nvalues;
} SpilledCounts;

/* Says which code in a part a spilled value has. */
typedef struct ValueOrigin
{
	uint32 number;
	Code code;
} ValueOrigin;

/* Some of the values, with all of their copies. */
typedef struct CountsPart
{
	Budget *budget; /* its own, whose context is the current one */
	ValueCounts *counts;
	ValueOrigin *origins; /* for each time that one of them was spilled, at least one */
	Size norigins;
	Size origins_capacity;
} CountsPart;

typedef struct PartSink
{
	void (*accept)(void *arg, const CountsPart *part);
	void *arg;
} PartSink;

extern void spilled_counts_add(SpilledCounts *spilled, const ValueCounts *counts);
extern void spilled_counts_read(SpilledCounts *spilled, const ColumnType *type, PartSink sink);

#endif
