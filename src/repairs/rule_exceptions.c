/*
 * rule_exceptions.c
 *	  Counts a table's rows under each rule, and learns what the rule's exceptions look like.
 *
 * Mistakes strike rows one at a time, so they fall evenly on the groups and seldom coincide.  If
 * many rows of one group share a second value, as when an aircraft changes its airline, it is the
 * rule which is wrong, and this lowers its "scatter".  The rows that trusted rules outvote go to
 * field_survey.c, which looks for what else they have in common.
 */
#include "compat.h"

#include <math.h>

#include "repairs/repair_weights.h"
#include "repairs/rule_exceptions.h"
#include "support/progress.h"

/* Weights are added as whole numbers of these, so that the order of the tallies does not matter. */
#define WEIGHT_UNIT 0x1p-26

typedef struct ExceptionSurvey
{
	Budget *budget; /* for what the rules keep */
	CodedTable *table;
	FieldSurvey *fields;

	/* Flags by row. */
	PagedArray *in_conflict; /* under any rule */
	PagedArray *in_doubt;	 /* is it outvoted under any trusted rule? */
	PagedArray *is_outvoted; /* the same, for the field in hand */

	/* The rule in hand. */
	RepairRule *rule;
	double outvoted;  /* the rows that have a value other than their leader */
	int64 exceptions; /* the outvoted tallies, weighted, in WEIGHT_UNITS */
	int64 isolated;	  /* the part of those that looks like accidents */
} ExceptionSurvey;

/*
 * Returns from 0 to 1 how well chance explains that so many rows agree, where so many would be
 * expected to.
 */
static double
is_chance(double rows, double expected, const Vote *vote)
{
	double allowed =
		1 + expected + CHANCE_DEVIATIONS * sqrt(expected) + NEGLIGIBLE_SHARE * vote->leading;

	return rows <= allowed ? 1 : (allowed / rows) * (allowed / rows);
}

/*
 * Returns from 0 to 1 how much a value that is not its group's leader looks like an accident there.
 * Neither it nor the group's exceptions together may be much more common than elsewhere.
 */
double
rule_isolation(const RepairRule *rule, Code value, const Vote *vote)
{
	double rows = (double) vote->rows + (value == NULL_CODE ? vote->alike : 0);
	double elsewhere =
		value < rule->nvalues ? (double) paged_word(rule->outvoted, value) - vote->alike : 0;
	double expected = Max(elsewhere, 0) * rows / Max(rule->rows - rows, rows);

	return Min(is_chance(vote->alike, expected, vote),
			   is_chance(vote->rows - vote->leading, rule->exception_rate * vote->rows, vote));
}

/* Adds one tally to the rule's counts of rows that are in the majority or outvoted. */
static void
note_value(void *arg, Code value, const Vote *vote)
{
	ExceptionSurvey *survey = arg;
	RepairRule *rule = survey->rule;

	if (vote->leading < 2)
		return;
	rule->rows += vote->alike;
	if (value == vote->leader)
		paged_add(rule->in_majority, value, vote->alike);
	else
	{
		paged_add(rule->outvoted, value, vote->alike);
		survey->outvoted += value != NULL_CODE ? vote->alike : 0;
	}
}

/* Many rows that share a value count as one exception, though as a somewhat heavier one. */
static void
note_isolation(void *arg, Code value, const Vote *vote)
{
	ExceptionSurvey *survey = arg;
	double weight;

	if (vote->leading < 2 || value == vote->leader || value == NULL_CODE)
		return;
	weight = (1 + log(vote->alike)) / WEIGHT_UNIT;
	survey->exceptions += llround(weight);
	survey->isolated += llround(weight * rule_isolation(survey->rule, value, vote));
}

/*
 * Marks the rows that are in conflict, and those that a trusted rule outvotes.  It frees the list.
 */
static void
mark_conflicts(ExceptionSurvey *survey, PagedArray *conflicts)
{
	bool trusted = survey->rule->strength * survey->rule->scatter >= MIN_TRUST_TO_DOUBT;

	conflicts = paged_sort_roughly(conflicts, 0, 2 * sizeof(bool));
	for (Size i = 0; i < conflicts->count; i++)
	{
		WordPair conflict = paged_pair(conflicts, i);

		paged_set_flag(survey->in_conflict, conflict.key, true);
		if (trusted && conflict.value != 0)
			paged_set_flag(survey->is_outvoted, conflict.key, true);
		spend(&survey->table->runtime, 4);
	}
	paged_array_free(conflicts);
}

/* Looks for what explains the field's exceptions and its NULLs, once all its rules are counted. */
static void
explain_field(ExceptionSurvey *survey, int field)
{
	CodedTable *table = survey->table;
	PagedArray *outvoted = paged_array_create(table->pager, sizeof(RowId), 0);
	PagedArray *nulls = paged_array_create(table->pager, sizeof(RowId), 0);
	bool may_fill = share_with_value(survey->fields, field, NULL_CODE) < MAX_OMITTED_SHARE;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		bool is_null = coded_table_code(table, field, row) == NULL_CODE;

		spend(&table->runtime, 3);
		if (is_null && may_fill)
			paged_append_word(nulls, row);
		if (!paged_flag(survey->is_outvoted, row))
			continue;
		if (!is_null)
			paged_append_word(outvoted, row);
		if (!is_null || may_fill)
			paged_set_flag(survey->in_doubt, row, true);
		paged_set_flag(survey->is_outvoted, row, false);
	}
	explain_oddities(survey->fields, table, field, ODD_VALUE, outvoted);
	explain_oddities(survey->fields, table, field, ODD_NULL, nulls);
	paged_array_free(outvoted);
	paged_array_free(nulls);
}

static void
survey_rule(ExceptionSurvey *survey, RepairRule *rule)
{
	CodedTable *table = survey->table;
	Pager *pager = pager_lasting(table->pager, survey->budget);
	PagedArray *conflicts = paged_array_create(table->pager, sizeof(WordPair), 0);
	double credit;

	survey->rule = rule;
	survey->outvoted = 0;
	survey->exceptions = survey->isolated = 0;
	rule->rule = coded_rule_copy(survey->budget, &rule->rule);
	rule->votes = rule_votes_count(survey->budget, table, &rule->rule, conflicts);
	rule->nvalues = (Size) encoder_count_values(table->encoder, rule->rule.rhs) + 1;
	rule->outvoted = paged_array_create(pager, sizeof(uint32), rule->nvalues);
	rule->in_majority = paged_array_create(pager, sizeof(uint32), rule->nvalues);

	rule_votes_visit(&rule->votes, note_value, survey);
	rule->exception_rate = survey->outvoted / Max(rule->rows, 1);
	rule_votes_visit(&rule->votes, note_isolation, survey);

	/* See GROUPS_PER_CREDIT. */
	credit = 1 + rule_votes_ngroups(&rule->votes) / GROUPS_PER_CREDIT *
					 (1 - ramp(rule->exception_rate, 0, NO_CREDIT_RATE));
	rule->scatter = ramp(((double) survey->isolated * WEIGHT_UNIT + credit) /
							 ((double) survey->exceptions * WEIGHT_UNIT + credit),
						 LEAST_SCATTER, FULL_SCATTER);

	mark_conflicts(survey, conflicts);
}

/*
 * Gives each rule its votes and its figures, which are all that goes in the budget.  The rules must
 * be in the order of their right sides, and must not move.  Stated ones need no explanations.
 */
Conflicts
measure_exceptions(Budget *budget, CodedTable *table, FieldSurvey *fields, RepairRule *rules,
				   int nrules)
{
	RowId nrows = table->columns.nrows;
	ExceptionSurvey survey = {budget,
							  table,
							  fields,
							  paged_array_create(table->pager, sizeof(bool), nrows),
							  paged_array_create(table->pager, sizeof(bool), nrows),
							  paged_array_create(table->pager, sizeof(bool), nrows)};
	Conflicts conflicts = {survey.in_conflict, paged_array_create(table->pager, sizeof(RowId), 0)};
	RepairRule *end = rules + nrules;

	progress_phase("counting votes", nrules);
	for (RepairRule *rule = rules; rule < end; rule++)
	{
		survey_rule(&survey, rule);
		if (rule->origin != RULE_GIVEN && (rule + 1 == end || rule[1].rule.rhs != rule->rule.rhs))
			explain_field(&survey, rule->rule.rhs);
		ereport(DEBUG1, errmsg_internal("cod3 repairs by \"%s\"%s: strength %.2f, scatter %.2f",
										coded_rule_text(table->encoder, &rule->rule),
										rule->origin == RULE_OF_REPORTS ? " among reports" : "",
										rule->strength, rule->scatter));
		progress_advance(1);
	}

	for (RowId row = 0; row < nrows; row++)
	{
		if (paged_flag(survey.in_doubt, row))
			paged_append_word(conflicts.doubted_rows, row);
		spend(&table->runtime, 1);
	}
	paged_array_free(survey.in_doubt);
	paged_array_free(survey.is_outvoted);
	return conflicts;
}
