/*
 * results.c
 *	  Returns sets of rows from SQL functions.
 */
#include "compat.h"

#include "utils/tuplestore.h"

#include "api/answer_scan.h"
#include "api/results.h"
#include "extension.h"
#include "rows/answer_grouping.h"

static void
store_row(Results *results)
{
	tuplestore_putvalues(results->set->setResult, results->set->setDesc, results->values,
						 results->nulls);
}

/*
 * The caller puts "width" values in each row.  A function's former signature has only the first of
 * those columns, and the others are dropped.
 */
Results *
results_begin(FunctionCallInfo fcinfo, int width)
{
	Results *results = palloc0(sizeof(Results));

	extension_require();
	hint_note_call(fcinfo->flinfo->fn_oid);

	/* A function with one result column has no row type of its own. */
	begin_materialized_result(fcinfo, get_call_result_type(fcinfo, NULL, NULL) == TYPEFUNC_SCALAR);
	results->set = (ReturnSetInfo *) fcinfo->resultinfo;
	results_init(results, width == AS_DECLARED ? results->set->setDesc->natts : width, store_row);
	if (results->width < results->set->setDesc->natts)
		elog(ERROR, "function %u is declared with too many columns", fcinfo->flinfo->fn_oid);
	return results;
}

/* Returns the rows of a sorted list of keys, or of a grouped one.  They must be the only rows. */
static void
put_entries(Results *results, Budget *budget, const Answer *answer, const SetList *entries,
			bool keys)
{
	AnswerRows *rows;
	const Datum *values;

	if (answer_scan_take(results->set, budget, answer, entries, keys))
		return;
	rows = answer_rows_create(answer, entries, keys);
	while ((values = answer_rows_step(rows, true)) != NULL)
		for (int column = 0; column < results->width; column++)
			results_put(results, values[column]);
}

/* Puts rows of (lhs, rhs), ordered by the left side's size, its fields, and the right side. */
void
results_dependencies(Results *results, Budget *budget, const Answer *answer)
{
	SetList grouped = answer_group(budget, answer);

	put_entries(results, budget, answer, &grouped, false);
}

/* Puts rows of (fields).  "max_size" is the limit under which the answer was found. */
void
results_keys(Results *results, Budget *budget, const Answer *answer, int max_size)
{
	const SetList *keys = &answer->left_sides[answer->nfields];

	if (keys->count == 0 && max_size >= answer->nfields)
		ereport(NOTICE, errmsg("there is no key, because some rows are duplicates of each other"),
				errhint("To find them, group by all the fields and keep count(*) > 1."));
	else if (keys->count == 0)
		ereport(
			NOTICE,
			errmsg_plural("there is no key of at most %d field",
						  "there is no key of at most %d fields", max_size, max_size),
			errdetail("Either every key is larger, or some rows are duplicates of each other."));
	put_entries(results, budget, answer, keys, true);
}
