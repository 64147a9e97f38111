/*
 * distinct_values.h
 *	  Tells the values of every field apart, exactly.
 */
#ifndef COD3_DISTINCT_VALUES_H
#define COD3_DISTINCT_VALUES_H

#include "schema/shape.h"
#include "schema/unique.h"

extern Shape *census_take(Source *source, bool keep_codes);

/* These take fields of the census's shape. */
extern int64 census_distinct(const Field *field);
extern const char *census_example(const Field *field);
extern CodedColumn census_codes(const Shape *shape, const Field *field, const Field *group);

#endif
