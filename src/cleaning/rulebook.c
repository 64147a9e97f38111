/*
 * rulebook.c
 *	  Counts rows under the chosen rules, and learns what each rule's exceptions look like.
 *
 * Mistakes strike rows one at a time, so they fall evenly on the groups and seldom coincide.  When
 * many rows of one group share a second value, as when an aircraft changes its airline, the rule
 * is at fault rather than the rows.
 */
#include "compat.h"

#include <math.h>

#include "cleaning/miner.h"
#include "cleaning/relevance.h"
#include "cleaning/rulebook.h"

#define RELEVANCE "relevance"

/* So many rows, for each that has the leading value, may coincide whatever chance says. */
#define NEGLIGIBLE_SHARE 0.02

/* The shares of exceptions that must be isolated, for a rule to have no trust and full trust. */
#define LEAST_SCATTER 0.5
#define FULL_SCATTER 0.9

/* "rel" may be NULL, as for rule_parse. */
RuleChoice
rule_choice_parse(Relation rel, const List *texts)
{
	RuleChoice choice = {0};
	ListCell *cell;

	foreach(cell, texts)
	{
		Rule *rule;

		if (pg_strcasecmp(lfirst(cell), RELEVANCE) == 0)
		{
			choice.relevance = true;
			continue;
		}
		rule = rule_parse(rel, lfirst(cell));
		if (rule->rhs == NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot repair rows by rule \"%s\"", rule_format(rule)),
					errdetail("It does not say what value a duplicate should have."),
					errhint("cod3_violations() lists the duplicates."));
		choice.rules = lappend(choice.rules, rule);
	}
	return choice;
}

List *
rule_choice_format(const RuleChoice *choice)
{
	List *texts = choice->relevance ? list_make1(pstrdup(RELEVANCE)) : NIL;
	ListCell *cell;

	foreach(cell, choice->rules)
		texts = lappend(texts, rule_format(lfirst(cell)));
	return texts;
}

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

typedef struct Audit
{
	RepairRule *rule;
	double dissent;
	double isolated;
} Audit;

static void
note_value(void *arg, Code value, const Vote *vote)
{
	Audit *audit = arg;
	RepairRule *rule = audit->rule;

	if (vote->leading < 2)
		return;
	rule->rows += vote->alike;
	if (value == vote->leader)
		rule->established[value] = true;
	else
	{
		rule->dissent[value] += vote->alike;
		audit->dissent += value != NULL_CODE ? vote->alike : 0;
	}
}

static void
note_isolation(void *arg, Code value, const Vote *vote)
{
	Audit *audit = arg;

	if (vote->leading >= 2 && value != vote->leader && value != NULL_CODE)
		audit->isolated += vote->alike * rule_isolation(audit->rule, value, vote);
}

static void
audit_rule(const Rulebook *book, RepairRule *rule)
{
	Audit audit = {rule};
	Runtime runtime = {.host = budget_engine_host(book->budget)};

	rule->nvalues =
		(Size) dictionary_size(coder_dictionary(book->encoder->fields[rule->rule.rhs].coder)) + 1;
	rule->dissent = runtime_zeroed(&runtime, rule->nvalues, sizeof(uint32));
	rule->established = runtime_zeroed(&runtime, rule->nvalues, sizeof(bool));
	ledger_visit(rule->ledger, note_value, &audit);
	rule->dissent_rate = audit.dissent / Max(rule->rows, 1);
	ledger_visit(rule->ledger, note_isolation, &audit);

	/* One stubborn group among a million rows does not discredit the rule for all others. */
	rule->scatter =
		ramp((audit.isolated + 1 + rule->rows / 10000) / (audit.dissent + 1 + rule->rows / 10000),
			 LEAST_SCATTER, FULL_SCATTER);
}

static bool
is_below(const char *name, const char *ancestor)
{
	return strncmp(name, ancestor, strlen(ancestor)) == 0 && name[strlen(ancestor)] == '.';
}

/* Where documents differ in shape, what reads as NULL may be something else in the path's way. */
static Latitude
latitude_of(const Encoder *encoder, int number, const Bitmapset *fixed_columns)
{
	const EncodedField *field = &encoder->fields[number];
	const ScopeColumn *column = &encoder->scope->columns[field->column];

	if (bms_is_member(column->attnum, fixed_columns))
		return LATITUDE_NONE;
	for (int other = 0; column->is_document && other < encoder->nfields; other++)
		if (is_below(encoder->fields[other].name, field->name) ||
			is_below(field->name, encoder->fields[other].name))
			return LATITUDE_REPLACE;
	return LATITUDE_FILL;
}

static List *
add_given_rule(List *rules, const CodedRule *coded)
{
	RepairRule *rule = palloc(sizeof(RepairRule));
	ListCell *cell;

	foreach(cell, rules)
	{
		const CodedRule *other = &((const RepairRule *) lfirst(cell))->rule;
		bool same = other->rhs == coded->rhs && other->nlhs == coded->nlhs;

		for (int i = 0; same && i < coded->nlhs; i++)
			same = coded_rule_reads(other, coded->lhs[i]);
		if (same)
			return rules;
	}
	*rule = (RepairRule){*coded, RULE_GIVEN, .strength = 1};
	return lappend(rules, rule);
}

/* A stated rule with a path that no row has is passed over. */
static List *
choose_rules(Sheet *sheet, const RulebookOptions *options)
{
	List *rules = NIL;
	ListCell *cell;

	if (options->choice.rules == NIL && !options->choice.relevance)
		return select_rules(sheet);
	foreach(cell, options->choice.rules)
	{
		CodedRule coded;

		if (rule_encode(sheet->encoder, lfirst(cell), &coded) == NULL)
			rules = add_given_rule(rules, &coded);
	}
	if (options->choice.relevance)
		foreach(cell, relevant_rules(sheet, &options->discovery))
			rules = add_given_rule(rules, lfirst(cell));
	return rules;
}

/* A rule at a time, so that its ledger stays in the processor's cache. */
static void
count_sheet(Sheet *sheet, const RepairRule *rule, Code *row)
{
	Code *const *codes = sheet->columns.codes;

	for (RowId number = 0; number < sheet->columns.nrows; number++)
	{
		for (int i = 0; i < rule->rule.nlhs; i++)
			row[rule->rule.lhs[i]] = codes[rule->rule.lhs[i]][number];
		row[rule->rule.rhs] = codes[rule->rule.rhs][number];
		ledger_count(rule->ledger, row, 1);
		spend(&sheet->runtime, 30);
	}
}

/* Chooses rules and counts the sheet's rows.  The rulebook does not need the sheet afterwards. */
Rulebook *
rulebook_create(Budget *budget, Sheet *sheet, const RulebookOptions *options)
{
	List *chosen = choose_rules(sheet, options);
	Rulebook *book = budget_resize(budget, NULL, sizeof(Rulebook));
	Code *row = palloc((sheet->columns.nfields + 1) * sizeof(Code));
	ListCell *cell;

	*book = (Rulebook){budget, sheet->encoder, sheet->columns.nfields};
	book->latitudes = budget_resize(budget, NULL, (book->nfields + 1) * sizeof(Latitude));
	book->rules = budget_resize(budget, NULL, (list_length(chosen) + 1) * sizeof(RepairRule));
	for (int field = 0; field < book->nfields; field++)
	{
		budget_poll(budget);
		book->latitudes[field] = latitude_of(book->encoder, field, options->fixed_columns);
		foreach(cell, chosen)
			if (((const RepairRule *) lfirst(cell))->rule.rhs == field)
				book->rules[book->nrules++] = *(const RepairRule *) lfirst(cell);
	}
	for (RepairRule *rule = book->rules; rule < book->rules + book->nrules; rule++)
	{
		rule->rule = coded_rule_copy(budget, &rule->rule);
		rule->ledger = ledger_create(budget, &rule->rule);
		count_sheet(sheet, rule, row);
		audit_rule(book, rule);
		elog(DEBUG1, "cod3 repairs by %s: strength %.2f, scatter %.2f, dissent %.4f%s",
			 coded_rule_text(book->encoder, &rule->rule), rule->strength, rule->scatter,
			 rule->dissent_rate, rule->kind == RULE_OF_REPORTS ? ", reports" : "");
	}
	return book;
}

/* Adds copies of a row, or takes away some that were added. */
void
rulebook_count(Rulebook *book, const Code *row, int64 copies)
{
	for (int i = 0; i < book->nrules; i++)
		ledger_count(book->rules[i].ledger, row, copies);
}
