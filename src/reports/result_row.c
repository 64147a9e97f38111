/*
 * result_row.c
 *	  A row of a result, whose values are put one at a time.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "reports/result_row.h"
#include "support/scratch.h"

/* For a zeroed struct. */
void
results_init(Results *results, int width, void (*take_row)(Results *results))
{
	results->take_row = take_row;
	results->width = width;
	results->values = palloc(results->width * sizeof(Datum));
	results->nulls = palloc(results->width * sizeof(bool));
	results->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 result", ALLOCSET_SMALL_SIZES);
}

/* Putting the last column's value completes the row. */
void
results_put_nullable(Results *results, Datum value, bool is_null)
{
	results->values[results->column] = value;
	results->nulls[results->column] = is_null;
	if (++results->column < results->width)
		return;
	CHECK_FOR_INTERRUPTS();
	results->take_row(results);
	results->column = 0;
	reset_scratch(results->row_context);
}

/* A NULL pointer is a NULL. */
void
results_put_text(Results *results, const char *text)
{
	MemoryContext caller = MemoryContextSwitchTo(results->row_context);
	Datum value = text != NULL ? CStringGetTextDatum(text) : (Datum) 0;

	MemoryContextSwitchTo(caller);
	results_put_nullable(results, value, text == NULL);
}

/* Puts JSON text as jsonb.  A NULL pointer is a NULL. */
void
results_put_json(Results *results, const char *json)
{
	Datum value = json != NULL ? JsonbPGetDatum(json_string_to_jsonb(json)) : (Datum) 0;

	results_put_nullable(results, value, json == NULL);
}
