/*
 * roster.c
 *	  Gives the fields that an overseer meets their roles, and breaks rows into leaves.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "overseer/roster.h"

#define ST_SORT sort_leaves
#define ST_ELEMENT_TYPE Leaf
#define ST_COMPARE(a, b) ((a)->field - (b)->field)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* A row has at most one leaf for each field. */
static void
make_room(Roster *roster, int nfields)
{
	Budget *budget = roster->budget;
	FlatRow *row = &roster->row;

	if ((Size) nfields <= roster->row_capacity)
		return;
	row->leaves = budget_reserve(budget, row->leaves, &roster->row_capacity, nfields, sizeof(Leaf));
	row->words = budget_resize(budget, row->words, roster->row_capacity * sizeof(uint64));
	row->measured = budget_resize(budget, row->measured, roster->row_capacity * sizeof(FieldId));
	row->amounts = budget_resize(budget, row->amounts, roster->row_capacity * sizeof(Amount));
}

static void
begin_field(void *arg, FieldTable *table, TableField *entry)
{
	Roster *roster = arg;
	RosterField *field = (RosterField *) entry;
	FieldName name = path_field_name(entry->path);
	Image text = cstring_image(field_table_name(table, entry));
	ListCell *cell;

	field_table_check_limit(table, entry);
	make_room(roster, entry->number + 1);
	dictionary_code_bytes(roster->names, text);
	field->name_hash =
		hash_bytes_extended((const unsigned char *) text.bytes, (int) text.length, 0);
	field->orders_window =
		roster->scope->window != NULL && field_name_contains(&roster->window_by, &name);
	foreach(cell, roster->hidden)
		field->hidden |= field_name_contains(lfirst(cell), &name);
	if (!entry->column->is_document)
	{
		field->type = leaf_type_create(roster->budget->context, entry->column);
		roster->ncolumns++;
	}
}

/* The scope and the options must outlast the roster, which is freed with the budget. */
Roster *
roster_create(Budget *budget, const Scope *scope, const OverseerOptions *options)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Roster *roster = palloc(sizeof(Roster));
	ListCell *cell;

	*roster = (Roster){budget,
					   scope,
					   options,
					   leaf_finder_for(scope, budget),
					   .names = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
					   .hidden = field_names_parse(options->hidden)};
	if (scope->window != NULL)
		field_name_parse(scope->window->options.by, &roster->window_by);
	make_room(roster, 1);
	roster->table =
		field_table_create(budget, roster->finder->walk.tree,
						   (FieldOwner){sizeof(RosterField), begin_field, NULL, roster});
	foreach(cell, field_names_parse(options->mandatory))
	{
		FieldId field = roster_enter(roster, lfirst(cell));

		if (field != NO_FIELD)
			roster_field(roster, field)->mandatory = roster_field(roster, field)->samples_all =
				true;
	}
	MemoryContextSwitchTo(caller);
	return roster;
}

/* Takes a name as records store it.  Returns NO_FIELD if no row has had the field. */
FieldId
roster_find(const Roster *roster, const char *name)
{
	return (FieldId) dictionary_find_bytes(roster->names, cstring_image(name)) - 1;
}

/* Numbers a field that no row need have.  Returns NO_FIELD if the scope leaves it out. */
FieldId
roster_enter(Roster *roster, const FieldName *name)
{
	const ScopeColumn *column = scope_find_field(roster->scope, name);
	FieldTable *table = roster->table;

	if (column == NULL)
		return NO_FIELD;
	return field_table_enter(table, path_enter(table->tree, column, name->steps))->number;
}

/* For qsort_arg, to put FieldIds in field order. */
int
roster_compare(const void *a, const void *b, void *roster)
{
	return field_compare(&roster_field(roster, *(const FieldId *) a)->base,
						 &roster_field(roster, *(const FieldId *) b)->base);
}

/* Leaks into the current memory context, which must last as long as the row is used. */
FlatRow *
roster_flatten(Roster *roster, Row *input)
{
	FlatRow *row = &roster->row;

	row->nleaves = 0;
	row->namounts = -1;
	for (FieldId id = 0; id < roster->ncolumns; id++)
	{
		const RosterField *field = roster_field(roster, id);
		int position = field->base.column->position;

		if (!input->nulls[position])
			row->leaves[row->nleaves++] = leaf_of_column(id, field->type, input->values[position]);
	}
	leaf_finder_read(roster->finder, input);
	foreach_leaf(leaf, roster->finder)
	{
		FieldId id = field_table_enter(roster->table, leaf->path)->number;

		row->leaves[row->nleaves++] = leaf_of_path(id, &leaf->value);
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
		if (leaf->kind != JSON_TYPE_NUMBER || !may_be_measure(roster_field(roster, leaf->field)))
			continue;
		row->measured[row->namounts] = leaf->field;
		row->amounts[row->namounts++] = leaf_amount(leaf);
	}
}

/* A field of mixed types goes by its majority.  A hidden one may be a dimension all the same. */
bool
field_is_dimension(const RosterField *field)
{
	int64 labels =
		field_rows_of_type(field, JSON_TYPE_STRING) + field_rows_of_type(field, JSON_TYPE_BOOLEAN);

	return field->mandatory || (!field->orders_window && labels * 2 > field_rows(field));
}

bool
field_is_measure(const RosterField *field)
{
	return may_be_measure(field) && field_rows_of_type(field, JSON_TYPE_NUMBER) > 0 &&
		   !field_is_dimension(field);
}
