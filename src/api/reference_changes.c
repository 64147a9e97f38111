/*
 * reference_changes.c
 *	  cod3_reference_changes.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/results.h"
#include "readers/pair_history.h"

SQL_FUNCTION(cod3_reference_changes);

static void
put_end(Results *results, const LoggedEnd *end)
{
	MemoryContext caller = MemoryContextSwitchTo(results->row_context);

	results_put(results, ObjectIdGetDatum(end->relid));
	results_put(results, names_array(end->fields));
	MemoryContextSwitchTo(caller);
}

Datum
cod3_reference_changes(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 9);
	Budget *budget = budget_for_call();
	TimestampTz since = has_argument(fcinfo, 0) ? PG_GETARG_TIMESTAMPTZ(0) : DT_NOBEGIN;
	ListCell *cell;

	foreach(cell, read_pair_changes(since, budget))
	{
		const PairChange *change = lfirst(cell);

		results_put(results, TimestampTzGetDatum(change->changed_at));
		results_put_text(results, change->is_gain ? "gained" : "lost");
		put_end(results, &change->pair.from);
		put_end(results, &change->pair.to);
		results_put_text(results, change->pair.kind);
		results_put_text(results, change->pair.filter);
		results_put_nullable(results, Float8GetDatum(change->pair.score), !change->is_gain);
	}
	budget_release(budget);
	return (Datum) 0;
}
