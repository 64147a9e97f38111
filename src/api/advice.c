/*
 * advice.c
 *	  cod3_advice.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "design/advise.h"
#include "readers/monitor_source.h"

SQL_FUNCTION(cod3_advice);

Datum
cod3_advice(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 3);
	Source *source = source_open_request(&(SourceRequest){
		.relid = relation_argument(fcinfo, 0), .monitor = text_argument(fcinfo, 1, NULL)});
	ListCell *cell;

	foreach(cell, advise(source))
	{
		const Advice *advice = lfirst(cell);

		results_put_text(results, advice->kind);
		results_put_text(results, advice->reason);
		results_put_text(results, advice->statement);
	}
	source_close(source);
	return (Datum) 0;
}
