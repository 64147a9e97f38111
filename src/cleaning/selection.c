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

#define MAX_RULES_PER_FIELD 8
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

#define MIN_STRENGTH 0.1

typedef struct Subject
{
	Bitmapset *claims; /* the fields that it predicts at least loosely */
	double best_lift;
	bool has_reports;
} Subject;

typedef struct Selector
{
	Sheet *sheet;
	List *fits;
	Subject *subjects; /* by field */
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
		Subject *subject = &selector->subjects[fit->rule.lhs[0]];

		subject->claims = bms_add_member(subject->claims, fit->rule.rhs);
		subject->best_lift = Max(subject->best_lift, fit->lift);
	}
}

static RepairRule *
appraise(const Selector *selector, const Fit *fit)
{
	RepairRule *rule = palloc(sizeof(RepairRule));

	*rule = (RepairRule){fit->rule, RULE_DISCOVERED};
	if (fit->rule.nlhs == 1 && selector->subjects[fit->rule.lhs[0]].has_reports)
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

/* RepairRules that have no counts yet, the strongest first. */
List *
select_rules(Sheet *sheet)
{
	int nfields = sheet->columns.nfields;
	Selector selector = {sheet, NIL, palloc0((nfields + 1) * sizeof(Subject))};
	int *taken = palloc0((nfields + 1) * sizeof(int));
	List *candidates = NIL;
	List *rules = NIL;
	ListCell *cell;

	mine_rules(sheet, &(MinerOptions){nfields <= MAX_FIELDS_FOR_PAIRS ? 2 : 1, MAX_ERROR,
									  NULLS_IGNORE, true, consider, &selector});
	for (int field = 0; field < nfields; field++)
		selector.subjects[field].has_reports =
			selector.subjects[field].best_lift >= FULL_LIFT &&
			rows_are_reports(sheet, field, selector.subjects[field].claims);

	foreach(cell, selector.fits)
		candidates = lappend(candidates, appraise(&selector, lfirst(cell)));
	list_sort(candidates, compare_strength);
	foreach(cell, candidates)
	{
		RepairRule *rule = lfirst(cell);

		if (rule->rule.nlhs == 0
				? holds_strings(sheet, rule->rule.rhs)
				: rule->strength >= MIN_STRENGTH && taken[rule->rule.rhs]++ < MAX_RULES_PER_FIELD)
			rules = lappend(rules, rule);
	}
	return rules;
}
