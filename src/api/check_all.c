/*
 * check_all.c
 *	  cod3_check_all.
 */
#include "compat.h"

#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "api/results.h"
#include "readers/watch_checks.h"

SQL_FUNCTION(cod3_check_all);

enum
{
	ARG_RELS
};

static void
put_check(void *arg, const WatchCheck *check)
{
	Results *results = arg;
	const Verdict *verdict = &check->verdict;
	bool was_checked = check->problem == NULL;

	if (!was_checked)
		ereport(NOTICE, errmsg("cannot check watch \"%s\" of table \"%s\": %s", check->watch->name,
							   get_rel_name(check->relid), check->problem));
	results_put(results, ObjectIdGetDatum(check->relid));
	results_put_text(results, check->watch->name);
	results_put_text(results, check->watch->rule);
	results_put_text(results, severity_names[check->watch->severity]);
	results_put_nullable(results, BoolGetDatum(verdict->holds), !verdict->known);
	results_put_nullable(results, Float8GetDatum(verdict->error), !verdict->has_error);
	results_put(results, Int64GetDatum(verdict->rows_checked));
	results_put_nullable(results, Int64GetDatum(verdict->violating_rows),
						 !was_checked || !rule_has_offenders(check->checker->rule));
	results_put_text(results, check->query);
}

Datum
cod3_check_all(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 9);

	check_watches(relations_argument(fcinfo, ARG_RELS), put_check, results);
	return (Datum) 0;
}
