/*
 * results.h
 *	  Returns sets of rows from SQL functions.
 */
#ifndef COD3_RESULTS_H
#define COD3_RESULTS_H

#include "funcapi.h"

#include "reports/result_row.h"
#include "rows/discovery.h"

/* The width of rows whose columns the caller takes from their descriptor. */
#define AS_DECLARED (-1)

extern Results *results_begin(FunctionCallInfo fcinfo, int width);
extern void results_dependencies(Results *results, Budget *budget, const Answer *answer);
extern void results_keys(Results *results, Budget *budget, const Answer *answer, int max_size);

#endif
