/*
 * check.c
 *	  cod3_check.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "fields/field_sql.h"
#include "rows/scan.h"
#include "rows/source.h"
#include "rules/verifier.h"

SQL_FUNCTION(cod3_check);

enum
{
	ARG_REL,
	ARG_RULE,
	ARG_FILTER,
	ARG_NULLS,
	ARG_MAX_ERROR
};

/* Does any row of the relation meet a condition, whatever the filter says?  NULL is always met. */
static bool
has_row(const Source *source, Expr *condition)
{
	return scan_count(&(Scope){.relid = source->scope->relid},
					  &(ScanRequest){source->budget, .stop_after = 1, .condition = condition}) > 0;
}

/* A path that the filter's rows lack is mistyped only if all other rows lack it too. */
static const FieldName *
find_unknown_path(const Source *source, const Rule *rule)
{
	ListCell *cell;

	foreach(cell, rule_fields(rule))
		if (scope_find_field(source->scope, lfirst(cell))->is_document &&
			!has_row(source, field_is_present_expression(source->rel, lfirst(cell))))
			return has_row(source, NULL) ? lfirst(cell) : NULL;
	return NULL;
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
cod3_check(PG_FUNCTION_ARGS)
{
	Oid relid = relation_argument(fcinfo, ARG_REL);
	CheckOptions options = {.nulls =
								choice_argument(fcinfo, ARG_NULLS, nulls_readings, NULLS_IGNORE),
							.max_error = share_argument(fcinfo, ARG_MAX_ERROR, 0)};
	Rule *rule = parse_checkable_rule(relid, required_text_argument(fcinfo, ARG_RULE));
	Source *source = source_open_plain(
		relid, &(ScopeOptions){.resolved = rule_fields(rule),
							   .may_be_empty = true,
							   .filter = text_argument(fcinfo, ARG_FILTER, NULL)});
	char *query =
		rule->kind->offending_rows_sql(rule, source->rel, &options, source->scope->filter);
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
