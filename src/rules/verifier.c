/*
 * verifier.c
 *	  Runs a rule's checker: on the changes that a monitor feeds it, or on one scan of a source.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/verifier.h"
#include "support/pinned_settings.h"

/*
 * Starts counting, with no rows.  The scope must have the rule's fields, unless the options give
 * expressions for them, and may gain extras.  It and the rule must outlast the checker.
 */
RuleChecker *
checker_create(Budget *budget, Scope *scope, const Rule *rule, const CheckOptions *options)
{
	RuleChecker *checker = MemoryContextAllocZero(budget->context, rule->kind->checker_size);

	Assert(rule->kind->checker_size >= sizeof(RuleChecker));
	*checker = (RuleChecker){rule, *options, budget, scope, NO_FILTER};
	if (rule_counts_rows(rule))
		rule->kind->start(checker);
	return checker;
}

/* Has a new checker pass over the rows for which a condition is not true.  The scope gains it. */
void
checker_set_filter(RuleChecker *checker, Expr *filter)
{
	Assert(checker->rows_seen == 0);
	checker->filter_position = scope_add_extra(checker->scope, filter);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	RuleChecker *checker = arg;
	int position = checker->filter_position;

	checker->rows_seen += copies;
	if (rule_counts_rows(checker->rule) &&
		(position == NO_FILTER || (!row->nulls[position] && DatumGetBool(row->values[position]))))
		checker->rule->kind->accept(checker, row, copies);
}

RowSink
checker_sink(RuleChecker *checker)
{
	return (RowSink){accept_row, checker};
}

/*
 * Returns a watch's verdict, with its evidence, between two batches.  That of a cumulative rule is
 * completed when it is published.
 */
Verdict
checker_verdict(RuleChecker *checker, const MonitorFacts *facts)
{
	const RuleKind *kind = checker->rule->kind;
	Verdict verdict = kind->verdict(checker, facts);

	if (verdict.known || rule_is_cumulative(checker->rule))
		verdict.evidence = kind->evidence(checker, facts);
	return verdict;
}

/* Reads the rule of a call that scans a relation once.  The relation stays locked. */
Rule *
parse_checkable_rule(Oid relid, const char *text)
{
	Relation rel = open_readable_relation(relid);
	Rule *rule = rule_parse(rel, text);

	if (rule_is_cumulative(rule))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot check rule \"%s\" in one call", rule_format(rule)),
				errdetail("It compares the rows with all that a monitor has seen before."),
				errhint("Watch it with cod3_watch()."));
	relation_close(rel, NoLock);
	return rule;
}

/*
 * Scans a source and returns the rule's verdict, without evidence.  If "checker" is not NULL, it
 * gets the counts, which are in the source's budget.
 */
Verdict
verify_rule(Source *source, const Rule *rule, const CheckOptions *options, RuleChecker **checker)
{
	RuleChecker *own = checker_create(source->budget, source->scope, rule, options);

	Assert(!rule_is_cumulative(rule));
	source_scan(source, checker_sink(own));
	if (checker != NULL)
		*checker = own;
	return rule->kind->verdict(own, NULL);
}

/* The scope's filter and a further condition, where they exist, as SQL. */
List *
scope_conditions(Relation rel, const Scope *scope, const Expr *further)
{
	List *conditions = NIL;

	if (scope->filter != NULL)
		conditions = lappend(conditions, expression_to_portable_sql(rel, scope->filter));
	if (further != NULL)
		conditions = lappend(conditions, expression_to_portable_sql(rel, further));
	return conditions;
}

/* Visits the violations that verify_rule has counted, the worst first.  This ends the checker. */
void
list_violations(const Source *source, RuleChecker *checker,
				void (*visit)(void *arg, const Violation *violation), void *arg)
{
	int level = pin_expression_settings();
	ViolationListing listing = {
		psprintf("SELECT %s FROM %s", readable_columns_sql(source->rel, NULL),
				 relation_sql(source->rel)),
		scope_conditions(source->rel, source->scope, source_condition(source)), visit, arg};

	checker->rule->kind->list_violations(checker, &listing);
	AtEOXact_GUC(true, level);
}

/* A path without values is probably mistyped.  The caller has looked at all rows, or only some. */
void
report_unknown_path(Oid relid, const FieldName *path, bool in_all_rows)
{
	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
		in_all_rows ? errmsg("no row of relation \"%s\" has a value in %s", get_rel_name(relid),
							 field_name_format(path))
					: errmsg("none of the rows read from relation \"%s\" has a value in %s",
							 get_rel_name(relid), field_name_format(path)),
		errhint(
			"cod3_schema() lists the paths of a column. An object is not a value, but the paths inside it are."));
}
