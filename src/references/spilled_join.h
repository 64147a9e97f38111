/*
 * spilled_join.h
 *	  Matches the values of references with a key that is far too large for memory.
 */
#ifndef COD3_SPILLED_JOIN_H
#define COD3_SPILLED_JOIN_H

#include "references/projection.h"
#include "spill/record_spool.h"

/* The referring end of a reference, and its matches so far. */
typedef struct JoinProbe
{
	Reference *reference;
	RecordSpool *spool; /* NULL if values are not compared */
	int64 matches;
	int64 distinct_matches;
} JoinProbe;

/* A key under one way of comparing, and the references that compare with it in that way. */
typedef struct KeyJoin
{
	Projection projection; /* first, so that a key's Projection is its KeyJoin */
	RecordSpool *spool;
	List *probes;
	int64 distinct;
} KeyJoin;

extern void join_in_files(Budget *budget, KeyJoin *join);

#endif
