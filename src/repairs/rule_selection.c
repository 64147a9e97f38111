/*
 * rule_selection.c
 *	  Discovers the rules that are worth repairing rows by.
 *
 * One search gathers the best candidates for each right side.  Each then gets a strength from its
 * lift, significance and support, and the strongest few are accepted.
 */
#include "compat.h"

#include "repairs/repair_weights.h"
#include "repairs/rule_search.h"
#include "repairs/rule_selection.h"
#include "repairs/source_reports.h"

/* Left sides of two fields are tried on tables up to this wide, since their cost is cubic. */
#define MAX_FIELDS_FOR_PAIRS 40

/* A right side gets at most so many left sides of one field, and of two. */
#define MAX_SINGLES 8
#define MAX_PAIRS 2

/* For one right side, so many rules are kept as candidates. */
#define MAX_CANDIDATES 64

typedef struct FieldCandidates
{
	/* As a left side. */
	Bitmapset *claims; /* the fields that it predicts at least loosely */
	double best_lift;

	/* As a right side. */
	List *candidates; /* RuleFits */
	int singles;	  /* the rules accepted so far */
	int pairs;
} FieldCandidates;

typedef struct RuleSelector
{
	CodedTable *table;
	FieldCandidates *fields;
	int subject; /* that the rows are reports on, or NO_FIELD */
} RuleSelector;

/* Sorts the simplest rules first, and among those the best. */
static int
compare_fits(const ListCell *a, const ListCell *b)
{
	const RuleFit *left = lfirst(a);
	const RuleFit *right = lfirst(b);

	if (left->rule.nlhs != right->rule.nlhs)
		return left->rule.nlhs - right->rule.nlhs;
	return (left->lift < right->lift) - (left->lift > right->lift);
}

/* Keeps a copy of a fit, and drops the worst candidates when there are too many. */
static List *
add_candidate(Budget *budget, List *candidates, const RuleFit *fit)
{
	RuleFit *kept = budget_resize(budget, NULL, sizeof(RuleFit));

	*kept = *fit;
	kept->rule = coded_rule_copy(budget, &fit->rule);
	candidates = lappend(candidates, kept);
	if (list_length(candidates) < 2 * MAX_CANDIDATES)
		return candidates;
	list_sort(candidates, compare_fits);
	for (int i = MAX_CANDIDATES; i < list_length(candidates); i++)
	{
		pfree(((RuleFit *) list_nth(candidates, i))->rule.lhs);
		pfree(list_nth(candidates, i));
	}
	return list_truncate(candidates, MAX_CANDIDATES);
}

static void
consider(void *arg, const RuleFit *fit)
{
	RuleSelector *selector = arg;
	FieldCandidates *right = &selector->fields[fit->rule.rhs];

	if (fit->rule.nlhs == 0
			? fit->groups == 0 || fit_error(fit) > MAX_CONSTANT_ERROR
			: fit->lift * fit->significance < LOOSE_LIFT || fit_support(fit) <= LEAST_SUPPORT)
		return;
	right->candidates = add_candidate(selector->table->budget, right->candidates, fit);
	if (fit->rule.nlhs == 1)
	{
		FieldCandidates *left = &selector->fields[fit->rule.lhs[0]];

		left->claims = bms_add_member(left->claims, fit->rule.rhs);
		left->best_lift = Max(left->best_lift, fit->lift);
	}
}

static RepairRule *
rate_rule(const RuleSelector *selector, const RuleFit *fit)
{
	RepairRule *rule = palloc(sizeof(RepairRule));

	*rule = (RepairRule){fit->rule, RULE_DISCOVERED};
	if (fit->rule.nlhs == 1 && fit->rule.lhs[0] == selector->subject)
	{
		rule->origin = RULE_OF_REPORTS;
		rule->strength = REPORTS_STRENGTH + (1 - REPORTS_STRENGTH) * fit->lift * fit->lift;
	}
	else
		rule->strength = ramp(fit->lift, LEAST_LIFT, FULL_LIFT) * fit->significance *
						 ramp(fit_support(fit), LEAST_SUPPORT, FULL_SUPPORT) *
						 (1 - LIFT_TIE_BREAK + LIFT_TIE_BREAK * fit->lift);
	return rule;
}

static int
compare_strength(const ListCell *a, const ListCell *b)
{
	const RepairRule *left = lfirst(a);
	const RepairRule *right = lfirst(b);

	if (left->strength != right->strength)
		return left->strength > right->strength ? -1 : 1;
	if (left->rule.nlhs != right->rule.nlhs)
		return left->rule.nlhs - right->rule.nlhs;
	for (int i = 0; i < left->rule.nlhs; i++)
		if (left->rule.lhs[i] != right->rule.lhs[i])
			return left->rule.lhs[i] - right->rule.lhs[i];
	return 0;
}

static bool
holds_strings(const CodedTable *table, int field)
{
	const Coder *coder = encoder_coder(table->encoder, field);

	return dictionary_size(coder_dictionary(coder)) > 0 && coder_is_string(coder, 1);
}

/* Sources copy each other's mistakes, so one claim about a subject is no evidence for another. */
static bool
relates_two_claims(const RuleSelector *selector, const CodedRule *rule)
{
	const Bitmapset *claims =
		selector->subject != NO_FIELD ? selector->fields[selector->subject].claims : NULL;

	for (int i = 0; i < rule->nlhs; i++)
		if (bms_is_member(rule->lhs[i], claims) && bms_is_member(rule->rhs, claims))
			return true;
	return false;
}

static bool
accept_rule(RuleSelector *selector, const RepairRule *rule)
{
	FieldCandidates *right = &selector->fields[rule->rule.rhs];

	if (relates_two_claims(selector, &rule->rule))
		return false;
	if (rule->rule.nlhs == 0)
		return holds_strings(selector->table, rule->rule.rhs);
	if (rule->rule.nlhs == 1)
		return rule->strength >= MIN_SINGLE_STRENGTH && right->singles++ < MAX_SINGLES;
	return rule->strength >= MIN_PAIR_STRENGTH && right->pairs++ < MAX_PAIRS;
}

static List *
rules_for_field(RuleSelector *selector, int field)
{
	List *rules = NIL;
	ListCell *cell;

	budget_poll(selector->table->budget);
	foreach(cell, selector->fields[field].candidates)
		rules = lappend(rules, rate_rule(selector, lfirst(cell)));
	list_sort(rules, compare_strength);
	foreach(cell, rules)
		if (!accept_rule(selector, lfirst(cell)))
			rules = foreach_delete_current(rules, cell);
	return rules;
}

/* Returns RepairRules, which have no counts yet. */
List *
select_rules(CodedTable *table)
{
	int nfields = table->columns.nfields;
	RuleSelector selector = {table, palloc0((nfields + 1) * sizeof(FieldCandidates)), NO_FIELD};
	List *rules = NIL;

	search_rules(table,
				 &(RuleSearchOptions){nfields <= MAX_FIELDS_FOR_PAIRS ? 2 : 1, MAX_CANDIDATE_ERROR,
									  NULLS_IGNORE, true, consider, &selector});
	for (int field = 0; field < nfields && selector.subject == NO_FIELD; field++)
		if (selector.fields[field].best_lift >= FULL_LIFT &&
			rows_are_reports(table, field, selector.fields[field].claims))
			selector.subject = field;

	for (int field = 0; field < nfields; field++)
		rules = list_concat(rules, rules_for_field(&selector, field));
	return rules;
}
