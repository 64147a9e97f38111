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
#include "rows/engine_host.h"

typedef struct ExceptionSurvey
{
	Budget *budget; /* for what the rules keep */
	CodedTable *table;
	FieldSurvey *fields;
	Splitter splitter;
	RowId *odd_rows;

	/* By row. */
	bool *in_conflict; /* under any rule */
	bool *in_doubt;	   /* is it outvoted under any trusted rule? */
	bool *is_outvoted; /* the same, for the field in hand */
	Code *tallies;	   /* under the rule in hand */

	/* The rule in hand. */
	RepairRule *rule;
	double outvoted;   /* the rows that have a value other than their leader */
	double exceptions; /* the outvoted tallies, weighted */
	double isolated;   /* the part of those that looks like accidents */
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
	double elsewhere = value < rule->nvalues ? (double) rule->outvoted[value] - vote->alike : 0;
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
		rule->in_majority[value] += vote->alike;
	else
	{
		rule->outvoted[value] += vote->alike;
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
	weight = 1 + log(vote->alike);
	survey->exceptions += weight;
	survey->isolated += weight * rule_isolation(survey->rule, value, vote);
}

static Size
count_codes(const ExceptionSurvey *survey, int field)
{
	return (Size) encoder_count_values(survey->table->encoder, field) + 1;
}

static void
count_rows(ExceptionSurvey *survey)
{
	const Columns *columns = &survey->table->columns;
	RepairRule *rule = survey->rule;
	Code row[MAX_FIELDS];

	for (RowId number = 0; number < columns->nrows; number++)
	{
		for (int i = 0; i < rule->rule.nlhs; i++)
			row[rule->rule.lhs[i]] = columns->codes[rule->rule.lhs[i]][number];
		row[rule->rule.rhs] = columns->codes[rule->rule.rhs][number];
		survey->tallies[number] = group_counter_add(rule->counter, row, 1);
		spend(&survey->table->runtime, 40);
	}
}

/* Marks the rows that are in conflict, and those that a trusted rule outvotes. */
static void
find_outvoted_rows(ExceptionSurvey *survey)
{
	const RepairRule *rule = survey->rule;
	const Code *values = survey->table->columns.codes[rule->rule.rhs];
	bool trusted = rule->strength * rule->scatter >= MIN_TRUST_TO_DOUBT;

	for (RowId row = 0; row < survey->table->columns.nrows; row++)
	{
		Vote vote;

		spend(&survey->table->runtime, 8);
		if (survey->tallies[row] == NULL_CODE)
			continue;
		vote = group_counter_tally_vote(rule->counter, survey->tallies[row]);
		if (vote.leading == 0 || (values[row] == vote.leader && vote_is_decided(&vote)))
			continue;
		survey->in_conflict[row] = true;
		survey->is_outvoted[row] |= trusted && vote_is_decided(&vote);
	}
}

/* Looks for what explains the field's exceptions and its NULLs, once all its rules are counted. */
static void
explain_field(ExceptionSurvey *survey, int field)
{
	const Columns *columns = &survey->table->columns;
	const Code *values = columns->codes[field];
	RowId *rows = survey->odd_rows;
	Size nrows = 0;
	bool may_fill = share_with_value(survey->fields, field, NULL_CODE) < MAX_OMITTED_SHARE;

	for (RowId row = 0; row < columns->nrows; row++)
	{
		if (survey->is_outvoted[row] && values[row] != NULL_CODE)
			rows[nrows++] = row;
		survey->in_doubt[row] |= survey->is_outvoted[row] && (may_fill || values[row] != NULL_CODE);
		survey->is_outvoted[row] = false;
		spend(&survey->table->runtime, 2);
	}
	explain_oddities(survey->fields, &survey->splitter, field, ODD_VALUE, rows, nrows);

	nrows = 0;
	for (RowId row = 0; may_fill && row < columns->nrows; row++)
	{
		if (values[row] == NULL_CODE)
			rows[nrows++] = row;
		spend(&survey->table->runtime, 1);
	}
	explain_oddities(survey->fields, &survey->splitter, field, ODD_NULL, rows, nrows);
}

static void
survey_rule(ExceptionSurvey *survey, RepairRule *rule)
{
	Budget *budget = survey->budget;
	Runtime runtime = {.host = budget_engine_host(budget)};
	double credit;

	survey->rule = rule;
	survey->outvoted = survey->exceptions = survey->isolated = 0;
	rule->rule = coded_rule_copy(budget, &rule->rule);
	rule->counter = group_counter_create(budget, &rule->rule, NULLS_IGNORE);
	rule->nvalues = count_codes(survey, rule->rule.rhs);
	rule->outvoted = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	rule->in_majority = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	count_rows(survey);

	group_counter_visit(rule->counter, note_value, survey);
	rule->exception_rate = survey->outvoted / Max(rule->rows, 1);
	group_counter_visit(rule->counter, note_isolation, survey);

	/* See GROUPS_PER_CREDIT. */
	credit = 1 + group_counter_ngroups(rule->counter) / GROUPS_PER_CREDIT *
					 (1 - ramp(rule->exception_rate, 0, NO_CREDIT_RATE));
	rule->scatter = ramp((survey->isolated + credit) / (survey->exceptions + credit), LEAST_SCATTER,
						 FULL_SCATTER);

	find_outvoted_rows(survey);
}

/*
 * Gives each rule its counter and its figures, which are all that goes in the budget.  The rules
 * must be in the order of their right sides.  Stated ones need no explanations.
 */
Conflicts
measure_exceptions(Budget *budget, CodedTable *table, FieldSurvey *fields, RepairRule *rules,
				   int nrules)
{
	Runtime *runtime = &table->runtime;
	RowId nrows = table->columns.nrows;
	ExceptionSurvey survey = {budget, table, fields};
	RepairRule *end = rules + nrules;
	Conflicts conflicts = {0};

	conflicts.in_conflict = survey.in_conflict = runtime_zeroed(runtime, nrows, sizeof(bool));
	survey.in_doubt = runtime_zeroed(runtime, nrows, sizeof(bool));
	survey.is_outvoted = runtime_zeroed(runtime, nrows, sizeof(bool));
	survey.tallies = runtime_resize(runtime, NULL, nrows, sizeof(Code));
	survey.odd_rows = runtime_resize(runtime, NULL, nrows, sizeof(RowId));
	splitter_init(&survey.splitter, runtime, &table->columns, false);
	for (RepairRule *rule = rules; rule < end; rule++)
	{
		survey_rule(&survey, rule);
		if (rule->origin != RULE_GIVEN && (rule + 1 == end || rule[1].rule.rhs != rule->rule.rhs))
			explain_field(&survey, rule->rule.rhs);
		ereport(DEBUG1, errmsg_internal("cod3 repairs by \"%s\"%s: strength %.2f, scatter %.2f",
										coded_rule_text(table->encoder, &rule->rule),
										rule->origin == RULE_OF_REPORTS ? " among reports" : "",
										rule->strength, rule->scatter));
	}

	conflicts.doubted_rows = survey.odd_rows;
	for (RowId row = 0; row < nrows; row++)
	{
		if (survey.in_doubt[row])
			conflicts.doubted_rows[conflicts.ndoubted++] = row;
		spend(runtime, 1);
	}
	splitter_free(&survey.splitter);
	pfree(survey.in_doubt);
	pfree(survey.is_outvoted);
	pfree(survey.tallies);
	return conflicts;
}
