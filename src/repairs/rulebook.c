/*
 * rulebook.c
 *	  Puts together the rules that were stated or discovered.
 */
#include "compat.h"

#include "repairs/relevance.h"
#include "repairs/rulebook.h"

/* Where documents differ in shape, what reads as NULL may be something else in the path's way. */
static Latitude
latitude_of(const Encoder *encoder, int number, const Bitmapset *fixed_columns)
{
	const EncodedField *field = &encoder->fields[number];
	const ScopeColumn *column = &encoder->scope->columns[field->column];

	if (bms_is_member(column->attnum, fixed_columns))
		return LATITUDE_NONE;
	for (int other = 0; column->is_document && other < encoder->nfields; other++)
		if (other != number && (field_name_is_within(encoder->fields[other].name, field->name) ||
								field_name_is_within(field->name, encoder->fields[other].name)))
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

/* Chooses rules and counts the sheet's rows.  The rulebook does not need the sheet afterwards. */
Rulebook *
rulebook_create(Budget *budget, Sheet *sheet, const RulebookOptions *options)
{
	List *chosen = choose_rules(sheet, options);
	Rulebook *book = budget_resize(budget, NULL, sizeof(Rulebook));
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
	audit_rules(book, sheet);
	return book;
}

/* Adds copies of a row, or takes away some that were added. */
void
rulebook_count(Rulebook *book, const Code *row, int64 copies)
{
	for (int i = 0; i < book->nrules; i++)
		group_counter_add(book->rules[i].counter, row, copies);
}
