/*
 * normalize.c
 *	  cod3_normalize.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "design/migration.h"

SQL_FUNCTION(cod3_normalize);

Datum
cod3_normalize(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	Oid relid = relation_argument(fcinfo, 0);
	char *target = new_name_argument(fcinfo, 1, NULL);
	double max_error = share_argument(fcinfo, 2, DEFAULT_LOOKUP_ERROR);
	ScopeOptions options = {.exclude = names_argument(fcinfo, 3)};
	int64 sample_rows = count_argument(fcinfo, 4, 1, 0);
	Source *source = source_open_plain(relid, &options);
	ListCell *cell;

	source->sample_rows = sample_rows;
	foreach(cell, plan_migration(source, target, max_error))
	{
		const MigrationStep *step = lfirst(cell);

		results_put_text(results, step->name);
		results_put_text(results, step->role);
		results_put_text(results, step->reason);
		results_put_text(results, step->statement);
	}
	source_close(source);
	return (Datum) 0;
}
