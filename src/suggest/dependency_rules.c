/*
 * dependency_rules.c
 *	  Suggests the few dependencies that rows have borne out again and again.
 *
 * The candidates are those that cod3_rules ranks as rules, with one field on the left.  Longer left
 * sides repeat less, so most of what they determine in earlier rows they do not in later ones.
 */
#include "compat.h"

#include "design/coded_fields.h"
#include "repairs/rule_ranking.h"
#include "suggest/dependency_rules.h"
#include "suggest/outlook.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"

typedef struct Candidate
{
	int field;
	RowId rows; /* that have a value */
} Candidate;

/* What is known of the rows that have one value on the left. */
typedef struct Group
{
	Code rhs;		 /* the value that most of them have */
	uint32 lead;	 /* for finding that */
	int last_period; /* plus one, in which one of them last confirmed it; -1 after the first row */
} Group;

static int
compare_support(const void *a, const void *b)
{
	const Candidate *left = a;
	const Candidate *right = b;

	if (left->rows != right->rows)
		return left->rows > right->rows ? -1 : 1;
	return left->field - right->field;
}

/* Returns 0 for a constant field, which is not worth the search. */
static RowId
count_varying_rows(const History *history, int field)
{
	const Code *codes = history_codes(history, field);
	Code first = NULL_CODE;
	RowId count = 0;
	bool varies = false;

	for (RowId row = 0; row < history_length(history); row++)
	{
		first = first == NULL_CODE ? codes[row] : first;
		count += codes[row] != NULL_CODE;
		varies |= codes[row] != NULL_CODE && codes[row] != first;
	}
	budget_poll(history->budget);
	return varies ? count : 0;
}

/* The search takes each pair of fields, so of a very wide table it gets those with most values. */
static List *
choose_fields(const History *history)
{
	Candidate *candidates = palloc((history_width(history) + 1) * sizeof(Candidate));
	List *fields = NIL;
	int count = 0;

	for (int field = 0; field < history_width(history); field++)
	{
		const FieldRole *role = &history->roles[field];

		if (role->attribute == NULL || role->attribute->length > MAX_DEPENDENT_LENGTH ||
			role->attribute->summary.uniqueness > MAX_DEPENDENT_UNIQUENESS)
			continue;
		candidates[count] = (Candidate){field, count_varying_rows(history, field)};
		count += candidates[count].rows > 0;
	}
	qsort(candidates, count, sizeof(Candidate), compare_support);
	for (int i = 0; i < Min(count, MAX_DEPENDENCY_FIELDS); i++)
		fields = lappend_int(fields, candidates[i].field);
	list_sort(fields, list_int_cmp);
	return fields;
}

/* The rules' fields are places in the list. */
static RuleRanking
rank_among(const History *history, const List *fields)
{
	CodedTable *narrow = coded_table_project(history->budget, history->coded, fields);

	return rank_rules(narrow, &(RankingOptions){1, MAX_DEPENDENCY_ERROR, NULLS_IGNORE,
												MAX_RANKED_DEPENDENCIES, 1 << STANDING_RULE});
}

/* By the vote of Boyer and Moore.  Without a majority, the record only comes out worse. */
static Group *
find_usual_values(const History *history, int lhs, int rhs)
{
	const Code *left = history_codes(history, lhs);
	const Code *right = history_codes(history, rhs);
	Size ncodes = (Size) encoder_count_values(history->coded->encoder, lhs) + 1;
	Group *groups = budget_zeroed(history->budget, ncodes * sizeof(Group));

	for (RowId row = 0; row < history_length(history); row++)
	{
		Group *group = &groups[left[row]];

		if (right[row] == NULL_CODE)
			continue;
		if (group->lead == 0)
			group->rhs = right[row];
		group->lead += group->rhs == right[row] ? 1 : -1;
	}
	return groups;
}

static Code
commonest_value(const History *history, int field)
{
	uint32 *counts = coded_table_count_values(history->coded, field);
	Code commonest = 1;

	for (Code code = 1; code <= encoder_count_values(history->coded->encoder, field); code++)
		commonest = counts[code] > counts[commonest] ? code : commonest;
	pfree(counts);
	return commonest;
}

/*
 * A row confirms the rule if an earlier one foretold its value, and that is not the value which
 * most rows have anyway.  Rows that come together tend to be written together, so a group confirms
 * at most once in a period.  The rule must have gone on being confirmed in the later rows.
 */
static Outlook
judge_dependency(const History *history, int lhs, int rhs)
{
	const Code *left = history_codes(history, lhs);
	const Code *right = history_codes(history, rhs);
	Group *groups = find_usual_values(history, lhs, rhs);
	Code commonest = commonest_value(history, rhs);
	TrackRecord record = {0};
	double later_confirmations = 0;
	Outlook outlook;

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		for (RowId row = period_start(history, period); row < period_start(history, period + 1);
			 row++)
		{
			Group *group = &groups[left[row]];

			if (left[row] == NULL_CODE || right[row] == NULL_CODE)
				continue;
			record.checked[period]++;
			if (right[row] != group->rhs)
				record.broken[period]++;
			else if (group->last_period == 0)
				group->last_period = -1;
			else if (group->last_period != period + 1 && group->rhs != commonest)
			{
				group->last_period = period + 1;
				later_confirmations += period >= HISTORY_PERIODS / 2;
			}
		}
		budget_poll(history->budget);
	}
	pfree(groups);
	outlook = judge_record(&record);
	outlook.confidence *= confidence_after(later_confirmations);
	outlook.lasts &= outlook.confidence >= MIN_CONFIDENCE;
	return outlook;
}

/* Returns whether it was suggested. */
static bool
consider_dependency(const History *history, int lhs, int rhs, const RuleFit *fit)
{
	const char *left = history_field_name(history, lhs);
	const char *right = history_field_name(history, rhs);
	Outlook outlook;

	/* Where values hardly repeat yet, exceptions have had no chance to show. */
	if (fit->removals > 0 && (history->is_sample || (double) (fit->shared - fit->groups) <
														MIN_INEXACT_REPEATS * (double) fit->rows))
		return false;
	outlook = judge_dependency(history, lhs, rhs);
	if (!outlook.lasts || outlook.max_error > MAX_TOLERATED_ERROR ||
		coded_field_is_measured(history->coded, history->reading, lhs))
		return false;
	add_suggestion(
		history, (Suggestion){.name = psprintf("%s determines %s", left, right),
							  .kind = "dependency",
							  .rule = rule_text(list_make1(unconstify(char *, left)), right),
							  .max_error = outlook.max_error,
							  .confidence = outlook.confidence,
							  .reason = psprintf(
								  "%lld values of %s recur in %lld rows, and each keeps its %s%s.",
								  (long long) fit->groups, left, (long long) fit->shared, right,
								  fit->removals > 0 ? psprintf(" in all but %lld of them",
															   (long long) fit->removals)
													: "")});
	return true;
}

/* One rule is enough to notice a wrong value on the right. */
void
suggest_dependencies(const History *history)
{
	List *fields = choose_fields(history);
	Bitmapset *determined = NULL;
	RuleRanking ranking;

	if (list_length(fields) < 2)
		return;
	ranking = rank_among(history, fields);
	for (Size i = 0; i < ranking.count && bms_num_members(determined) < MAX_DEPENDENCIES; i++)
	{
		const RuleFit *fit = &ranking.rules[i].fit;
		int lhs = list_nth_int(fields, fit->rule.lhs[0]);
		int rhs = list_nth_int(fields, fit->rule.rhs);

		if (ranking.rules[i].score >= MIN_DEPENDENCY_SCORE && !bms_is_member(rhs, determined) &&
			consider_dependency(history, lhs, rhs, fit))
			determined = bms_add_member(determined, rhs);
	}
}
