/*
 * kept_attribute.h
 *	  What the search for references needs of one field's values, as they come and go.
 */
#ifndef COD3_KEPT_ATTRIBUTE_H
#define COD3_KEPT_ATTRIBUTE_H

#include "kept/counted_set.h"
#include "references/collection.h"
#include "schema/value_counts.h"

typedef struct KeptAttribute
{
	Attribute
		attribute;	/* it never moves, so that a kept Projection equals one that is asked for */
	ValueSums sums; /* the least and the greatest are set as the field is settled */

	/* Private to kept_attribute.c. */
	Budget *budget;
	uint64 *words; /* by the value's code; see word_of */
	Size nwords;
	Size words_capacity;
	Code *sampled; /* the values, present or not, whose hashes are within this many halvings: */
	int halvings;
	Size nsampled;
	Size sampled_capacity;
	CountedSet hashes;	 /* of the present values; all zero unless the field is a key */
	uint64 waiting_hash; /* the last of those to come or go, which has yet to be counted */
	int waiting_change;	 /* 0 if there is none */
} KeptAttribute;

extern void kept_attribute_add(KeptAttribute *kept, const Field *field, const Value *value,
							   Code code, int64 copies, int change);
extern void kept_attribute_extend_range(const KeptAttribute *kept, ValueCounts *counts, Code code,
										IntegerRange *range);
extern void kept_attribute_recode(KeptAttribute *kept, const Code *new_codes);
extern void kept_attribute_free(KeptAttribute *kept);

extern SketchSummary kept_attribute_summary(KeptAttribute *kept, ValueCounts *counts,
											Budget *budget);
extern uint32 kept_attribute_sample_hash(const KeptAttribute *kept, Code code);
extern void kept_attribute_make_target(KeptAttribute *kept, const ValueCounts *counts);

#endif
