/*
 * check.c
 *	  cod3_check.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "fields/field_sql.h"
#include "rows/scan.h"
#include "rows/source.h"
#include "rules/counter.h"

SQL_FUNCTION(cod3_check);

enum
{
	ARG_REL,
	ARG_RULE,
	ARG_FILTER,
	ARG_NULLS,
	ARG_MAX_ERROR
};

static Rule *
parse_rule(Oid relid, const char *text)
{
	Relation rel;
	Rule *rule;

	require_some_readable_column(relid);
	rel = scope_open_relation(relid);
	rule = rule_parse(rel, text);
	relation_close(rel, NoLock);
	return rule;
}

static Source *
open_rule_fields(Oid relid, const Rule *rule, const char *filter)
{
	ScopeOptions options = {.filter = filter};
	ListCell *cell;

	foreach(cell, rule_fields(rule))
		options.fields = lappend(options.fields, field_name_format(lfirst(cell)));
	return source_open_plain(relid, &options);
}

static void
ignore_row(void *arg, Row *row, int64 copies)
{
}

/* Does any row meet a condition, or with NULL exist at all, whatever the filter says? */
static bool
has_row(const Source *source, Expr *condition)
{
	return scan_rows(&(Scope){.relid = source->scope->relid},
					 &(ScanRequest){source->budget, .stop_after = 1, .condition = condition},
					 (RowSink){ignore_row}) > 0;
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

static RuleCounts
count_rows(Source *source, const Rule *rule, NullsReading nulls)
{
	RuleCounter *counter = counter_create(source->budget, source->scope, rule, nulls, NO_FILTER);
	const FieldName *unknown;
	RuleCounts counts;

	source->budget->ways_out = "filter";
	source_scan(source, counter_sink(counter));
	counts = counter_counts(counter);
	unknown = counts.unknown_path != NULL ? find_unknown_path(source, rule) : NULL;
	if (unknown != NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("no row of relation \"%s\" has a value in %s",
				   RelationGetRelationName(source->rel), field_name_format(unknown)),
			errhint(
				"cod3_schema() lists the paths of a column. An object is not a value, but the paths inside it are."));
	return counts;
}

Datum
cod3_check(PG_FUNCTION_ARGS)
{
	Oid relid = relation_argument(fcinfo, ARG_REL);
	NullsReading nulls = choice_argument(fcinfo, ARG_NULLS, nulls_readings, NULLS_IGNORE);
	double max_error = share_argument(fcinfo, ARG_MAX_ERROR, 0);
	Rule *rule = parse_rule(relid, required_text_argument(fcinfo, ARG_RULE));
	Source *source = open_rule_fields(relid, rule, text_argument(fcinfo, ARG_FILTER, NULL));
	char *query = rule_violations_sql(rule, source->rel, nulls, source->scope->filter);
	RuleCounts counts = count_rows(source, rule, nulls);
	bool unknown = !counts_are_telling(&counts);
	double error = unknown ? 0 : counts_error(&counts);
	Datum values[] = {BoolGetDatum(error <= max_error), Float8GetDatum(error),
					  Int64GetDatum(counts.rows_checked), Int64GetDatum(counts.violating_rows),
					  CStringGetTextDatum(query)};
	bool is_null[] = {unknown, unknown, false, false, false};
	TupleDesc descriptor;

	source_close(source);
	get_call_result_type(fcinfo, NULL, &descriptor);
	PG_RETURN_DATUM(
		HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, is_null)));
}
