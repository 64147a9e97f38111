/*
 * show_identifiers.c
 *	  cod3_identifiers.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "api/source_arguments.h"
#include "readers/kept_reader.h"
#include "reports/identifier_report.h"
#include "schema/identifiers.h"

SQL_FUNCTION(cod3_identifiers);

Datum
cod3_identifiers(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, identifier_report.width);
	IdentifierOptions options = {
		.min_support = share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT),
		.max_size = (int) count_argument(fcinfo, 3, 1, DEFAULT_MAX_SIZE),
	};
	Source *source = source_arguments(fcinfo, 4);
	List *cells;

	if (options.min_support == DEFAULT_MIN_SUPPORT && options.max_size == DEFAULT_MAX_SIZE &&
		read_kept_report(source, REPORT_IDENTIFIERS, &cells))
		results_put_cells(results, &identifier_report, cells);
	else
		results_put_report(results, &identifier_report, find_identifiers(source, &options), NULL);
	source_close(source);
	return (Datum) 0;
}
