/*
 * audit.c
 *	  Counts a sheet's rows under each rule, and learns what the rule's exceptions look like.
 *
 * Mistakes strike rows one at a time, so they fall evenly on the groups and seldom coincide.  Two
 * patterns put the rule at fault instead.  Many rows of one group may share a second value, as when
 * an aircraft changes its airline.  Or the exceptions, though one to a group, may be all the rows
 * of one thing, as when a customer has prices of its own.
 */
#include "compat.h"

#include <math.h>

#include "repairs/miner.h"
#include "repairs/rulebook.h"
#include "rows/engine_host.h"

/* So many rows, for each that has the leading value, may coincide whatever chance says. */
#define NEGLIGIBLE_SHARE 0.02

/* The shares of exceptions that must be isolated, for a rule to have no trust and full trust. */
#define LEAST_SCATTER 0.5
#define FULL_SCATTER 0.9

/*
 * A NULL is an omission, rather than a meaning, if most rows have a value and most NULLs share a
 * group with one.  Trust begins and is full at these shares.
 */
#define LEAST_GAPS 0.4
#define FULL_GAPS 0.7

/* A thing is exempt if so many of its rows, and such a share, dissent with different values. */
#define MIN_EXEMPT_ROWS 5
#define MIN_EXEMPT_SHARE 0.8

/* Only rules of this strength show how often the table's cells are wrong. */
#define MIN_GAUGE_STRENGTH 0.5

/* A rule may be broken so many times as often as that.  These shares more make it a habit. */
#define NOISE_FACTOR 2
#define LEAST_HABIT 0.03
#define FULL_HABIT 0.08

typedef struct Audit
{
	Rulebook *book;
	Sheet *sheet;
	Splitter splitter;
	Bitmapset *things; /* the fields that are some rule's whole left side */
	uint32 **totals;   /* by such a field and value, its rows; counted when needed */
	Code *tallies;	   /* by row, under the present rule */
	Clusters dissenters;
	Clusters by_thing;

	RepairRule *rule;
	double dissent;		  /* in rows */
	double settled_nulls; /* in groups of several rows that have no value */
	double exceptions;
	double isolated;
} Audit;

/* From 0 to 1: could so many rows have come together by chance, where so many are expected? */
static double
is_chance(double rows, double expected, const Vote *vote)
{
	double allowed = 1 + expected + 3 * sqrt(expected) + NEGLIGIBLE_SHARE * vote->leading;

	return rows <= allowed ? 1 : (allowed / rows) * (allowed / rows);
}

/* From 0 to 1: how much a value that is not its group's leader looks like an accident there. */
double
rule_isolation(const RepairRule *rule, Code value, const Vote *vote)
{
	double rows = (double) vote->rows + (value == NULL_CODE ? vote->alike : 0);
	double elsewhere = value < rule->nvalues ? (double) rule->dissent[value] - vote->alike : 0;
	double expected = Max(elsewhere, 0) * rows / Max(rule->rows - rows, rows);

	return Min(is_chance(vote->alike, expected, vote),
			   is_chance(vote->rows - vote->leading, rule->dissent_rate * vote->rows, vote));
}

bool
rule_exempts(const RepairRule *rule, const Code *row)
{
	for (int i = 0; i < rule->nexemptions; i++)
		if (row[rule->exemptions[i].field] == rule->exemptions[i].value)
			return true;
	return false;
}

static void
note_value(void *arg, Code value, const Vote *vote)
{
	Audit *audit = arg;
	RepairRule *rule = audit->rule;

	if (vote->leading == 0 && vote->alike > 1)
		audit->settled_nulls += vote->alike;
	if (vote->leading < 2)
		return;
	rule->rows += vote->alike;
	if (value == vote->leader)
		rule->led[value] += vote->alike;
	else
	{
		rule->dissent[value] += vote->alike;
		audit->dissent += value != NULL_CODE ? vote->alike : 0;
	}
}

/* A large block is one exception, though a weightier one. */
static void
note_isolation(void *arg, Code value, const Vote *vote)
{
	Audit *audit = arg;
	double weight;

	if (vote->leading < 2 || value == vote->leader || value == NULL_CODE)
		return;
	weight = 1 + log(vote->alike);
	audit->exceptions += weight;
	audit->isolated += weight * rule_isolation(audit->rule, value, vote);
}

static Size
count_codes(const Audit *audit, int field)
{
	return (Size) encoder_count_values(audit->book->encoder, field) + 1;
}

/* Fills the rule's counter, and returns the share of rows that have a value on the right. */
static double
count_rows(Audit *audit)
{
	const Columns *columns = &audit->sheet->columns;
	RepairRule *rule = audit->rule;
	Code row[MAX_FIELDS];
	RowId filled = 0;

	for (RowId number = 0; number < columns->nrows; number++)
	{
		for (int i = 0; i < rule->rule.nlhs; i++)
			row[rule->rule.lhs[i]] = columns->codes[rule->rule.lhs[i]][number];
		row[rule->rule.rhs] = columns->codes[rule->rule.rhs][number];
		filled += row[rule->rule.rhs] != NULL_CODE;
		audit->tallies[number] = group_counter_add(rule->counter, row, 1);
		spend(&audit->sheet->runtime, 40);
	}
	return (double) filled / Max(columns->nrows, 1);
}

/* Marks the suspects, and makes one cluster of the rows that go against a leader. */
static void
find_dissenters(Audit *audit)
{
	const Code *values = audit->sheet->columns.codes[audit->rule->rule.rhs];
	Clusters *dissenters = &audit->dissenters;

	dissenters->nrows = 0;
	for (RowId row = 0; row < audit->sheet->columns.nrows; row++)
	{
		Vote vote;

		spend(&audit->sheet->runtime, 8);
		if (audit->tallies[row] == NULL_CODE)
			continue;
		vote = group_counter_tally_vote(audit->rule->counter, audit->tallies[row]);
		if (vote.leading == 0 || (values[row] == vote.leader && vote_is_decided(&vote)))
			continue;
		audit->book->suspects[row] = true;
		if (vote_is_decided(&vote))
			dissenters->rows[dissenters->nrows++] = row;
	}
	dissenters->ends[0] = dissenters->nrows;
}

static uint32
rows_of_thing(Audit *audit, int field, Code value)
{
	const Columns *columns = &audit->sheet->columns;

	if (audit->totals[field] == NULL)
	{
		audit->totals[field] =
			runtime_zeroed(&audit->sheet->runtime, count_codes(audit, field), sizeof(uint32));
		for (RowId row = 0; row < columns->nrows; row++)
		{
			audit->totals[field][columns->codes[field][row]]++;
			spend(&audit->sheet->runtime, 2);
		}
	}
	return audit->totals[field][value];
}

static void
find_exemptions(Audit *audit, int field)
{
	RepairRule *rule = audit->rule;
	const Clusters *things = &audit->by_thing;

	clusters_split(&audit->splitter, &audit->dissenters, ALL_ROWS, field, &audit->by_thing);
	for (Size i = 0, start = 0; i < things->count && rule->nexemptions < MAX_EXEMPTIONS;
		 start = things->ends[i++])
	{
		Code value = audit->sheet->columns.codes[field][things->rows[start]];
		Size size = things->ends[i] - start;
		Size ndistinct;

		if (size < MIN_EXEMPT_ROWS ||
			(double) size < MIN_EXEMPT_SHARE * rows_of_thing(audit, field, value))
			continue;
		ndistinct = splitter_tally(&audit->splitter, things->rows + start, size, rule->rule.rhs);
		splitter_take_most(&audit->splitter, ndistinct);
		if (ndistinct >= MIN_EXEMPT_ROWS)
			rule->exemptions[rule->nexemptions++] = (Exemption){field, value};
	}
}

static void
audit_rule(Audit *audit, RepairRule *rule)
{
	Budget *budget = audit->book->budget;
	Runtime runtime = {.host = budget_engine_host(budget)};
	double filled;
	double slack;

	audit->rule = rule;
	audit->dissent = audit->settled_nulls = audit->exceptions = audit->isolated = 0;
	rule->rule = coded_rule_copy(budget, &rule->rule);
	rule->counter = group_counter_create(budget, &rule->rule, NULLS_IGNORE);
	rule->nvalues = count_codes(audit, rule->rule.rhs);
	rule->dissent = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	rule->led = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	filled = count_rows(audit);

	group_counter_visit(rule->counter, note_value, audit);
	rule->dissent_rate = audit->dissent / Max(rule->rows, 1);
	group_counter_visit(rule->counter, note_isolation, audit);

	rule->gaps = ramp(Min(filled, (rule->dissent[NULL_CODE] + 1) /
									  (rule->dissent[NULL_CODE] + 1 + audit->settled_nulls)),
					  LEAST_GAPS, FULL_GAPS);

	/* One stubborn group among thousands does not discredit the rule for all others. */
	slack =
		1 + group_counter_ngroups(rule->counter) / 100.0 * (1 - ramp(rule->dissent_rate, 0, 0.01));
	rule->scatter =
		ramp((audit->isolated + slack) / (audit->exceptions + slack), LEAST_SCATTER, FULL_SCATTER);

	find_dissenters(audit);
	for (int field = -1;
		 rule->kind == RULE_DISCOVERED && (field = bms_next_member(audit->things, field)) >= 0;)
		if (field != rule->rule.rhs && !coded_rule_reads(&rule->rule, field))
			find_exemptions(audit, field);
}

static int
compare_dissent(const ListCell *a, const ListCell *b)
{
	double left = ((const RepairRule *) lfirst(a))->dissent_rate;
	double right = ((const RepairRule *) lfirst(b))->dissent_rate;

	return (left > right) - (left < right);
}

/*
 * Most users keep to one browser, and their other visits are scattered just as mistakes are.  But
 * mistakes that common would also break the table's other rules, or those that read the field.
 */
static void
find_habits(Rulebook *book)
{
	double *noise = palloc0((book->nfields + 1) * sizeof(double));
	List *gauges = NIL;
	double usual;

	for (RepairRule *rule = book->rules; rule < book->rules + book->nrules; rule++)
	{
		if (rule->strength < MIN_GAUGE_STRENGTH)
			continue;
		gauges = lappend(gauges, rule);
		for (int i = 0; i < rule->rule.nlhs; i++)
			noise[rule->rule.lhs[i]] = Max(noise[rule->rule.lhs[i]], rule->dissent_rate);
	}
	if (gauges == NIL)
		return;
	list_sort(gauges, compare_dissent);
	usual = ((const RepairRule *) list_nth(gauges, (list_length(gauges) - 1) / 2))->dissent_rate;
	for (RepairRule *rule = book->rules; rule < book->rules + book->nrules; rule++)
		if (rule->kind == RULE_DISCOVERED)
			rule->habit =
				ramp(rule->dissent_rate - NOISE_FACTOR * Max(usual, noise[rule->rule.rhs]),
					 LEAST_HABIT, FULL_HABIT);
}

/* Gives each rule its counter and its figures.  Only those go in the rulebook's budget. */
void
audit_rules(Rulebook *book, Sheet *sheet)
{
	Runtime *runtime = &sheet->runtime;
	RowId nrows = sheet->columns.nrows;
	Audit audit = {book, sheet, .totals = palloc0((book->nfields + 1) * sizeof(uint32 *))};

	book->suspects = runtime_zeroed(runtime, nrows, sizeof(bool));
	audit.tallies = runtime_resize(runtime, NULL, nrows, sizeof(Code));
	splitter_init(&audit.splitter, runtime, &sheet->columns, true);
	clusters_of_all(&audit.splitter, &audit.dissenters);
	for (int i = 0; i < book->nrules; i++)
		if (book->rules[i].rule.nlhs == 1)
			audit.things = bms_add_member(audit.things, book->rules[i].rule.lhs[0]);

	for (RepairRule *rule = book->rules; rule < book->rules + book->nrules; rule++)
		audit_rule(&audit, rule);
	find_habits(book);
	for (RepairRule *rule = book->rules; rule < book->rules + book->nrules; rule++)
	{
		ereport(DEBUG1,
				errmsg_internal(
					"cod3 repairs by \"%s\"%s: strength %.2f, scatter %.2f, habit %.2f, %d exempt",
					coded_rule_text(book->encoder, &rule->rule),
					rule->kind == RULE_OF_REPORTS ? " among reports" : "", rule->strength,
					rule->scatter, rule->habit, rule->nexemptions));
	}
	clusters_free(&audit.splitter, &audit.dissenters);
	clusters_free(&audit.splitter, &audit.by_thing);
	splitter_free(&audit.splitter);
	pfree(audit.tallies);
}
