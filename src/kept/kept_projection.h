/*
 * kept_projection.h
 *	  The values at one end of some pairs, and how many of them the other ends have.
 */
#ifndef COD3_KEPT_PROJECTION_H
#define COD3_KEPT_PROJECTION_H

#include "datatype/timestamp.h"
#include "lib/ilist.h"

#include "kept/counted_set.h"
#include "kept/shared_coder.h"
#include "references/containment.h"

#define MAX_WAITING_LENGTH 64

typedef struct KeptProjection
{
	Projection projection; /* with copies of all that it points to, but for its Attributes */
	Budget *budget;		   /* its own */
	bool is_filled;
	TimestampTz asked_at;

	/* Private to kept_projection.c. */
	bool is_dropped; /* by kept_projection_free, and not along with its owner? */
	CountedSet values;
	int64 waiting_copies; /* of the last value, if that has yet to be counted; else 0 */
	Size waiting_length;
	char waiting[MAX_WAITING_LENGTH];
	List *coders;			 /* SharedCoders */
	dlist_head as_referring; /* KeptJoins */
	dlist_head as_key;
} KeptProjection;

extern KeptProjection *kept_projection_create(const Budget *parent, const Projection *projection,
											  const List *coded_types);
extern bool kept_projection_reads(const KeptProjection *kept, const Field *field);
extern void kept_projection_add(KeptProjection *kept, Image value, int64 copies);
extern void kept_projection_settle(KeptProjection *kept);
extern bool kept_projection_tidy(KeptProjection *kept, TimestampTz unasked_since);
extern void kept_projection_free(KeptProjection *kept);

extern PairCounts kept_pair_counts(KeptProjection *from, KeptProjection *key, Budget *budget);

#endif
