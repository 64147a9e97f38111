/*
 * selection.c
 *	  Discovers the rules that are worth repairing rows by.
 */
#include "compat.h"

#include "cleaning/miner.h"
#include "cleaning/reports.h"
#include "cleaning/rulebook.h"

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

typedef struct FieldState
{
	Bitmapset *claims; /* the fields that it predicts at least loosely */
	double best_lift;
	bool has_reports;
	int singles; /* the rules admitted with it on the right */
	int pairs;
} FieldState;

typedef struct Selector
{
	Sheet *sheet;
	List *fits;
	FieldState *fields; /* by field */
} Selector;

static void
consider(void *arg, const Fit *fit)
{
	Selector *selector = arg;
	Budget *budget = selector->sheet->budget;
	Fit *kept;

	if (fit->rule.nlhs == 0
			? fit->groups == 0 || fit_error(fit) > MAX_CONSTANT_ERROR
			: fit->lift * fit->significance < LOOSE_LIFT || fit_support(fit) <= LEAST_SUPPORT)
		return;
	kept = budget_resize(budget, NULL, sizeof(Fit));
	*kept = *fit;
	kept->rule = coded_rule_copy(budget, &fit->rule);
	selector->fits = lappend(selector->fits, kept);
	if (fit->rule.nlhs == 1)
	{
		FieldState *subject = &selector->fields[fit->rule.lhs[0]];

		subject->claims = bms_add_member(subject->claims, fit->rule.rhs);
		subject->best_lift = Max(subject->best_lift, fit->lift);
	}
}

static RepairRule *
appraise(const Selector *selector, const Fit *fit)
{
	RepairRule *rule = palloc(sizeof(RepairRule));

	*rule = (RepairRule){fit->rule, RULE_DISCOVERED};
	if (fit->rule.nlhs == 1 && selector->fields[fit->rule.lhs[0]].has_reports)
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
	return left->rule.rhs - right->rule.rhs;
}

static bool
holds_strings(const Sheet *sheet, int field)
{
	const Coder *coder = sheet->encoder->fields[field].coder;

	return dictionary_size(coder_dictionary(coder)) > 0 && coder_is_string(coder, 1);
}

static bool
admit(Selector *selector, const RepairRule *rule)
{
	FieldState *right = &selector->fields[rule->rule.rhs];

	if (rule->rule.nlhs == 0)
		return holds_strings(selector->sheet, rule->rule.rhs);
	if (rule->rule.nlhs == 1)
		return rule->strength >= MIN_SINGLE_STRENGTH && right->singles++ < MAX_SINGLES;
	return rule->strength >= MIN_PAIR_STRENGTH && right->pairs++ < MAX_PAIRS;
}

/* RepairRules that have no counts yet, the strongest first. */
List *
select_rules(Sheet *sheet)
{
	int nfields = sheet->columns.nfields;
	Selector selector = {sheet, NIL, palloc0((nfields + 1) * sizeof(FieldState))};
	List *candidates = NIL;
	List *rules = NIL;
	ListCell *cell;

	mine_rules(sheet, &(MinerOptions){nfields <= MAX_FIELDS_FOR_PAIRS ? 2 : 1, MAX_ERROR,
									  NULLS_IGNORE, true, consider, &selector});
	for (int field = 0; field < nfields; field++)
		selector.fields[field].has_reports =
			selector.fields[field].best_lift >= FULL_LIFT &&
			rows_are_reports(sheet, field, selector.fields[field].claims);

	foreach(cell, selector.fits)
		candidates = lappend(candidates, appraise(&selector, lfirst(cell)));
	list_sort(candidates, compare_strength);
	foreach(cell, candidates)
		if (admit(&selector, lfirst(cell)))
			rules = lappend(rules, lfirst(cell));
	return rules;
}
