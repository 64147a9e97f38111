/*
 * shard_checks.c
 *	  Fills a rule's checker with what shards have counted, in place of a scan.
 *
 * The checker still gives the verdict and describes the violations.  Kinds of rule that are not
 * named here read the rows.
 */
#include "compat.h"

#include "rules/check_rule.h"
#include "rules/dependency_rule.h"
#include "rules/group_checker.h"
#include "rules/not_null_rule.h"
#include "rules/row_checker.h"
#include "rules/row_count_rule.h"
#include "rules/shard_checks.h"
#include "rules/unique_rule.h"
#include "shards/shard_query.h"
#include "shards/shard_suspects.h"
#include "support/progress.h"

/* More groups than this that conflict are not named in a query, and all tallies come instead. */
#define MAX_SUSPECTS 10000

/* Returns false unless the rule groups rows by fields that the shards can compare. */
static bool
make_question(Shards *shards, const RuleChecker *checker, GroupQuestion *question)
{
	const Rule *rule = checker->rule;
	List *fields;
	int nlhs;

	if (shards == NULL || checker->options.expressions != NIL ||
		(rule->kind != &dependency_rule_kind && rule->kind != &unique_rule_kind))
		return false;
	fields = shard_fields(shards, rule->fields);
	nlhs = ((const GroupChecker *) checker)->rule.nlhs;
	*question = (GroupQuestion){
		shards, list_truncate(list_copy(fields), nlhs), list_copy_tail(fields, nlhs),
		checker->options.nulls == NULLS_DISTINCT, checker->options.nulls == NULLS_IGNORE};
	return fields != NIL;
}

static void
take_totals(GroupChecker *checker, ShardTotals totals)
{
	checker->base.rows_seen = totals.rows;
	checker->rows_checked = totals.rows_checked;
	checker->settled = (GroupTotals){totals.removals, totals.violating_rows};
	for (int i = 0; i < checker->nfields; i++)
		checker->fields[i].present = totals.present[i];
}

static bool
count_group_rule(const GroupQuestion *question, GroupChecker *checker, RowSink sink)
{
	const List *fields = question_fields(question);
	Meeting meeting = choose_meeting(question);
	const Suspects *suspects = meeting.method == MEET_BY_HASHES || meeting.method == MEET_BY_JOIN
								   ? find_suspects(question, meeting, MAX_SUSPECTS)
								   : NULL;

	if (suspects != NULL && suspects->is_complete)
		take_totals(checker, count_groups(question, suspects->condition));
	else if (meeting.method != MEET_IN_SHARD && !shard_fields_have_path(fields))
		return shards_scan_counted(question->shards, fields, NULL, false, sink);
	else if (question->shards->is_distributed)
		take_totals(checker, count_groups(question, NULL));
	else
		return false;
	return true;
}

/* Counts all rows, and then those that meet each of some conditions.  NULL if it cannot be sent. */
static const int64 *
count_rows_where(const Shards *shards, const List *conditions)
{
	List *counts = list_make1("count(*)");
	ListCell *cell;

	foreach(cell, conditions)
		counts = lappend(counts, psprintf("count(*) FILTER (WHERE %s)", (char *) lfirst(cell)));
	progress_phase("counting on the shards", UNKNOWN_TOTAL);
	return shards_sum(shards, shards_grouped_sql(shards, NIL, counts, NULL), list_length(counts));
}

/* As a condition, NOT means the same as IS FALSE, which postgres_fdw does not send. */
static char *
offence_sql(const Shards *shards, const Expr *offence)
{
	const BooleanTest *test = (const BooleanTest *) offence;

	if (IsA(offence, BooleanTest) && test->booltesttype == IS_FALSE)
		return psprintf("NOT %s", shards_expression_sql(shards, test->arg, ROW_ALIAS));
	return shards_expression_sql(shards, offence, ROW_ALIAS);
}

static bool
count_row_rule(const Shards *shards, RowChecker *checker)
{
	const Rule *rule = checker->base.rule;
	const Expr *offence = rule->kind->offence(rule, shards->source->rel);
	const int64 *counts = shards_can_evaluate(offence)
							  ? count_rows_where(shards, list_make1(offence_sql(shards, offence)))
							  : NULL;

	if (counts == NULL)
		return false;
	checker->base.rows_seen = checker->rows_checked = counts[0];
	checker->violating_rows = counts[1];
	return true;
}

/* For a verdict without evidence.  The sink is the checker's. */
bool
count_on_shards(Shards *shards, RuleChecker *checker, RowSink sink)
{
	const RuleKind *kind = checker->rule->kind;
	GroupQuestion question;
	const int64 *counts;
	int64 bound;

	if (shards == NULL || checker->options.wants_evidence)
		return false;
	if (make_question(shards, checker, &question))
		return count_group_rule(&question, (GroupChecker *) checker, sink);
	if (kind == &not_null_rule_kind || kind == &check_rule_kind)
		return count_row_rule(shards, (RowChecker *) checker);
	counts = rule_row_bounds(checker->rule, &bound, &bound) ? count_rows_where(shards, NIL) : NULL;
	if (counts != NULL)
		sink_accept(sink, &(Row){0}, counts[0]);
	return counts != NULL;
}

/*
 * Violations that tie are listed as they came.  The rows of partitions have an order, which is
 * kept.  Those of a distributed table have none, and so are counted and sorted.
 */
static void
scan_for_listing(const Shards *shards, const List *fields, const char *condition, RowSink sink)
{
	if (shards->is_distributed && fields != NIL && !shard_fields_have_path(fields))
		shards_scan_counted(shards, fields, condition, true, sink);
	else
		shards_scan(shards, condition, NULL, NULL, sink);
}

/* What a listing must know of all rows: which fields have values, and which rows were ignored. */
static const int64 *
count_values(const GroupQuestion *question)
{
	List *conditions = NIL;
	char *lacks_rhs = NULL;
	ListCell *cell;

	foreach(cell, shard_fields_sql(question_fields(question)))
	{
		bool is_rhs = foreach_current_index(cell) == list_length(question->lhs);

		conditions = lappend(conditions, psprintf("%s IS NOT NULL", (char *) lfirst(cell)));
		lacks_rhs = and_sql(lacks_rhs, is_rhs ? psprintf("%s IS NULL", (char *) lfirst(cell))
											  : llast(conditions));
	}
	return count_rows_where(
		question->shards,
		lappend(conditions, question->ignores_nulls && question->rhs != NIL ? lacks_rhs : "false"));
}

/* Gives a checker, through its sink, enough of the rows to list all violations. */
bool
scan_conflicts_on_shards(Shards *shards, RuleChecker *base, RowSink sink)
{
	GroupChecker *checker = (GroupChecker *) base;
	Meeting meeting;
	const Suspects *suspects;
	GroupQuestion question;
	const int64 *counts;
	const List *fields;

	if (!make_question(shards, base, &question))
		return false;
	fields = question_fields(&question);
	meeting = choose_meeting(&question);

	/* To find the suspects would bring all tallies here as well. */
	if (shards->is_distributed && meeting.method == MEET_BY_TALLIES &&
		!shard_fields_have_path(fields))
		return shards_scan_counted(shards, fields, NULL, true, sink);

	suspects = find_suspects(&question, meeting, MAX_SUSPECTS);
	counts = suspects != NULL ? count_values(&question) : NULL;
	if (counts == NULL)
		return false;
	if (suspects->count > 0)
		scan_for_listing(shards, fields, suspects->is_complete ? suspects->condition : NULL, sink);
	base->rows_seen = Max(base->rows_seen, counts[0]);
	for (int i = 0; i < checker->nfields; i++)
		checker->fields[i].present = Max(checker->fields[i].present, counts[1 + i]);
	checker->rows_without_rhs = Max(checker->rows_without_rhs, counts[1 + checker->nfields]);
	return true;
}

/*
 * Gives a checker the rows for which "offence" is true.  That may raise an error for the rows that
 * the filter leaves out, and only CASE keeps the planner from testing it first.
 */
bool
scan_offenders_on_shards(Shards *shards, RuleChecker *checker, const Expr *offence, RowSink sink)
{
	if (shards == NULL || !shards_can_evaluate(offence))
		return false;
	scan_for_listing(shards, shard_fields(shards, checker->rule->fields),
					 psprintf("CASE WHEN %s THEN %s END", shards_filter_sql(shards, ROW_ALIAS),
							  offence_sql(shards, offence)),
					 sink);
	return true;
}
