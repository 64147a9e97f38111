/*
 * result_row.h
 *	  A row of a result, whose values are put one at a time.
 */
#ifndef COD3_RESULT_ROW_H
#define COD3_RESULT_ROW_H

#include "nodes/execnodes.h"

typedef struct Results Results;

/* A row under construction.  Values are put in column order. */
struct Results
{
	void (*take_row)(Results *results); /* is called when it is complete */
	ReturnSetInfo *set;					/* where it goes, if a SQL function returns it */
	Datum *values;
	bool *nulls;
	int width;
	int column;
	MemoryContext row_context; /* for the caller to build values in; reset after each row */
};

extern void results_init(Results *results, int width, void (*take_row)(Results *results));
extern void results_put_nullable(Results *results, Datum value, bool is_null);
extern void results_put_text(Results *results, const char *text);
extern void results_put_json(Results *results, const char *json);

static inline void
results_put(Results *results, Datum value)
{
	results_put_nullable(results, value, false);
}

#endif
