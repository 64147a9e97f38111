/*
 * check.c
 *	  cod3_check.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "api/former.h"
#include "rows/path_search.h"
#include "rows/source.h"
#include "rules/verifier.h"

SQL_FUNCTION(cod3_check_0_2);
FORMER_SQL_FUNCTION(cod3_check, cod3_check_0_2);

enum
{
	ARG_REL,
	ARG_RULE,
	ARG_FILTER,
	ARG_NULLS,
	ARG_MAX_ERROR,
	ARG_EACH
};

/* A path that the filter's rows lack is mistyped only if all other rows lack it too. */
static const FieldName *
find_unknown_path(const Source *source, const Rule *rule)
{
	ListCell *cell;

	foreach(cell, rule_fields_in(rule, source->scope))
		if (no_row_has_value(source->scope, source->budget, lfirst(cell)))
			return lfirst(cell);
	return NULL;
}

/* This comes before the scan, whose filter could rename columns.  The rule must fit the scope. */
static char *
offending_rows_sql(const Source *source, const Rule *rule, CheckOptions options)
{
	rule_fields_in(rule, source->scope);
	options.each = source->scope->each;
	return rule->kind->offending_rows_sql(rule, source->rel, &options, source->scope->filter);
}

static Verdict
check_rows(Source *source, const Rule *rule, const CheckOptions *options)
{
	const FieldName *unknown;
	Verdict verdict;

	require_usable_max_error(rule, options->max_error);
	if (rule->predicate != NULL)
		source_admit_test(source, rule->predicate, false);
	source->budget->ways_out = "filter";
	verdict = verify_rule(source, rule, options, NULL);
	unknown = verdict.absent_path != NULL ? find_unknown_path(source, rule) : NULL;
	if (unknown != NULL)
		report_unknown_path(source->scope->relid, unknown, true);
	return verdict;
}

Datum
cod3_check_0_2(PG_FUNCTION_ARGS)
{
	Oid relid = relation_argument(fcinfo, ARG_REL);
	CheckOptions options = {.nulls =
								choice_argument(fcinfo, ARG_NULLS, nulls_readings, NULLS_IGNORE),
							.max_error = share_argument(fcinfo, ARG_MAX_ERROR, 0)};
	Rule *rule = parse_checkable_rule(relid, required_text_argument(fcinfo, ARG_RULE));
	Source *source =
		source_open_plain(relid, &(ScopeOptions){.resolved = rule_fields(rule),
												 .may_be_empty = true,
												 .filter = text_argument(fcinfo, ARG_FILTER, NULL),
												 .each = text_argument(fcinfo, ARG_EACH, NULL)});
	char *query = offending_rows_sql(source, rule, options);
	Verdict verdict = check_rows(source, rule, &options);
	Datum values[] = {BoolGetDatum(verdict.holds), Float8GetDatum(verdict.error),
					  Int64GetDatum(verdict.rows_checked), Int64GetDatum(verdict.violating_rows),
					  CStringGetTextDatum(query)};
	bool is_null[] = {!verdict.known, !verdict.has_error, false, !rule_has_offenders(rule), false};
	TupleDesc descriptor;

	source_close(source);
	get_call_result_type(fcinfo, NULL, &descriptor);
	PG_RETURN_DATUM(
		HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, is_null)));
}
