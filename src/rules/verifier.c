/*
 * verifier.c
 *	  Runs a rule's checker: on the changes that a monitor feeds it, or on one scan of a source.
 */
#include "compat.h"

#include "access/relation.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "rows/filter.h"
#include "rules/shard_checks.h"
#include "rules/verifier.h"

/*
 * Starts counting, with no rows.  The scope must have the rule's fields, unless the options give
 * expressions for them, and may gain extras.  It and the rule must outlast the checker.
 */
RuleChecker *
checker_create(Budget *budget, Scope *scope, const Rule *rule, const CheckOptions *options)
{
	RuleChecker *checker = MemoryContextAllocZero(budget->context, rule->kind->checker_size);

	Assert(rule->kind->checker_size >= sizeof(RuleChecker));
	*checker = (RuleChecker){rule,	*options,  budget,
							 scope, NO_FILTER, .first_extra = list_length(scope->extras)};
	checker->options.each = scope->each;
	if (rule->kind->start != NULL)
		rule->kind->start(checker);
	return checker;
}

/* "CASE WHEN condition THEN value END". */
Expr *
only_where(Expr *condition, Expr *value)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = copyObjectImpl(condition);
	when->result = value;
	choice->casetype = exprType((Node *) value);
	choice->casecollid = exprCollation((Node *) value);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, choice->casecollid);
	return (Expr *) choice;
}

/*
 * Has the scope's newest checker pass over the rows for which a condition is not true.  The scope
 * gains it.  The checker's own extras might raise errors for those rows, and so are not computed.
 */
void
checker_set_filter(RuleChecker *checker, Expr *filter)
{
	ListCell *cell;

	Assert(checker->rows_seen == 0);
	for_each_from(cell, checker->scope->extras, checker->first_extra) lfirst(cell) =
		only_where(filter, lfirst(cell));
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

/* See RuleKind.start_over. */
bool
checker_start_over(RuleChecker *checker)
{
	if (checker->rule->kind->start_over == NULL || !checker->rule->kind->start_over(checker))
		return false;
	checker->rows_seen = checker->failed_rows = 0;
	return true;
}

/* See RuleKind.follow_clock. */
bool
checker_follow_clock(RuleChecker *checker, TimestampTz now)
{
	return checker->rule->kind->follow_clock != NULL &&
		   checker->rule->kind->follow_clock(checker, now);
}

static char *
describe_failures(const RuleChecker *checker)
{
	const char *culprit = checker->rule->predicate == NULL		  ? "filter"
						  : checker->filter_position == NO_FILTER ? "predicate"
																  : "filter or the predicate";
	char *reason = psprintf("the %s raises an error for %lld of the rows", culprit,
							(long long) checker->failed_rows);

	return checker->failure != NULL ? psprintf("%s: %s", reason, checker->failure) : reason;
}

/*
 * Returns a watch's verdict, with its evidence, between two batches.  That of a cumulative rule is
 * completed when it is published.
 */
Verdict
checker_verdict(RuleChecker *checker, const MonitorFacts *facts)
{
	const RuleKind *kind = checker->rule->kind;
	Verdict verdict;

	if (checker->failed_rows != 0)
		return (Verdict){.reason = describe_failures(checker)};
	verdict = kind->verdict(checker, facts);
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

	if (rule_is_cumulative(rule) || rule_has_baseline(rule))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot check rule \"%s\" in one call", rule_format(rule)),
				errdetail("It compares the rows with those that there were before."),
				errhint("Watch it with cod3_watch()."));
	relation_close(rel, NoLock);
	return rule;
}

/*
 * Scans a source and returns the rule's verdict, without evidence.  If "checker" is not NULL, it
 * gets the counts, which are in the source's budget, and must be asked to list its violations.
 */
Verdict
verify_rule(Source *source, const Rule *rule, const CheckOptions *options, RuleChecker **checker)
{
	Shards *shards = shards_find(source);
	CheckOptions once = *options;
	RuleChecker *own;
	bool is_counted;

	Assert(!rule_is_cumulative(rule));
	once.may_spill = true;
	once.will_list = checker != NULL;
	own = checker_create(source->budget, source->scope, rule, &once);
	is_counted = once.will_list ? scan_conflicts_on_shards(shards, own, checker_sink(own))
								: count_on_shards(shards, own, checker_sink(own));
	if (!is_counted)
		source_scan_counted(source, checker_sink(own), NULL);
	if (checker != NULL)
		*checker = own;
	return rule->kind->verdict(own, NULL);
}

/* See RuleKind.make_baseline.  Only documents can tell more than the catalog does. */
List *
take_baseline(Source *source, const Rule *rule)
{
	RuleChecker *checker = checker_create(source->budget, source->scope, rule, &(CheckOptions){0});

	if (scope_has_documents(source->scope))
		source_scan(source, checker_sink(checker));
	return rule->kind->make_baseline(checker);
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
