/*
 * show_references.c
 *	  cod3_references.
 */
#include "compat.h"

#include "utils/array.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "readers/kept_reader.h"
#include "references/reference_search.h"
#include "reports/reference_report.h"

SQL_FUNCTION(cod3_references_0_2);
FORMER_SQL_FUNCTION(cod3_references, cod3_references_0_2);

/* A regclass[] as a list of OIDs, which is empty only for NULL. */
static List *
relations_argument(FunctionCallInfo fcinfo, int position)
{
	List *relids = NIL;
	ArrayType *array;
	int count;

	if (!has_argument(fcinfo, position))
		return NIL;
	array = PG_GETARG_ARRAYTYPE_P(position);
	count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (count == 0 || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be empty or contain nulls",
					   argument_name(fcinfo, position)),
				errhint("Name at least one table, or leave the argument out."));
	for (int i = 0; i < count; i++)
		relids = lappend_oid(relids, ((const Oid *) ARR_DATA_PTR(array))[i]);
	return relids;
}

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
