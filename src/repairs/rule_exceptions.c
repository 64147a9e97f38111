/*
 * rule_exceptions.c
 *	  Counts a table's rows under each rule, and learns what the rule's exceptions look like.
 *
 * Mistakes strike rows one at a time, so they fall evenly on the groups and seldom coincide.  Three
 * other patterns show that it is the rule which is wrong:
 *
 * - Many rows of one group share a second value, as when an aircraft changes its airline.  This
 *   lowers the rule's "scatter".
 * - The exceptions, though one to a group, are all the rows of one entity, as when a customer has
 *   prices of its own.  The entity gets an exemption.
 * - The rule is broken far more often than the table's others.  This raises its "tendency".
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
	bool *in_conflict; /* by row */
	Splitter splitter;
	Bitmapset *entities; /* the fields that are some rule's whole left side */
	uint32 **totals;	 /* by such a field and value, its rows; counted when needed */
	Code *tallies;		 /* by row, under the present rule */
	Clusters outvoted_rows;
	Clusters by_entity;

	/* The rule in hand. */
	RepairRule *rule;
	double outvoted;		/* the rows that have a value other than their leader */
	double unanimous_nulls; /* the rows of groups that have several, all of them NULL */
	double exceptions;		/* the outvoted tallies, weighted */
	double isolated;		/* the part of those that looks like accidents */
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

bool
rule_exempts(const RepairRule *rule, const Code *row)
{
	for (int i = 0; i < rule->nexemptions; i++)
		if (row[rule->exemptions[i].field] == rule->exemptions[i].value)
			return true;
	return false;
}

/* Adds one tally to the rule's counts of rows that are in the majority or outvoted. */
static void
note_value(void *arg, Code value, const Vote *vote)
{
	ExceptionSurvey *survey = arg;
	RepairRule *rule = survey->rule;

	if (vote->leading == 0 && vote->alike > 1)
		survey->unanimous_nulls += vote->alike;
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

/* Fills the rule's counter, and returns the share of rows that have a value on the right. */
static double
count_rows(ExceptionSurvey *survey)
{
	const Columns *columns = &survey->table->columns;
	RepairRule *rule = survey->rule;
	Code row[MAX_FIELDS];
	RowId filled = 0;

	for (RowId number = 0; number < columns->nrows; number++)
	{
		for (int i = 0; i < rule->rule.nlhs; i++)
			row[rule->rule.lhs[i]] = columns->codes[rule->rule.lhs[i]][number];
		row[rule->rule.rhs] = columns->codes[rule->rule.rhs][number];
		filled += row[rule->rule.rhs] != NULL_CODE;
		survey->tallies[number] = group_counter_add(rule->counter, row, 1);
		spend(&survey->table->runtime, 40);
	}
	return (double) filled / Max(columns->nrows, 1);
}

/* Marks the rows that are in conflict, and makes one cluster of those that are outvoted. */
static void
find_outvoted_rows(ExceptionSurvey *survey)
{
	const Code *values = survey->table->columns.codes[survey->rule->rule.rhs];
	Clusters *outvoted_rows = &survey->outvoted_rows;

	outvoted_rows->nrows = 0;
	for (RowId row = 0; row < survey->table->columns.nrows; row++)
	{
		Vote vote;

		spend(&survey->table->runtime, 8);
		if (survey->tallies[row] == NULL_CODE)
			continue;
		vote = group_counter_tally_vote(survey->rule->counter, survey->tallies[row]);
		if (vote.leading == 0 || (values[row] == vote.leader && vote_is_decided(&vote)))
			continue;
		survey->in_conflict[row] = true;
		if (vote_is_decided(&vote))
			outvoted_rows->rows[outvoted_rows->nrows++] = row;
	}
	outvoted_rows->ends[0] = outvoted_rows->nrows;
}

static uint32
rows_of_entity(ExceptionSurvey *survey, int field, Code value)
{
	const Columns *columns = &survey->table->columns;

	if (survey->totals[field] == NULL)
	{
		survey->totals[field] =
			runtime_zeroed(&survey->table->runtime, count_codes(survey, field), sizeof(uint32));
		for (RowId row = 0; row < columns->nrows; row++)
		{
			survey->totals[field][columns->codes[field][row]]++;
			spend(&survey->table->runtime, 2);
		}
	}
	return survey->totals[field][value];
}

/* Exempts the values of a field whose rows are nearly all outvoted, with various values. */
static void
find_exemptions(ExceptionSurvey *survey, int field)
{
	RepairRule *rule = survey->rule;
	const Clusters *entities = &survey->by_entity;

	clusters_split(&survey->splitter, &survey->outvoted_rows, ALL_ROWS, field, &survey->by_entity);
	for (Size i = 0, start = 0; i < entities->count && rule->nexemptions < MAX_EXEMPTIONS;
		 start = entities->ends[i++])
	{
		Code value = survey->table->columns.codes[field][entities->rows[start]];
		Size size = entities->ends[i] - start;
		Size ndistinct;

		if (size < MIN_EXEMPT_ROWS ||
			(double) size < MIN_EXEMPT_SHARE * rows_of_entity(survey, field, value))
			continue;
		ndistinct = splitter_tally(&survey->splitter, entities->rows + start, size, rule->rule.rhs);
		splitter_take_most(&survey->splitter, ndistinct);
		if (ndistinct >= MIN_EXEMPT_ROWS)
			rule->exemptions[rule->nexemptions++] = (Exemption){field, value};
	}
}

static void
survey_rule(ExceptionSurvey *survey, RepairRule *rule)
{
	Budget *budget = survey->budget;
	Runtime runtime = {.host = budget_engine_host(budget)};
	double filled;
	double credit;

	survey->rule = rule;
	survey->outvoted = survey->unanimous_nulls = survey->exceptions = survey->isolated = 0;
	rule->rule = coded_rule_copy(budget, &rule->rule);
	rule->counter = group_counter_create(budget, &rule->rule, NULLS_IGNORE);
	rule->nvalues = count_codes(survey, rule->rule.rhs);
	rule->outvoted = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	rule->in_majority = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	filled = count_rows(survey);

	group_counter_visit(rule->counter, note_value, survey);
	rule->exception_rate = survey->outvoted / Max(rule->rows, 1);
	group_counter_visit(rule->counter, note_isolation, survey);

	rule->omission =
		ramp(Min(filled, (rule->outvoted[NULL_CODE] + 1) /
							 (rule->outvoted[NULL_CODE] + 1 + survey->unanimous_nulls)),
			 LEAST_OMISSION, FULL_OMISSION);

	/* See GROUPS_PER_CREDIT. */
	credit = 1 + group_counter_ngroups(rule->counter) / GROUPS_PER_CREDIT *
					 (1 - ramp(rule->exception_rate, 0, NO_CREDIT_RATE));
	rule->scatter = ramp((survey->isolated + credit) / (survey->exceptions + credit), LEAST_SCATTER,
						 FULL_SCATTER);

	find_outvoted_rows(survey);
	for (int field = -1; rule->origin == RULE_DISCOVERED &&
						 (field = bms_next_member(survey->entities, field)) >= 0;)
		if (field != rule->rule.rhs && !coded_rule_reads(&rule->rule, field))
			find_exemptions(survey, field);
}

static int
compare_exception_rates(const ListCell *a, const ListCell *b)
{
	double left = ((const RepairRule *) lfirst(a))->exception_rate;
	double right = ((const RepairRule *) lfirst(b))->exception_rate;

	return (left > right) - (left < right);
}

/*
 * Most users keep to one browser, and their other visits are scattered just as mistakes are.  But
 * mistakes that common would also break the table's other rules, or those that read the field.  So
 * a rule that is broken far more often than those describes only a tendency.
 */
static void
find_tendencies(RepairRule *rules, int nrules, int nfields)
{
	double *noise = palloc0((nfields + 1) * sizeof(double));
	List *strong_rules = NIL;
	double usual;

	for (RepairRule *rule = rules; rule < rules + nrules; rule++)
	{
		if (rule->strength < MIN_STRENGTH_FOR_NOISE)
			continue;
		strong_rules = lappend(strong_rules, rule);
		for (int i = 0; i < rule->rule.nlhs; i++)
			noise[rule->rule.lhs[i]] = Max(noise[rule->rule.lhs[i]], rule->exception_rate);
	}
	if (strong_rules == NIL)
		return;
	list_sort(strong_rules, compare_exception_rates);
	usual = ((const RepairRule *) list_nth(strong_rules, (list_length(strong_rules) - 1) / 2))
				->exception_rate;
	for (RepairRule *rule = rules; rule < rules + nrules; rule++)
		if (rule->origin == RULE_DISCOVERED)
			rule->tendency =
				ramp(rule->exception_rate - NOISE_FACTOR * Max(usual, noise[rule->rule.rhs]),
					 LEAST_TENDENCY, FULL_TENDENCY);
}

/*
 * Gives each rule its counter and its figures, which are all that goes in the budget.  Returns for
 * each row whether it breaks any rule, in the table's memory.
 */
bool *
measure_exceptions(Budget *budget, CodedTable *table, RepairRule *rules, int nrules)
{
	Runtime *runtime = &table->runtime;
	RowId nrows = table->columns.nrows;
	int nfields = table->columns.nfields;
	ExceptionSurvey survey = {budget, table, .totals = palloc0((nfields + 1) * sizeof(uint32 *))};

	survey.in_conflict = runtime_zeroed(runtime, nrows, sizeof(bool));
	survey.tallies = runtime_resize(runtime, NULL, nrows, sizeof(Code));
	splitter_init(&survey.splitter, runtime, &table->columns, true);
	clusters_of_all(&survey.splitter, &survey.outvoted_rows);
	for (int i = 0; i < nrules; i++)
		if (rules[i].rule.nlhs == 1)
			survey.entities = bms_add_member(survey.entities, rules[i].rule.lhs[0]);

	for (RepairRule *rule = rules; rule < rules + nrules; rule++)
		survey_rule(&survey, rule);
	find_tendencies(rules, nrules, nfields);
	for (RepairRule *rule = rules; rule < rules + nrules; rule++)
	{
		ereport(
			DEBUG1,
			errmsg_internal(
				"cod3 repairs by \"%s\"%s: strength %.2f, scatter %.2f, tendency %.2f, %d exempt",
				coded_rule_text(table->encoder, &rule->rule),
				rule->origin == RULE_OF_REPORTS ? " among reports" : "", rule->strength,
				rule->scatter, rule->tendency, rule->nexemptions));
	}
	clusters_free(&survey.splitter, &survey.outvoted_rows);
	clusters_free(&survey.splitter, &survey.by_entity);
	splitter_free(&survey.splitter);
	pfree(survey.tallies);
	return survey.in_conflict;
}
