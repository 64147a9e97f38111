/*
 * violations.c
 *	  Lists the groups of a source's rows that break a rule of any kind.
 */
#include "compat.h"

#include "utils/guc.h"

#include "rows/select_list.h"
#include "rules/row_checker.h"
#include "rules/rule_syntax.h"
#include "rules/shard_checks.h"
#include "rules/unique_rule.h"
#include "rules/verifier.h"
#include "rules/violations.h"
#include "support/pinned_settings.h"

typedef struct OffendingElements
{
	const Rule *rule;
	RuleChecker *checker;
} OffendingElements;

static void
accept_if_offending(void *arg, Row *row, int64 copies)
{
	const OffendingElements *wanted = arg;

	if (wanted->rule->kind->element_offends(wanted->rule, wanted->checker->scope, row))
		sink_accept(checker_sink(wanted->checker), row, copies);
}

/* Groups the rows that break a rule by themselves, as uniqueness would, by the rule's fields. */
static RuleChecker *
count_offenders(Source *source, const Rule *rule, bool is_owners)
{
	Rule *grouping = rule_make(&unique_rule_kind, rule_fields_in(rule, source->scope));
	RuleChecker *checker =
		checker_create(source->budget, source->scope, grouping,
					   &(CheckOptions){.nulls = NULLS_EQUAL, .may_spill = true, .will_list = true});
	Expr *offence;

	if (rule_offends_by_element(rule))
	{
		source_scan(source, (RowSink){accept_if_offending, &(OffendingElements){rule, checker}});
		return checker;
	}
	offence = source_admit_test(source, rule->kind->offence(rule, source->rel), is_owners);
	if (!is_owners &&
		scan_offenders_on_shards(shards_find(source), checker, offence, checker_sink(checker)))
		return checker;
	checker_set_filter(checker, offence);
	source_scan_counted(source, checker_sink(checker), NULL);
	return checker;
}

static RuleChecker *
count_conflicts(Source *source, const Rule *rule, const CheckOptions *options)
{
	RuleChecker *checker;
	Verdict verdict = verify_rule(source, rule, options, &checker);

	if (verdict.absent_path != NULL && checker->rows_seen > 0)
		report_unknown_path(source->scope->relid, verdict.absent_path, false);
	return checker;
}

/*
 * Scans a source and visits a rule's violations, the worst first.  "is_owners" says that the rule's
 * predicate is the table owner's code, and not the caller's.
 */
void
list_violations(Source *source, const Rule *rule, bool is_owners, const CheckOptions *options,
				void (*visit)(void *arg, const Violation *violation), void *arg)
{
	ViolationListing listing = {
		.all_offend = rule->kind->offence != NULL, .visit = visit, .arg = arg};
	RuleChecker *checker;
	int level;

	if (!rule_has_offenders(rule))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot list the violations of rule \"%s\"", rule_format(rule)),
				errdetail("It judges the rows as a whole, so no row breaks it."),
				errhint("The view cod3_watches has a watch's reason and evidence."));
	checker = listing.all_offend ? count_offenders(source, rule, is_owners)
								 : count_conflicts(source, rule, options);

	level = pin_expression_settings();
	listing.select = readable_elements_sql(source->rel, source->scope->each, NULL);
	listing.conditions = scope_conditions(source->rel, source->scope, source_condition(source));
	if (listing.all_offend)
		listing.conditions = add_offence_sql(listing.conditions, rule, source->rel);
	checker->rule->kind->list_violations(checker, &listing);
	AtEOXact_GUC(true, level);
}
