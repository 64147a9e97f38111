/*
 * show_schema.c
 *	  cod3_schema.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "api/source_arguments.h"
#include "readers/kept_reader.h"
#include "reports/schema_report.h"
#include "schema/distinct_values.h"

SQL_FUNCTION(cod3_schema_0_2);
FORMER_SQL_FUNCTION(cod3_schema, cod3_schema_0_2);

static ValueFacts
describe_values(const Shape *shape, const Field *field, const FieldFormat *format)
{
	const DistinctValues *values = distinct_values_of(field);

	return (ValueFacts){values->count, values->example, values->profile};
}

Datum
cod3_schema_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, schema_report.width);
	SchemaRequest request = {share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT), describe_values};
	Source *source = source_arguments(fcinfo, 3);
	List *cells;

	/* Its min_support only marks fields. */
	source->budget->ways_out = "sample_rows, filter";
	if (request.min_support == DEFAULT_MIN_SUPPORT &&
		read_kept_report(source, REPORT_SCHEMA, &cells))
	{
		schema_cells_for_caller(cells, source->scope);
		results_put_cells(results, &schema_report, cells);
	}
	else
	{
		request.shape = distinct_values_count(source, KEEP_PROFILES);
		results_put_report(results, &schema_report, request.shape->fields, &request);
	}
	source_close(source);
	return (Datum) 0;
}
