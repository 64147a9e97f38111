/*
 * distinct_values.h
 *	  Counts the distinct values of every field of a shape, in one scan.
 */
#ifndef COD3_DISTINCT_VALUES_H
#define COD3_DISTINCT_VALUES_H

#include "schema/shape.h"
#include "schema/unique.h"
#include "schema/value_counts.h"

extern Shape *distinct_values_count(Source *source, bool keep_codes);

/* These take fields of the shape that it returns. */
extern ValueCounts *distinct_values_counts(const Field *field);
extern int64 distinct_values_of(const Field *field);
extern const char *distinct_values_example(const Field *field);
extern CodedColumn distinct_values_codes(const Shape *shape, const Field *field,
										 const Field *group);

#endif
