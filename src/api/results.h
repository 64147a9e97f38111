/*
 * results.h
 *	  Returns sets of rows from SQL functions.
 */
#ifndef COD3_RESULTS_H
#define COD3_RESULTS_H

#include "funcapi.h"

#include "rows/discovery.h"

/* A row under construction.  Values are put in column order. */
typedef struct Results
{
	ReturnSetInfo *set;
	Datum *values;
	bool *nulls;
	int width;
	int column;
	MemoryContext row_context; /* for the caller to build values in; reset after each row */
} Results;

/* The width of rows whose columns the caller takes from their descriptor. */
#define AS_DECLARED (-1)

extern Results *results_begin(FunctionCallInfo fcinfo, int width);
extern void results_put_nullable(Results *results, Datum value, bool is_null);
extern void results_put_text(Results *results, const char *text);
extern void results_put_json(Results *results, const char *json);

static inline void
results_put(Results *results, Datum value)
{
	results_put_nullable(results, value, false);
}

extern void results_dependencies(Results *results, const Answer *answer);
extern void results_keys(Results *results, const Answer *answer, int max_size);

#endif
