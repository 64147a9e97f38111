/*
 * field_results.h
 *	  What cod3_schema, cod3_identifiers and cod3_references share.
 */
#ifndef COD3_FIELD_RESULTS_H
#define COD3_FIELD_RESULTS_H

#include "api/results.h"
#include "rows/source.h"
#include "schema/field.h"

#define DEFAULT_MIN_SUPPORT 0.8

/* A JSON object under construction, which is closed by putting it. */
extern StringInfo object_begin(void);
extern void object_add_count(StringInfo object, const char *key, int64 count);
extern void object_add_share(StringInfo object, const char *key, double share);
extern void object_add_string(StringInfo object, const char *key, const char *string);
extern void results_put_object(Results *results, StringInfo object);

extern void results_put_field_names(Results *results, Field *const *fields, int count);
extern void results_put_rows(Results *results, const List *items,
							 void (*put_row)(Results *results, const void *item, const void *arg),
							 const void *arg);
extern Source *source_arguments(FunctionCallInfo fcinfo, int filter);

#endif
