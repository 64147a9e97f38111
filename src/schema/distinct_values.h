/*
 * distinct_values.h
 *	  Counts the distinct values of every field of a shape, in one scan.
 */
#ifndef COD3_DISTINCT_VALUES_H
#define COD3_DISTINCT_VALUES_H

#include "schema/coded_values.h"
#include "schema/column_profile.h"
#include "schema/shape.h"

/* What is wanted besides the numbers of values.  With codes, arrays are not counted. */
#define KEEP_PROFILES (1 << 0)
#define KEEP_CODES (1 << 1)

/* It is all zero for a field that has no value. */
typedef struct DistinctValues
{
	int64 count;
	const char *example; /* the first value, cut short */
	ColumnProfile profile;
	CodedValues coded;
	Occurrences owners; /* of a group: for each member, one more than its position in the next */
} DistinctValues;

extern Shape *distinct_values_count(Source *source, int wanted);
extern void distinct_values_drop_codes(const Shape *shape);
extern const DistinctValues *distinct_values_of(const Field *field);

#endif
