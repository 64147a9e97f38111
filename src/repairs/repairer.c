/*
 * repairer.c
 *	  Gives a row its repairs, those that need no rule and those that do.
 *
 * A row is first mended without rules (mender.c), and then the rules vote on it (suggester.c).
 * They are chosen and counted on mended rows too, so "12 oz." agrees with "12 oz", and N/A
 * abstains.
 *
 * A cell gets one suggestion, from what it holds to the last of its changes that is of a wanted
 * kind.  The steps are the same whichever kinds are wanted.  Were some left out, a right cell could
 * take the blame for a wrong one.
 */
#include "compat.h"

#include "repairs/mender.h"
#include "repairs/repairer.h"
#include "support/flat_copy.h"

#define KINDS_WITHOUT_RULES (1 << REPAIR_FORMAT | 1 << REPAIR_PLACEHOLDER)

struct Repairer
{
	RepairerOptions options;
	bool only_by_rules;
	Mender mender;
	RepairModel *model;
	Suggester *suggester;
};

/* Whoever states rules gets only what those give, unless a kind that needs none is named. */
bool
wants_only_rules(const RuleChoice *choice, RepairKinds kinds)
{
	return (choice->rules != NIL || choice->relevance) &&
		   (kinds == ANY_REPAIR_KIND || (kinds & KINDS_WITHOUT_RULES) == 0);
}

/* The table's rows stay as they are.  The repairer is freed with the budget. */
Repairer *
repairer_create(Budget *budget, CodedTable *table, const RepairerOptions *options)
{
	Repairer *repairer = budget_resize(budget, NULL, sizeof(Repairer));
	CodedTable *mended;

	*repairer = (Repairer){*options, wants_only_rules(&options->model.choice, options->kinds)};
	mended = mend_table(&repairer->mender, budget, table,
						(MendingOptions){repairer->only_by_rules, options->for_arrivals});
	repairer->model = repair_model_create(budget, mended, &options->model);
	repairer->suggester =
		suggester_create(repairer->model, mended, options->for_arrivals, options->min_confidence);
	table->runtime = mended->runtime;
	return repairer;
}

const RepairModel *
repairer_model(const Repairer *repairer)
{
	return repairer->model;
}

/* Adds copies of a row, or takes away some.  This needs a transaction, and leaks memory. */
void
repairer_count(Repairer *repairer, const Code *row, int64 copies)
{
	Code mended[MAX_FIELDS];
	Split split;

	mend_row(&repairer->mender, row, mended, &split);
	repair_model_count(repairer->model, mended, copies);
}

/* For a repairer that outlasts its transaction, since columns may gain constraints. */
void
repairer_forget_limits(Repairer *repairer)
{
	cell_repairs_forget_limits(repairer->mender.cells);
}

static bool
is_wanted(const Repairer *repairer, const Suggestion *suggestion)
{
	return (repairer->options.kinds & 1 << suggestion->kind) != 0 &&
		   suggestion->confidence >= repairer->options.min_confidence;
}

/* Is it certain that an UPDATE can write a new value?  At a path, NULL is JSON's. */
static bool
is_possible(const Repairer *repairer, const Suggestion *suggestion)
{
	const RepairModel *model = repairer->model;
	int field = suggestion->field;
	const ColumnLimits *limits = cell_limits(repairer->mender.cells, field);

	return limits->refusal == REFUSES_NOTHING &&
		   model->allowed_changes[field] >=
			   (suggestion->found == NULL_CODE ? ALLOW_FILL : ALLOW_REPLACE) &&
		   (suggestion->suggested != NULL_CODE || !limits->is_not_null ||
			encoder_field(model->encoder, field)->column->is_document);
}

static bool
has_field(const List *suggestions, int field)
{
	ListCell *cell;

	foreach(cell, suggestions)
		if (((const Suggestion *) lfirst(cell))->field == field)
			return true;
	return false;
}

/* The full cell's repair makes the other one too, whether or not that is wanted by itself. */
static List *
suggest_split(const Repairer *repairer, const Code *row, const Split *split)
{
	Suggestion fill = {split->empty, row[split->empty], split->moved, split->confidence,
					   .kind = REPAIR_MISSING};
	Suggestion cut = {split->full, row[split->full], split->kept, split->confidence,
					  .kind = REPAIR_VALUE};

	if (!is_possible(repairer, &fill))
		return NIL;
	fill.is_unlisted = !is_wanted(repairer, &fill);
	if (!is_wanted(repairer, &cut) || !is_possible(repairer, &cut))
		return fill.is_unlisted ? NIL : list_make1(flat_copy(&fill));
	cut.needs = flat_copy(&fill);
	return list_make2(cut.needs, flat_copy(&cut));
}

/*
 * A rule suggests a value that other rows have.  Whoever states a rule has asked for its repairs,
 * and had better see one refused than not see it.
 */
static bool
is_possible_by_rule(const Repairer *repairer, const Suggestion *suggestion)
{
	return repairer->options.model.choice.rules != NIL ||
		   cell_limits(repairer->mender.cells, suggestion->field)->refusal < REFUSES_ANY_VALUE;
}

/* Adds what the rules make of the mended row, for the cells that no split has. */
static List *
add_by_rules(const Repairer *repairer, List *suggestions, const List *by_rules, const Code *row,
			 const Split *split)
{
	ListCell *cell;

	foreach(cell, by_rules)
	{
		Suggestion *suggestion = lfirst(cell);
		int field = suggestion->field;

		suggestion->found = row[field];
		if (is_wanted(repairer, suggestion) && suggestion->suggested != row[field] &&
			(split == NULL || (field != split->full && field != split->empty)) &&
			is_possible_by_rule(repairer, suggestion))
			suggestions = lappend(suggestions, suggestion);
	}
	return suggestions;
}

static List *
add_replacements(const Repairer *repairer, List *suggestions, const Code *row)
{
	for (int i = 0; i < repairer->mender.nconcerned; i++)
	{
		int field = repairer->mender.concerned[i];
		Replacement replacement = cell_replacement(repairer->mender.cells, field, row[field]);
		Suggestion suggestion = {field, row[field], replacement.code, replacement.confidence,
								 .kind = replacement.code == NULL_CODE ? REPAIR_PLACEHOLDER
																	   : REPAIR_FORMAT};

		if (replacement.confidence > 0 && is_wanted(repairer, &suggestion) &&
			!has_field(suggestions, field) && is_possible(repairer, &suggestion))
			suggestions = lappend(suggestions, flat_copy(&suggestion));
	}
	return suggestions;
}

static int
compare_suggested_fields(const ListCell *a, const ListCell *b)
{
	return ((const Suggestion *) lfirst(a))->field - ((const Suggestion *) lfirst(b))->field;
}

/*
 * Returns Suggestions, in field order, for a row that has been counted.  Unless it is an arrival,
 * "number" is its place in the table.  This needs a transaction, and leaks memory.
 */
List *
repairer_suggest(Repairer *repairer, const Code *row, RowId number)
{
	Code mended[MAX_FIELDS];
	Split split;
	bool is_split = mend_row(&repairer->mender, row, mended, &split);
	List *suggestions = is_split ? suggest_split(repairer, row, &split) : NIL;

	if (repairer->options.for_arrivals ||
		paged_flag(repairer->model->conflicts.in_conflict, number))
		suggestions = add_by_rules(repairer, suggestions,
								   suggest_for_row(repairer->suggester, mended, number), row,
								   is_split ? &split : NULL);
	if (!repairer->only_by_rules)
		suggestions = add_replacements(repairer, suggestions, row);
	list_sort(suggestions, compare_suggested_fields);
	return suggestions;
}
