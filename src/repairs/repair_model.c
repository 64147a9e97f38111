/*
 * repair_model.c
 *	  Puts together the rules that rows are repaired by.
 *
 * Repairing has four steps, of which a RepairModel holds the results of the first two:
 *
 * 1. Rules are stated by the user, picked by relevance (relevance.c) or discovered
 *    (rule_selection.c).
 * 2. The rows are counted under each rule, and the pattern of its exceptions tells how far it can
 *    be trusted (rule_exceptions.c).  What explains them is noted too (field_survey.c).
 * 3. For each row that breaks a rule, the votes of its groups are weighed (suggester.c).
 * 4. The suggestions are written as text and SQL (row_locator.c), or applied (cleaned_rows.c).
 *
 * A call takes these steps once (repair_scan.c).  A monitor keeps the counts current, takes the
 * last two steps for each row that arrives, and repeats the first two from time to time.
 */
#include "compat.h"

#include "repairs/relevance.h"
#include "repairs/repair_model.h"
#include "repairs/rule_selection.h"

/*
 * If one field lies within another, documents differ in shape there.  What reads as NULL may then
 * be a value of the other shape, which filling it in would overwrite.
 */
static AllowedChange
allowed_change(const Encoder *encoder, int number, const Bitmapset *fixed_columns)
{
	const PathNode *path = encoder_field(encoder, number)->path;
	const ScopeColumn *column = path->column;

	if (bms_is_member(column->attnum, fixed_columns))
		return ALLOW_NOTHING;
	for (int other = 0; column->is_document && other < encoder_width(encoder); other++)
		if (other != number && (path_contains(path, encoder_field(encoder, other)->path) ||
								path_contains(encoder_field(encoder, other)->path, path)))
			return ALLOW_REPLACE;
	return ALLOW_FILL;
}

/* Adds a rule that is fully trusted, unless the list has it already. */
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
choose_rules(CodedTable *table, const RepairModelOptions *options)
{
	List *rules = NIL;
	ListCell *cell;

	if (options->choice.rules == NIL && !options->choice.relevance)
		return select_rules(table);
	foreach(cell, options->choice.rules)
	{
		CodedRule coded;

		if (rule_encode(table->encoder, lfirst(cell), &coded) == NULL)
			rules = add_given_rule(rules, &coded);
	}
	if (options->choice.relevance)
		foreach(cell, relevant_rules(table, &options->discovery))
			rules = add_given_rule(rules, lfirst(cell));
	return rules;
}

/* Chooses rules and counts the table's rows.  Only the conflicts need the table afterwards. */
RepairModel *
repair_model_create(Budget *budget, CodedTable *table, const RepairModelOptions *options)
{
	List *chosen = choose_rules(table, options);
	RepairModel *model = budget_resize(budget, NULL, sizeof(RepairModel));
	ListCell *cell;

	*model = (RepairModel){budget, table->encoder, table->columns.nfields};
	model->allowed_changes =
		budget_resize(budget, NULL, (model->nfields + 1) * sizeof(AllowedChange));
	model->rules = budget_resize(budget, NULL, (list_length(chosen) + 1) * sizeof(RepairRule));
	for (int field = 0; field < model->nfields; field++)
	{
		budget_poll(budget);
		model->allowed_changes[field] =
			allowed_change(model->encoder, field, options->fixed_columns);
		foreach(cell, chosen)
			if (((const RepairRule *) lfirst(cell))->rule.rhs == field)
				model->rules[model->nrules++] = *(const RepairRule *) lfirst(cell);
	}
	model->survey = field_survey_create(budget, table);
	model->conflicts =
		measure_exceptions(budget, table, model->survey, model->rules, model->nrules);
	return model;
}

/*
 * Adds copies of a row, or takes away some that were added.  The table must have been a monitor's.
 */
void
repair_model_count(RepairModel *model, const Code *row, int64 copies)
{
	field_survey_count(model->survey, row, copies);
	for (int i = 0; i < model->nrules; i++)
		group_counter_add(model->rules[i].votes.counter, row, copies);
}
