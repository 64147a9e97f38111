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
	Code previous;	 /* the value of the last of them so far */
	int last_period; /* plus one, in which one of them last confirmed it; -1 after the first row */
} Group;

/* A row that has both sides. */
typedef struct Sighting
{
	Code left;
	Code right;
	uint32 period;
} Sighting;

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
	PagedArray *codes = history_codes(history, field);
	Code first = NULL_CODE;
	RowId count = 0;
	bool varies = false;

	for (RowId row = 0; row < history_length(history); row++)
	{
		Code code = paged_word(codes, row);

		first = first == NULL_CODE ? code : first;
		count += code != NULL_CODE;
		varies |= code != NULL_CODE && code != first;
	}
	budget_poll(history->budget);
	return varies ? count : 0;
}

static bool
is_identifier(const History *history, int field)
{
	const FieldRole *role = &history->roles[field];

	return role->refers || role->attribute->naming.affixed ||
		   role->attribute->naming.role != ROLE_CONTENT;
}

/*
 * The search takes each pair of fields, so of a very wide table it gets those with most values.
 * Of two that stand for each other it prefers the first, so identifiers lead.
 */
static List *
choose_fields(const History *history)
{
	Candidate *candidates = palloc((history_width(history) + 1) * sizeof(Candidate));
	List *identifiers = NIL;
	List *others = NIL;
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
	{
		List **list = is_identifier(history, candidates[i].field) ? &identifiers : &others;

		*list = lappend_int(*list, candidates[i].field);
	}
	list_sort(identifiers, list_int_cmp);
	list_sort(others, list_int_cmp);
	return list_concat(identifiers, others);
}

/* Returns those that follow from others too.  Their fields are numbered as in the history. */
static RuleRanking
rank_among(const History *history, const List *fields)
{
	CodedTable *narrow = coded_table_project(history->budget, history->coded, fields);
	RuleRanking ranking =
		rank_rules(narrow, &(RankingOptions){1, MAX_DEPENDENCY_ERROR, NULLS_IGNORE,
											 MAX_DEPENDENCY_FIELDS * MAX_DEPENDENCY_FIELDS,
											 1 << STANDING_RULE | 1 << STANDING_IMPLIED});

	for (Size i = 0; i < ranking.count; i++)
	{
		CodedRule *rule = &ranking.rules[i].fit.rule;

		rule->lhs[0] = list_nth_int(fields, rule->lhs[0]);
		rule->rhs = list_nth_int(fields, rule->rhs);
	}
	return ranking;
}

static const RuleFit *
find_fit(const RuleRanking *ranking, int lhs, int rhs)
{
	for (Size i = 0; i < ranking->count; i++)
		if (ranking->rules[i].fit.rule.lhs[0] == lhs && ranking->rules[i].fit.rule.rhs == rhs)
			return &ranking->rules[i].fit;
	return NULL;
}

static int64
count_left_values(const RuleFit *fit)
{
	return fit->groups + fit->rows - fit->shared;
}

/*
 * Where each customer has many rows, a surname seems to determine a birthday until a namesake
 * comes.  Only other customers with that surname bear the rule out.  If there are too few, this
 * returns the rule that the rows do bear out, from the customer's identifier, or else NULL.
 */
static const RuleFit *
attribute_to_owner(const History *history, const RuleRanking *ranking, const RuleFit *fit)
{
	const RuleFit *owner = NULL;
	int64 namesakes;

	if (is_identifier(history, fit->rule.lhs[0]))
		return fit;
	for (Size i = 0; i < ranking->count; i++)
	{
		const RuleFit *other = &ranking->rules[i].fit;

		if (other->rule.rhs == fit->rule.lhs[0] && is_identifier(history, other->rule.lhs[0]) &&
			(owner == NULL || count_left_values(other) > count_left_values(owner)))
			owner = other;
	}
	if (owner == NULL)
		return fit;
	namesakes = Max(count_left_values(owner) - count_left_values(fit), 0);
	return confidence_after((double) namesakes) >= MIN_CONFIDENCE
			   ? fit
			   : find_fit(ranking, owner->rule.lhs[0], fit->rule.rhs);
}

/* Those of one group are in their order, and the groups can be looked up as they come. */
static PagedArray *
list_sightings(const History *history, int lhs, int rhs)
{
	PagedArray *sightings = paged_array_create(history->coded->pager, sizeof(Sighting), 0);

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId end = period_start(history, period + 1);

		for (RowId row = period_start(history, period); row < end; row++)
		{
			Sighting sighting = {coded_table_code(history->coded, lhs, row),
								 coded_table_code(history->coded, rhs, row), period};

			if (sighting.left != NULL_CODE && sighting.right != NULL_CODE)
				*(Sighting *) paged_append(sightings) = sighting;
		}
		budget_poll(history->budget);
	}
	return paged_sort_roughly(sightings, 0, sizeof(Group));
}

/* By the vote of Boyer and Moore.  Without a majority, the record only comes out worse. */
static PagedArray *
find_usual_values(const History *history, int lhs, PagedArray *sightings)
{
	PagedArray *groups = history_array_by_code(history, lhs, sizeof(Group));

	for (Size i = 0; i < sightings->count; i++)
	{
		Sighting sighting = *(const Sighting *) paged_get(sightings, i);
		Group *group = paged_edit(groups, sighting.left);

		if (group->lead == 0)
			group->rhs = sighting.right;
		group->lead += group->rhs == sighting.right ? 1 : -1;
	}
	return groups;
}

static Code
commonest_value(const History *history, int field)
{
	PagedArray *counts = coded_table_count_rows(history->coded, field, history->coded->pager);
	Code commonest = 1;

	for (Code code = 1; code < counts->count; code++)
		commonest = paged_word(counts, code) > paged_word(counts, commonest) ? code : commonest;
	paged_array_free(counts);
	return commonest;
}

/*
 * A row confirms the rule if an earlier one foretold its value, and that is not the value which
 * most rows have anyway.  Rows that come together tend to be written together, so a group confirms
 * at most once in a period.  The rule must have gone on being confirmed in the later rows.
 *
 * Exceptions that follow each other in a group are no mistakes.  They show a value that changes,
 * as a team's league does, and the next change would exceed any tolerance.
 */
static Outlook
judge_dependency(const History *history, int lhs, int rhs)
{
	PagedArray *sightings = list_sightings(history, lhs, rhs);
	PagedArray *groups = find_usual_values(history, lhs, sightings);
	Code commonest = commonest_value(history, rhs);
	TrackRecord record = {0};
	double later_confirmations = 0;
	double repeated_exceptions = 0;
	Outlook outlook;

	for (Size i = 0; i < sightings->count; i++)
	{
		Sighting sighting = *(const Sighting *) paged_get(sightings, i);
		Group *group = paged_edit(groups, sighting.left);
		int period = (int) sighting.period;

		record.checked[period]++;
		if (sighting.right != group->rhs)
		{
			record.broken[period]++;
			repeated_exceptions += sighting.right == group->previous;
		}
		else if (group->last_period == 0)
			group->last_period = -1;
		else if (group->last_period != period + 1 && group->rhs != commonest)
		{
			group->last_period = period + 1;
			later_confirmations += period >= HISTORY_PERIODS / 2;
		}
		group->previous = sighting.right;
		spend(&history->coded->runtime, 4);
	}
	paged_array_free(sightings);
	paged_array_free(groups);
	outlook = judge_record(&record);
	outlook.confidence *= confidence_after(later_confirmations);
	outlook.lasts &= outlook.confidence >= MIN_CONFIDENCE &&
					 repeated_exceptions <= MAX_REPEATED_EXCEPTIONS * (double) outlook.broken;
	return outlook;
}

/* Returns whether it was suggested. */
static bool
consider_dependency(const History *history, const RuleFit *fit)
{
	int lhs = fit->rule.lhs[0];
	int rhs = fit->rule.rhs;
	const char *left = history_field_name(history, lhs);
	const char *right = history_field_name(history, rhs);
	Outlook outlook;

	/* Where values hardly repeat yet, exceptions have had no chance to show. */
	if (fit->removals > 0 &&
		(double) (fit->shared - fit->groups) < MIN_INEXACT_REPEATS * (double) fit->rows)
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

/* One rule is enough to notice a wrong value on the right, or in a pair that go together. */
static bool
adds_to(const RuleFit *fit, const List *chosen)
{
	ListCell *cell;

	foreach(cell, chosen)
	{
		const CodedRule *other = &((const RuleFit *) lfirst(cell))->rule;

		if (other->rhs == fit->rule.rhs ||
			(other->lhs[0] == fit->rule.rhs && other->rhs == fit->rule.lhs[0]))
			return false;
	}
	return true;
}

void
suggest_dependencies(const History *history)
{
	List *fields = choose_fields(history);
	List *chosen = NIL;
	int ntried = 0;
	RuleRanking ranking;

	if (list_length(fields) < 2)
		return;
	ranking = rank_among(history, fields);
	for (Size i = 0; i < ranking.count && list_length(chosen) < MAX_DEPENDENCIES; i++)
	{
		const RankedRule *ranked = &ranking.rules[i];
		const RuleFit *fit;

		if (ranked->standing != STANDING_RULE || ranked->score < MIN_DEPENDENCY_SCORE ||
			++ntried > MAX_RANKED_DEPENDENCIES)
			continue;
		fit = attribute_to_owner(history, &ranking, &ranked->fit);
		if (fit != NULL && adds_to(fit, chosen) && consider_dependency(history, fit))
			chosen = lappend(chosen, unconstify(RuleFit *, fit));
	}
}
