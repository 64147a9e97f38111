/*
 * distinct_values.h
 *	  Counts the distinct values of every field, as GROUP BY would.
 */
#ifndef COD3_DISTINCT_VALUES_H
#define COD3_DISTINCT_VALUES_H

#include "schema/shape.h"
#include "schema/unique.h"

extern Shape *distinct_values_count(Source *source, bool keep_codes);

/* These take fields of the shape that it returns. */
extern int64 distinct_values_of(const Field *field);
extern const char *distinct_values_example(const Field *field);
extern CodedColumn distinct_values_codes(const Shape *shape, const Field *field,
										 const Field *group);

#endif
