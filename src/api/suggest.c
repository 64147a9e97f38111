/*
 * suggest.c
 *	  cod3_suggest.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "api/suggest.h"
#include "suggest/suggest.h"

SQL_FUNCTION(cod3_suggest);

void
results_put_suggestion(Results *results, const Suggestion *suggestion)
{
	results_put(results, ObjectIdGetDatum(suggestion->relid));
	results_put_text(results, suggestion->name);
	results_put_text(results, suggestion->kind);
	results_put_text(results, suggestion->rule);
	results_put_text(results, suggestion->filter);
	results_put(results, Float8GetDatum(suggestion->max_error));
	results_put(results, Float8GetDatum(suggestion->confidence));
	results_put_text(results, suggestion->reason);
	results_put_text(results, suggestion->statement);
}

Datum
cod3_suggest(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, SUGGESTION_WIDTH);
	ListCell *cell;

	foreach(cell, suggest_rules(relations_argument(fcinfo, 0)))
		results_put_suggestion(results, lfirst(cell));
	return (Datum) 0;
}
