/*
 * repairer.c
 *	  Gives a row its repairs of the kinds that are wanted.
 *
 * A row is judged alike whichever kinds are wanted.  Were some left out while it is judged, a right
 * cell could take the blame for a wrong one.
 */
#include "compat.h"

#include "repairs/repairer.h"

struct Repairer
{
	RepairerOptions options;
	RepairModel *model;
	Suggester *suggester;
};

/* The repairer is freed with the budget. */
Repairer *
repairer_create(Budget *budget, CodedTable *table, const RepairerOptions *options)
{
	Repairer *repairer = budget_resize(budget, NULL, sizeof(Repairer));
	RepairModel *model = repair_model_create(budget, table, &options->model);
	const EquivalenceClasses *classes = options->for_arrivals ? NULL : classes_create(table, model);

	*repairer =
		(Repairer){*options, model, suggester_create(model, classes, options->min_confidence)};
	return repairer;
}

const RepairModel *
repairer_model(const Repairer *repairer)
{
	return repairer->model;
}

/* Adds copies of a row, or takes away some that were added. */
void
repairer_count(Repairer *repairer, const Code *row, int64 copies)
{
	repair_model_count(repairer->model, row, copies);
}

/*
 * Returns Suggestions, in field order, for a row that has been counted.  Unless it is an arrival,
 * "number" is its place in the table.  This needs a transaction, and leaks memory.
 */
List *
repairer_suggest(Repairer *repairer, const Code *row, RowId number)
{
	List *suggestions = NIL;
	ListCell *cell;

	if (repairer->options.for_arrivals || repairer->model->in_conflict[number])
		suggestions = suggest_for_row(repairer->suggester, row, number);
	foreach(cell, suggestions)
		if ((repairer->options.kinds & 1 << ((Suggestion *) lfirst(cell))->kind) == 0)
			suggestions = foreach_delete_current(suggestions, cell);
	return suggestions;
}
