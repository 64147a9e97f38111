/*
 * row_checker.c
 *	  Counts the rows that break a rule by themselves, and keeps a sample of them.
 *
 * The rule's error is their share of the rows.  Memory does not grow with their number.
 */
#include "compat.h"

#include "fields/safe_sql.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/row_checker.h"
#include "rules/rule.h"

#define SHOWN_ROWS 5

void
row_checker_start(RuleChecker *base)
{
	RowChecker *checker = (RowChecker *) base;

	if (!base->options.wants_evidence)
		return;
	checker->layout = evidence_layout_create(base);
	checker->offenders = top_rows_create(base->budget);
}

/* All offenders have one rank, and so the sample is as good as random. */
void
row_checker_count(RuleChecker *base, Row *row, int64 copies, bool offends)
{
	RowChecker *checker = (RowChecker *) base;

	checker->rows_checked += copies;
	if (!offends)
		return;
	checker->violating_rows += copies;
	if (checker->offenders != NULL)
		top_rows_add(checker->offenders, 0, evidence_row_image(checker->layout, row), copies);
}

bool
row_checker_start_over(RuleChecker *base)
{
	RowChecker *checker = (RowChecker *) base;

	if (checker->offenders == NULL || !top_rows_start_over(checker->offenders))
		return false;
	checker->rows_checked = checker->violating_rows = 0;
	return true;
}

/* The complaint follows "3 of 20 rows". */
Verdict
row_checker_verdict(const RuleChecker *base, const char *complaint)
{
	const RowChecker *checker = (const RowChecker *) base;
	Verdict verdict = {.rows_checked = checker->rows_checked,
					   .violating_rows = checker->violating_rows};

	if (checker->rows_checked <= 0)
		return (Verdict){.reason = NO_ROW_TO_CHECK};
	verdict.known = verdict.has_error = true;
	verdict.error = (double) checker->violating_rows / (double) checker->rows_checked;
	verdict.holds = verdict.error <= base->options.max_error;
	if (checker->violating_rows > 0)
		verdict.reason = psprintf("%lld of %lld rows %s", (long long) checker->violating_rows,
								  (long long) checker->rows_checked, complaint);
	return verdict;
}

char *
row_checker_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	const RowChecker *checker = (const RowChecker *) base;

	if (checker->offenders == NULL)
		return NULL;
	return evidence_rows_json(checker->layout, checker->offenders, SHOWN_ROWS);
}

/*
 * Narrows some conditions in SQL to the rows that break a rule.  A predicate may raise an error for
 * the rows that they leave out, and only CASE keeps the planner from testing it first.
 */
List *
add_offence_sql(List *conditions, const Rule *rule, Relation rel)
{
	char *offence = rule_offends_by_element(rule)
						? rule->kind->element_offence_sql(rule)
						: expression_to_portable_sql(rel, rule->kind->offence(rule, rel));

	if (conditions == NIL || rule->predicate == NULL)
		return lappend(conditions, offence);
	return list_make1(psprintf("CASE WHEN %s THEN %s END", join_conditions(conditions), offence));
}

/* The "offending_rows_sql" of a kind that has an "offence". */
char *
offenders_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	List *conditions = filter != NULL ? list_make1(expression_to_portable_sql(rel, filter)) : NIL;

	return psprintf("%s WHERE %s", readable_elements_sql(rel, options->each, NULL),
					join_conditions(add_offence_sql(conditions, rule, rel)));
}
