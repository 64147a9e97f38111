/*
 * fresh_rule.c
 *	  The rule "fresh(created_at, '1 hour')": the latest time in a field is no older.
 *
 * That is to say that a window of this size on the field has a row.  So times are read by a
 * window's key, and a third argument is its format.  Only the latest rows are kept, for when the
 * very latest goes.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "fields/field_format.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/evidence_row.h"
#include "rules/rule_syntax.h"
#include "support/pinned_settings.h"
#include "window/spec.h"

#define KEYWORD "fresh"

typedef struct FreshRule
{
	Rule base;
	char *age; /* as it was written */
	WindowOptions window;
} FreshRule;

typedef struct FreshChecker
{
	RuleChecker base;
	WindowSpec *spec; /* NULL if the field's type has become one that has no times */
	const ScopeColumn *column;
	int position; /* of the time in a row */
	int64 floor;  /* the earliest time that is fresh at present */

	int64 rows;
	int64 unreadable; /* the rows that have a value, but no time */
	EvidenceLayout *layout;
	TopRows *latest;
} FreshChecker;

extern const RuleKind fresh_rule_kind;

/* NULL unless the field can be read as times. */
static WindowSpec *
window_of(const Rule *rule, Relation rel)
{
	WindowSpec *spec =
		window_spec_create(rel, linitial(rule->fields), &((const FreshRule *) rule)->window);

	return window_has_times(spec) ? spec : NULL;
}

static bool
recognizes_fresh(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static void
hint_interval(void *unused)
{
	errhint("Write an interval, such as '90 minutes' or '1 day'.");
}

static void
read_age(RuleParser *parser, FreshRule *rule)
{
	RuleParser place = *parser;
	ErrorContextCallback pointing;
	ErrorContextCallback hinting = {&pointing, hint_interval};
	int level;

	(void) rule_accept(parser, "interval");
	rule->age = rule_read_string(parser);
	rule->window.has_size = true;

	level = pin_output_settings();
	rule_point_errors_at(&place, &pointing);
	error_context_stack = &hinting;
	rule->window.size = *DatumGetIntervalP(DirectFunctionCall3(
		interval_in, CStringGetDatum(rule->age), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	error_context_stack = pointing.previous;
	AtEOXact_GUC(true, level);
	if (!window_size_is_valid(&rule->window.size))
		rule_syntax_error(&place, "The age must be a positive interval of up to 1000 years.");
}

static void
read_format(RuleParser *parser, FreshRule *rule)
{
	RuleParser place = *parser;
	ErrorContextCallback pointing;

	rule->window.format = rule_read_string(parser);
	rule_point_errors_at(&place, &pointing);
	format_from_argument(HIDDEN_TIMESTAMP, rule->window.format);
	error_context_stack = pointing.previous;
}

static Rule *
parse_fresh(RuleParser *parser)
{
	FreshRule *rule = palloc0(sizeof(FreshRule));
	RuleParser field;

	rule_open_call(parser, KEYWORD);
	field = *parser;
	rule->base = (Rule){&fresh_rule_kind, list_make1(rule_read_field(parser))};
	rule_expect(parser, ",");
	read_age(parser, rule);
	if (rule_accept(parser, ","))
		read_format(parser, rule);
	rule_expect_end(parser);
	if (field_element(linitial(rule->base.fields)) != NULL)
		rule_syntax_error(&field, "The field must not be in an array.");
	if (parser->rel != NULL && window_of(&rule->base, parser->rel) == NULL)
		rule_syntax_error(
			&field, "The field must be a path, or a column of timestamps, dates, text or numbers.");
	return &rule->base;
}

static char *
format_fresh(const Rule *base)
{
	const FreshRule *rule = (const FreshRule *) base;
	List *arguments =
		list_make2(field_name_format(linitial(base->fields)), rule_quote_string(rule->age));

	if (rule->window.format != NULL)
		arguments = lappend(arguments, rule_quote_string(rule->window.format));
	return psprintf(KEYWORD "(%s)", join_names(arguments));
}

static void
start_fresh(RuleChecker *base)
{
	FreshChecker *checker = (FreshChecker *) base;
	Relation rel = relation_open(base->scope->relid, NoLock);

	checker->spec = window_of(base->rule, rel);
	relation_close(rel, NoLock);
	checker->layout = evidence_layout_create(base);
	checker->latest = top_rows_create(base->budget);
	if (checker->spec == NULL)
		return;
	checker->column = scope_find_field(base->scope, &checker->spec->field);
	checker->position = scope_add_extra(base->scope, checker->spec->key);
	checker->floor = window_time_floor(checker->spec, GetCurrentTimestamp());
}

static void
accept_fresh(RuleChecker *base, Row *row, int64 copies)
{
	FreshChecker *checker = (FreshChecker *) base;
	const ScopeColumn *column = checker->column;
	JsonbValue leaf;

	if (checker->spec == NULL)
		return;
	checker->rows += copies;
	if (!row->nulls[checker->position])
		top_rows_add(checker->latest, window_time_of(checker->spec, row->values[checker->position]),
					 evidence_row_image(checker->layout, row), copies);
	else if (column->is_document ? row_leaf(row, column, checker->spec->field.steps, &leaf)
								 : !row->nulls[column->position])
		checker->unreadable += copies;
}

static bool
start_fresh_over(RuleChecker *base)
{
	FreshChecker *checker = (FreshChecker *) base;

	if (!top_rows_start_over(checker->latest))
		return false;
	checker->rows = checker->unreadable = 0;
	return true;
}

static bool
is_fresh(const FreshChecker *checker)
{
	RankedRow latest;

	return top_rows_best(checker->latest, &latest, 1) > 0 && latest.rank >= checker->floor;
}

static bool
follow_clock(RuleChecker *base, TimestampTz now)
{
	FreshChecker *checker = (FreshChecker *) base;
	bool was_fresh = is_fresh(checker);

	if (checker->spec != NULL)
		checker->floor = window_time_floor(checker->spec, now);
	return is_fresh(checker) != was_fresh;
}

/* This does not give the age, which would have to be published again and again. */
static char *
why_stale(const FreshChecker *checker)
{
	RankedRow latest;
	char *reason = top_rows_best(checker->latest, &latest, 1) > 0
					   ? psprintf("the latest time is %s", timestamptz_to_str(latest.rank))
					   : "no row has a time";

	if (checker->unreadable == 0)
		return reason;
	return psprintf("%s, and %lld of %lld rows have a value that cannot be read as one", reason,
					(long long) checker->unreadable, (long long) checker->rows);
}

static Verdict
fresh_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	const FreshChecker *checker = (const FreshChecker *) base;
	Verdict verdict = {.known = true, .holds = is_fresh(checker), .rows_checked = checker->rows};

	if (checker->spec == NULL)
		return (Verdict){.reason = "the field's type has changed, and it cannot be read as times"};
	if (!verdict.holds)
		verdict.reason = why_stale(checker);

	/* A call shows no reason, and the rule may be broken only for lack of a format. */
	if (!verdict.holds && checker->unreadable > 0 && !base->options.wants_evidence)
		ereport(
			NOTICE,
			errmsg("rule \"%s\" does not hold: %s", format_fresh(base->rule), verdict.reason),
			errhint(
				"If they are ambiguous, add their format, as in fresh(day, '2 days', 'day first')."));
	return verdict;
}

/* There is none while the rule holds, so that the stored verdict need not change with each row. */
static char *
fresh_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	const FreshChecker *checker = (const FreshChecker *) base;

	return is_fresh(checker) ? NULL : evidence_rows_json(checker->layout, checker->latest, 1);
}

/* The rows that have the latest time. */
static char *
latest_rows_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	const WindowSpec *spec = window_of(rule, rel);
	char *where =
		filter != NULL ? psprintf(" WHERE %s", expression_to_portable_sql(rel, filter)) : "";
	char *rows = readable_elements_sql(rel, options->each, filter);
	char *time;

	if (spec == NULL)
		return rows;
	time = expression_to_portable_sql(rel, spec->key);
	return psprintf("%s %s %s OPERATOR(pg_catalog.=) (SELECT pg_catalog.max(%s) FROM %s%s)", rows,
					filter != NULL ? "AND" : "WHERE", time, time,
					rows_from_sql(rel, NULL, options->each), where);
}

const RuleKind fresh_rule_kind = {
	.examples = "\"fresh(created_at, '1 hour')\"",
	.recognizes = recognizes_fresh,
	.parse = parse_fresh,
	.format = format_fresh,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(FreshChecker),
	.start = start_fresh,
	.accept = accept_fresh,
	.start_over = start_fresh_over,
	.follow_clock = follow_clock,
	.verdict = fresh_verdict,
	.evidence = fresh_evidence,
	.offending_rows_sql = latest_rows_sql,
};
