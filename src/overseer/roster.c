/*
 * roster.c
 *	  Numbers the fields that an overseer meets, gives them roles, and breaks rows into leaves.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "fields/path_tree.h"
#include "overseer/roster.h"

typedef struct RosterColumn
{
	Roster *roster;
	int position;
	LeafType *type;	 /* of an ordinary column, whose one path is the root */
	PathTree *tree;	 /* of a document column */
	FieldId *fields; /* by path */
	Size npaths;
} RosterColumn;

#define ST_SORT sort_leaves
#define ST_ELEMENT_TYPE Leaf
#define ST_COMPARE(a, b) ((a)->field - (b)->field)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Image
name_image(const char *name)
{
	return (Image){name, strlen(name)};
}

static void
assign_role(const Roster *roster, RosterField *field)
{
	const WindowSpec *window = roster->scope->window;
	ListCell *cell;

	field->orders_window = window != NULL && field_name_is_within(field->name, window->options.by);
	foreach(cell, roster->options->hidden)
		field->hidden |= field_name_is_within(field->name, lfirst(cell));
	foreach(cell, roster->options->mandatory)
		field->mandatory |= strcmp(field->name, lfirst(cell)) == 0;
	field->samples_all = field->mandatory;
}

/* A row has at most one leaf for each field. */
static void
make_room(Roster *roster)
{
	Budget *budget = roster->budget;
	FlatRow *row = &roster->row;

	roster->fields = budget_reserve(budget, roster->fields, &roster->capacity, roster->nfields + 1,
									sizeof(RosterField));
	row->leaves = budget_resize(budget, row->leaves, roster->capacity * sizeof(Leaf));
	row->words = budget_resize(budget, row->words, roster->capacity * sizeof(uint64));
	row->measured = budget_resize(budget, row->measured, roster->capacity * sizeof(FieldId));
	row->amounts = budget_resize(budget, row->amounts, roster->capacity * sizeof(Amount));
}

static FieldId
add_field(RosterColumn *column, PathNumber path)
{
	Roster *roster = column->roster;
	char *column_name = roster->scope->columns[column->position].name;
	MemoryContext caller = MemoryContextSwitchTo(roster->budget->context);
	RosterField *field;

	if (roster->nfields == MAX_PATHS)
		refuse_more_paths(roster->budget, column_name);
	if ((Size) roster->nfields == roster->capacity)
		make_room(roster);
	field = &roster->fields[roster->nfields];
	*field = (RosterField){.column = column->position};
	if (column->tree != NULL)
		field->steps = path_tree_steps(column->tree, path);
	MemoryContextSwitchTo(caller);

	field->name = MemoryContextStrdup(roster->budget->context,
									  field_name_format(&(FieldName){column_name, field->steps}));
	field->name_hash =
		hash_bytes_extended((const unsigned char *) field->name, (int) strlen(field->name), 0);
	dictionary_code_bytes(roster->names, name_image(field->name));
	assign_role(roster, field);
	return roster->nfields++;
}

static inline FieldId
field_of(RosterColumn *column, PathNumber path)
{
	if (unlikely(path >= column->npaths))
	{
		Size known = column->npaths;

		column->fields = budget_reserve(column->roster->budget, column->fields, &column->npaths,
										(Size) path + 1, sizeof(FieldId));
		while (known < column->npaths)
			column->fields[known++] = NO_FIELD;
	}
	if (unlikely(column->fields[path] == NO_FIELD))
		column->fields[path] = add_field(column, path);
	return column->fields[path];
}

/* The scope and the options must outlast the roster, which is freed with the budget. */
Roster *
roster_create(Budget *budget, const Scope *scope, const OverseerOptions *options)
{
	Roster *roster = budget_resize(budget, NULL, sizeof(Roster));
	ListCell *cell;

	*roster = (Roster){budget, scope, options,
					   budget_resize(budget, NULL, (scope->ncolumns + 1) * sizeof(RosterColumn)),
					   dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	make_room(roster);
	for (int i = 0; i < scope->ncolumns; i++)
	{
		RosterColumn *column = &roster->columns[i];

		*column = (RosterColumn){roster, i};
		if (scope->columns[i].is_document)
			column->tree = path_tree_create(budget, &scope->columns[i]);
		else
		{
			column->type = leaf_type_create(budget->context, &scope->columns[i]);
			field_of(column, ROOT_PATH);
		}
	}
	foreach(cell, options->mandatory)
		roster_enter(roster, lfirst(cell));
	return roster;
}

/* NO_FIELD if no row has had it. */
FieldId
roster_find(const Roster *roster, const char *name)
{
	return (FieldId) dictionary_find_bytes(roster->names, name_image(name)) - 1;
}

/* Numbers a field that no row need have.  NO_FIELD if the scope leaves it out. */
FieldId
roster_enter(Roster *roster, const char *name)
{
	FieldName parsed;
	const ScopeColumn *found =
		field_name_parse(name, &parsed) ? scope_find_field(roster->scope, &parsed) : NULL;
	RosterColumn *column;

	if (found == NULL)
		return NO_FIELD;
	column = &roster->columns[found - roster->scope->columns];
	return field_of(column,
					column->tree != NULL ? path_tree_find(column->tree, parsed.steps) : ROOT_PATH);
}

/* How many paths it has met, with those that are not fields: objects, nulls and the excluded. */
int64
roster_paths(const Roster *roster)
{
	int64 paths = 0;

	for (int i = 0; i < roster->scope->ncolumns; i++)
		if (roster->columns[i].tree != NULL)
			paths += path_tree_size(roster->columns[i].tree);
	return paths;
}

/* For qsort_arg, to put FieldIds in field order. */
int
roster_compare(const void *a, const void *b, void *roster)
{
	const RosterField *left = &((const Roster *) roster)->fields[*(const FieldId *) a];
	const RosterField *right = &((const Roster *) roster)->fields[*(const FieldId *) b];

	return left->column != right->column ? left->column - right->column
										 : strcmp(left->name, right->name);
}

/* All fields, in field order. */
FieldId *
roster_in_order(const Roster *roster)
{
	FieldId *order = palloc((roster->nfields + 1) * sizeof(FieldId));

	for (FieldId field = 0; field < roster->nfields; field++)
		order[field] = field;
	qsort_arg(order, roster->nfields, sizeof(FieldId), roster_compare,
			  unconstify(Roster *, roster));
	return order;
}

static void
add_leaf(void *arg, PathNumber path, const JsonbValue *value)
{
	RosterColumn *column = arg;
	FieldId field = field_of(column, path);
	FlatRow *row = &column->roster->row;

	row->leaves[row->nleaves++] = leaf_of_path(field, value);
}

/* Leaks into the current memory context, which must last as long as the row is used. */
FlatRow *
roster_flatten(Roster *roster, Row *input)
{
	FlatRow *row = &roster->row;

	row->nleaves = 0;
	row->namounts = -1;
	for (int i = 0; i < roster->scope->ncolumns; i++)
	{
		RosterColumn *column = &roster->columns[i];

		if (input->nulls[i])
			continue;
		if (column->tree != NULL)
			path_tree_walk(column->tree, row_document(input, &roster->scope->columns[i]), add_leaf,
						   column);
		else
			row->leaves[row->nleaves++] =
				leaf_of_column(column->fields[ROOT_PATH], column->type, input->values[i]);
	}
	sort_leaves(row->leaves, row->nleaves);
	return row;
}

/* NULL if the row has no value there. */
Leaf *
flat_row_leaf(const FlatRow *row, FieldId field)
{
	int low = 0;
	int high = row->nleaves;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (row->leaves[middle].field < field)
			low = middle + 1;
		else
			high = middle;
	}
	return low < row->nleaves && row->leaves[low].field == field ? &row->leaves[low] : NULL;
}

static bool
may_be_measure(const RosterField *field)
{
	return !field->orders_window && !field->hidden && !field->mandatory;
}

/* Reads the row's amounts, unless that is done. */
void
flat_row_measure(const Roster *roster, FlatRow *row)
{
	if (row->namounts >= 0)
		return;
	row->namounts = 0;
	for (const Leaf *leaf = row->leaves; leaf < row->leaves + row->nleaves; leaf++)
	{
		if (leaf->kind != JSON_TYPE_NUMBER || !may_be_measure(&roster->fields[leaf->field]))
			continue;
		row->measured[row->namounts] = leaf->field;
		row->amounts[row->namounts++] = leaf_amount(leaf);
	}
}

/* How many of the window's rows have a value there. */
int64
field_rows(const RosterField *field)
{
	int64 rows = 0;

	for (int kind = 0; kind < NUM_JSON_TYPES; kind++)
		rows += field->rows[kind];
	return rows;
}

/* A field of mixed types goes by its majority.  A hidden one may be a dimension all the same. */
bool
field_is_dimension(const RosterField *field)
{
	int64 labels = field->rows[JSON_TYPE_STRING] + field->rows[JSON_TYPE_BOOLEAN];

	return field->mandatory || (!field->orders_window && labels * 2 > field_rows(field));
}

bool
field_is_measure(const RosterField *field)
{
	return may_be_measure(field) && field->rows[JSON_TYPE_NUMBER] > 0 && !field_is_dimension(field);
}
