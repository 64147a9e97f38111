/*
 * coded_values.h
 *	  A code for each of a field's scalars, which is equal where they are.
 */
#ifndef COD3_CODED_VALUES_H
#define COD3_CODED_VALUES_H

#include "nodes/pg_list.h"

#include "fields/field_format.h"
#include "schema/occurrences.h"
#include "schema/spilled_counts.h"

typedef struct CodedValues
{
	Occurrences occurrences; /* of a spilled value, at first its number */
	List *spill_ends;		 /* the last number of each spill, as an unsigned integer */

	/* These leave out placeholders, which get NULL_CODE. */
	Code distinct;
	int64 agreeing_pairs;

	struct Tuplesortstate *renamings; /* only while the parts come */
} CodedValues;

static inline bool
coded_values_have_gaps(const CodedValues *coded)
{
	return coded->spill_ends != NIL;
}

/* For counts that were never spilled.  The codes then have no gaps. */
extern void coded_values_settle(CodedValues *coded, ValueCounts *counts, const FieldFormat *format);

/* For the others. */
extern void coded_values_note_spill(CodedValues *coded, const SpilledCounts *spilled);
extern void coded_values_add_part(CodedValues *coded, const CountsPart *part,
								  const FieldFormat *format);
extern void coded_values_end_parts(CodedValues *coded);

#endif
