/*
 * advice.c
 *	  cod3_advice.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "design/advise.h"
#include "readers/monitor_source.h"

SQL_FUNCTION(cod3_advice_0_2);
FORMER_SQL_FUNCTION(cod3_advice, cod3_advice_0_2);

Datum
cod3_advice_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	SourceRequest request = {
		.relid = relation_argument(fcinfo, 0),
		.monitor = text_argument(fcinfo, 1, NULL),
		.exclude = names_argument(fcinfo, 2),
		.filter = text_argument(fcinfo, 3, NULL),
	};
	int64 sample_rows = count_argument(fcinfo, 4, 1, 0);
	Source *source = source_open_request(&request);
	ListCell *cell;

	source->sample_rows = sample_rows;
	foreach(cell, advise(source))
	{
		const Advice *advice = lfirst(cell);

		results_put_text(results, advice->kind);
		results_put_text(results, advice->reason);
		results_put_text(results, advice->statement);
		results_put(results, Float8GetDatum(advice->score));
	}
	source_close(source);
	return (Datum) 0;
}
