/*
 * presence_split.h
 *	  Measures how well the values of one field tell which other paths a row has.
 */
#ifndef COD3_PRESENCE_SPLIT_H
#define COD3_PRESENCE_SPLIT_H

#include "schema/presence_sample.h"

/* A path is "decided" if it is usual with some values and all but absent with others. */
typedef struct PresenceSplit
{
	int nrows; /* that have a value; the others count for nothing */
	int nvalues;
	double entropy; /* of the values.  This and the next three are in nats */

	double evidence; /* the log of the odds that paths depend on the value; it may be negative */
	double gain;	 /* what the decided paths add to that */
	double decided_cost; /* of saying which rows have those paths, without the field */
	int ndecided;
	double decided_leaves; /* at and below the decided paths, in the average row that has those */
	double other_leaves;   /* in the average row */
	bool is_exclusive;	   /* does every value lack some decided path? */
} PresenceSplit;

extern PresenceSplit split_presence(const PresenceSample *sample, const SampledField *by,
									bool with_map_keys, Budget *budget);

#endif
