/*
 * show_references.c
 *	  cod3_references.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "readers/kept_reader.h"
#include "references/reference_search.h"
#include "reports/reference_report.h"

SQL_FUNCTION(cod3_references_0_2);
FORMER_SQL_FUNCTION(cod3_references, cod3_references_0_2);

Datum
cod3_references_0_2(PG_FUNCTION_ARGS)
{
	static const char *const kinds_of_evidence[] = {"all", "names", NULL};
	Results *results = results_begin(fcinfo, reference_report.width);
	ReferenceOptions options = {
		.rels = relations_argument(fcinfo, 0),
		.compare_values = choice_argument(fcinfo, 1, kinds_of_evidence, 0) == 0,
		.min_score = share_argument(fcinfo, 2, DEFAULT_MIN_SCORE),
		.from_rels = relations_argument(fcinfo, 3),
		.min_support = share_argument(fcinfo, 4, DEFAULT_MIN_SUPPORT),
	};
	Budget *budget = budget_for_call();
	List *cells;

	if (read_kept_references(&options, budget, &cells))
		results_put_cells(results, &reference_report, cells);
	else
	{
		ReferenceSearch *search = find_references(&options);

		results_put_report(results, &reference_report, search->references, NULL);
		reference_search_end(search);
	}
	budget_release(budget);
	return (Datum) 0;
}
