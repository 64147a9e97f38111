/*
 * selection.c
 *	  Discovers the rules that are worth repairing rows by.
 */
#include "compat.h"

#include "repairs/miner.h"
#include "repairs/reports.h"
#include "repairs/rulebook.h"

/* Left sides of two fields are tried on sheets up to this wide. */
#define MAX_FIELDS_FOR_PAIRS 40

/* For one right side, the most left sides of one field and of two. */
#define MAX_SINGLES 8
#define MAX_PAIRS 2

#define MAX_ERROR 0.6

/* The lifts at which a rule begins to count, and counts fully. */
#define LEAST_LIFT 0.5
#define FULL_LIFT 0.85

/* Likewise the shares of rows that have another to be compared with. */
#define LEAST_SUPPORT 0.25
#define FULL_SUPPORT 0.75

/* Among reports, a loose rule is enough, provided that the subject has a firm one too. */
#define LOOSE_LIFT 0.35
#define REPORTS_STRENGTH 0.9

/* A nearly constant field is only checked for misspellings of its value. */
#define MAX_CONSTANT_ERROR 0.1

/* A weak rule on one field can still point out a misspelling. */
#define MIN_SINGLE_STRENGTH 0.1
#define MIN_PAIR_STRENGTH 0.5

/* For one right side, so many rules are kept as candidates. */
#define MAX_CANDIDATES 64

typedef struct FieldState
{
	/* As a left side. */
	Bitmapset *claims; /* the fields that it predicts at least loosely */
	double best_lift;

	/* As a right side. */
	List *candidates; /* Fits */
	int singles;	  /* the rules admitted */
	int pairs;
} FieldState;

typedef struct Selector
{
	Sheet *sheet;
	FieldState *fields;
	int subject; /* that the rows are reports on, or NO_FIELD */
} Selector;

/* The simplest first, and then the best. */
static int
compare_fits(const ListCell *a, const ListCell *b)
{
	const Fit *left = lfirst(a);
	const Fit *right = lfirst(b);

	if (left->rule.nlhs != right->rule.nlhs)
		return left->rule.nlhs - right->rule.nlhs;
	return (left->lift < right->lift) - (left->lift > right->lift);
}

static List *
add_candidate(Budget *budget, List *candidates, const Fit *fit)
{
	Fit *kept = budget_resize(budget, NULL, sizeof(Fit));

	*kept = *fit;
	kept->rule = coded_rule_copy(budget, &fit->rule);
	candidates = lappend(candidates, kept);
	if (list_length(candidates) < 2 * MAX_CANDIDATES)
		return candidates;
	list_sort(candidates, compare_fits);
	for (int i = MAX_CANDIDATES; i < list_length(candidates); i++)
	{
		pfree(((Fit *) list_nth(candidates, i))->rule.lhs);
		pfree(list_nth(candidates, i));
	}
	return list_truncate(candidates, MAX_CANDIDATES);
}

static void
consider(void *arg, const Fit *fit)
{
	Selector *selector = arg;
	FieldState *right = &selector->fields[fit->rule.rhs];

	if (fit->rule.nlhs == 0
			? fit->groups == 0 || fit_error(fit) > MAX_CONSTANT_ERROR
			: fit->lift * fit->significance < LOOSE_LIFT || fit_support(fit) <= LEAST_SUPPORT)
		return;
	right->candidates = add_candidate(selector->sheet->budget, right->candidates, fit);
	if (fit->rule.nlhs == 1)
	{
		FieldState *left = &selector->fields[fit->rule.lhs[0]];

		left->claims = bms_add_member(left->claims, fit->rule.rhs);
		left->best_lift = Max(left->best_lift, fit->lift);
	}
}

static RepairRule *
appraise(const Selector *selector, const Fit *fit)
{
	RepairRule *rule = palloc(sizeof(RepairRule));

	*rule = (RepairRule){fit->rule, RULE_DISCOVERED};
	if (fit->rule.nlhs == 1 && fit->rule.lhs[0] == selector->subject)
	{
		rule->kind = RULE_OF_REPORTS;
		rule->strength = REPORTS_STRENGTH + (1 - REPORTS_STRENGTH) * fit->lift * fit->lift;
	}
	else
		rule->strength = ramp(fit->lift, LEAST_LIFT, FULL_LIFT) * fit->significance *
						 ramp(fit_support(fit), LEAST_SUPPORT, FULL_SUPPORT) *
						 (0.95 + 0.05 * fit->lift);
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
holds_strings(const Sheet *sheet, int field)
{
	const Coder *coder = sheet->encoder->fields[field].coder;

	return dictionary_size(coder_dictionary(coder)) > 0 && coder_is_string(coder, 1);
}

/* Sources copy their mistakes together, so one claim is no witness for another. */
static bool
is_hearsay(const Selector *selector, const CodedRule *rule)
{
	const Bitmapset *claims =
		selector->subject != NO_FIELD ? selector->fields[selector->subject].claims : NULL;

	for (int i = 0; i < rule->nlhs; i++)
		if (bms_is_member(rule->lhs[i], claims) && bms_is_member(rule->rhs, claims))
			return true;
	return false;
}

static bool
admit(Selector *selector, const RepairRule *rule)
{
	FieldState *right = &selector->fields[rule->rule.rhs];

	if (is_hearsay(selector, &rule->rule))
		return false;
	if (rule->rule.nlhs == 0)
		return holds_strings(selector->sheet, rule->rule.rhs);
	if (rule->rule.nlhs == 1)
		return rule->strength >= MIN_SINGLE_STRENGTH && right->singles++ < MAX_SINGLES;
	return rule->strength >= MIN_PAIR_STRENGTH && right->pairs++ < MAX_PAIRS;
}

static List *
rules_for_field(Selector *selector, int field)
{
	List *rules = NIL;
	ListCell *cell;

	budget_poll(selector->sheet->budget);
	foreach(cell, selector->fields[field].candidates)
		rules = lappend(rules, appraise(selector, lfirst(cell)));
	list_sort(rules, compare_strength);
	foreach(cell, rules)
		if (!admit(selector, lfirst(cell)))
			rules = foreach_delete_current(rules, cell);
	return rules;
}

/* RepairRules that have no counts yet. */
List *
select_rules(Sheet *sheet)
{
	int nfields = sheet->columns.nfields;
	Selector selector = {sheet, palloc0((nfields + 1) * sizeof(FieldState)), NO_FIELD};
	List *rules = NIL;

	mine_rules(sheet, &(MinerOptions){nfields <= MAX_FIELDS_FOR_PAIRS ? 2 : 1, MAX_ERROR,
									  NULLS_IGNORE, true, consider, &selector});
	for (int field = 0; field < nfields && selector.subject == NO_FIELD; field++)
		if (selector.fields[field].best_lift >= FULL_LIFT &&
			rows_are_reports(sheet, field, selector.fields[field].claims))
			selector.subject = field;

	for (int field = 0; field < nfields; field++)
		rules = list_concat(rules, rules_for_field(&selector, field));
	return rules;
}
