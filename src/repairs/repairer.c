/*
 * repairer.c
 *	  Gives a row its repairs, those that need no rule and those that do.
 *
 * A row is mended in three steps, each of which sees it as the one before left it:
 *
 * 1. Placeholders become NULL, and strays are written in their field's style (cell_repairs.c).
 * 2. A cell that holds two values gives one to an empty cell (joined_values.c).
 * 3. The rules vote (suggester.c).  They are chosen and counted on mended rows too, so "12 oz."
 *    agrees with "12 oz", and N/A abstains.
 *
 * A cell gets one suggestion, from what it holds to the last of its changes that is of a wanted
 * kind.  The steps are the same whichever kinds are wanted.  Were some left out, a right cell could
 * take the blame for a wrong one.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "repairs/cell_repairs.h"
#include "repairs/joined_values.h"
#include "repairs/repairer.h"
#include "support/flat_copy.h"

#define KINDS_WITHOUT_RULES (1 << REPAIR_FORMAT | 1 << REPAIR_PLACEHOLDER)

struct Repairer
{
	RepairerOptions options;
	bool only_by_rules;
	CellRepairs *cells;
	int *concerned; /* the fields in which those may replace a value */
	int nconcerned;
	JoinedValues *joined; /* may be NULL */
	RepairModel *model;
	Suggester *suggester;
};

/* The rules see no placeholder, but a stray that is not more likely wrong than right stays. */
static Code
mended_value(CellRepairs *cells, int field, Code code)
{
	Replacement replacement = cell_replacement(cells, field, code);

	return replacement.code == NULL_CODE || replacement.confidence >= DEFAULT_MIN_CONFIDENCE
			   ? replacement.code
			   : code;
}

/* Takes the first two steps on a copy of a row.  Returns whether the second found a split. */
static bool
mend_row(const Repairer *repairer, const Code *row, Code *mended, Split *split)
{
	memcpy(mended, row, repairer->model->nfields * sizeof(Code));
	for (int i = 0; i < repairer->nconcerned; i++)
	{
		int field = repairer->concerned[i];

		mended[field] = mended_value(repairer->cells, field, row[field]);
	}
	if (repairer->joined == NULL || !find_split(repairer->joined, mended, split))
		return false;
	mended[split->full] = split->kept;
	mended[split->empty] = split->moved;
	return true;
}

/* A mended table shares with the original those columns in which nothing has changed. */
static void
set_mended_cell(CodedTable *mended, const CodedTable *original, int field, RowId row, Code code)
{
	Code **column = &mended->columns.codes[field];
	RowId nrows = mended->columns.nrows;

	if ((*column)[row] == code)
		return;
	if (*column == original->columns.codes[field])
		*column = memcpy(runtime_resize(&mended->runtime, NULL, nrows, sizeof(Code)), *column,
						 nrows * sizeof(Code));
	(*column)[row] = code;
	mended->columns.ncodes = Max(mended->columns.ncodes, (size_t) code + 1);
}

static void
mend_cells(const Repairer *repairer, CodedTable *mended, const CodedTable *original)
{
	for (int i = 0; i < repairer->nconcerned; i++)
	{
		int field = repairer->concerned[i];
		const Code *codes = original->columns.codes[field];

		for (RowId row = 0; row < original->columns.nrows; row++)
		{
			set_mended_cell(mended, original, field, row,
							mended_value(repairer->cells, field, codes[row]));
			spend(&mended->runtime, 4);
		}
	}
}

static void
split_cells(const Repairer *repairer, CodedTable *mended, const CodedTable *original)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Code row[MAX_FIELDS];
	Split split;

	for (RowId number = 0; number < mended->columns.nrows; number++)
	{
		spend(&mended->runtime, 10 + mended->columns.nfields);
		coded_table_get_row(mended, number, row);
		if (find_split(repairer->joined, row, &split))
		{
			set_mended_cell(mended, original, split.full, number, split.kept);
			set_mended_cell(mended, original, split.empty, number, split.moved);
		}
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Prepares the first two steps, and returns the table after them, in the original's budget. */
static CodedTable *
mend_table(Repairer *repairer, Budget *budget, CodedTable *table)
{
	CodedTable *mended = budget_resize(table->budget, NULL, sizeof(CodedTable));
	bool for_arrivals = repairer->options.for_arrivals;
	Size size = MAX_FIELDS * sizeof(Code *);

	repairer->cells = cell_repairs_create(budget, table, !repairer->only_by_rules, for_arrivals);
	repairer->concerned = budget_resize(budget, NULL, (table->columns.nfields + 1) * sizeof(int));
	for (int field = 0; field < table->columns.nfields; field++)
		if (cell_repairs_concern(repairer->cells, field))
			repairer->concerned[repairer->nconcerned++] = field;

	*mended = *table;
	mended->columns.codes =
		memcpy(budget_resize(table->budget, NULL, size), table->columns.codes, size);
	mend_cells(repairer, mended, table);
	if (!repairer->only_by_rules)
		repairer->joined = joined_values_create(budget, mended, for_arrivals);
	if (repairer->joined != NULL)
		split_cells(repairer, mended, table);
	return mended;
}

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
	mended = mend_table(repairer, budget, table);
	repairer->model = repair_model_create(budget, mended, &options->model);
	repairer->suggester = suggester_create(
		repairer->model, options->for_arrivals ? NULL : classes_create(mended, repairer->model),
		options->min_confidence);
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

	mend_row(repairer, row, mended, &split);
	repair_model_count(repairer->model, mended, copies);
}

/* For a repairer that outlasts its transaction, since columns may gain constraints. */
void
repairer_forget_limits(Repairer *repairer)
{
	cell_repairs_forget_limits(repairer->cells);
}

static bool
is_wanted(const Repairer *repairer, const Suggestion *suggestion)
{
	return (repairer->options.kinds & 1 << suggestion->kind) != 0 &&
		   suggestion->confidence >= repairer->options.min_confidence;
}

/* Is it certain that an UPDATE can make the repair?  At a path, NULL is JSON's. */
static bool
is_possible(const Repairer *repairer, const Suggestion *suggestion)
{
	const RepairModel *model = repairer->model;
	int field = suggestion->field;
	const ColumnLimits *limits = cell_limits(repairer->cells, field);

	return !limits->is_constrained &&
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
			(split == NULL || (field != split->full && field != split->empty)))
			suggestions = lappend(suggestions, suggestion);
	}
	return suggestions;
}

static List *
add_replacements(const Repairer *repairer, List *suggestions, const Code *row)
{
	for (int i = 0; i < repairer->nconcerned; i++)
	{
		int field = repairer->concerned[i];
		Replacement replacement = cell_replacement(repairer->cells, field, row[field]);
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
	bool is_split = mend_row(repairer, row, mended, &split);
	List *suggestions = is_split ? suggest_split(repairer, row, &split) : NIL;

	if (repairer->options.for_arrivals || repairer->model->in_conflict[number])
		suggestions = add_by_rules(repairer, suggestions,
								   suggest_for_row(repairer->suggester, mended, number), row,
								   is_split ? &split : NULL);
	if (!repairer->only_by_rules)
		suggestions = add_replacements(repairer, suggestions, row);
	list_sort(suggestions, compare_suggested_fields);
	return suggestions;
}
