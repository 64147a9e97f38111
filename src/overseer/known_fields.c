/*
 * known_fields.c
 *	  The fields that an overseer has met and their roles, and rows as lists of their values.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "fields/extended_json.h"
#include "overseer/known_fields.h"

#define ST_SORT sort_leaves
#define ST_ELEMENT_TYPE FieldLeaf
#define ST_COMPARE(a, b) ((a)->field - (b)->field)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* A row has at most one leaf for each field. */
static void
make_room(KnownFields *known, int nfields)
{
	Budget *budget = known->budget;
	FlatRow *row = &known->row;

	if ((Size) nfields <= known->row_capacity)
		return;
	row->leaves =
		budget_reserve(budget, row->leaves, &known->row_capacity, nfields, sizeof(FieldLeaf));
	row->words = budget_resize(budget, row->words, known->row_capacity * sizeof(uint64));
	row->measured = budget_resize(budget, row->measured, known->row_capacity * sizeof(FieldId));
	row->amounts = budget_resize(budget, row->amounts, known->row_capacity * sizeof(Amount));
}

static void
begin_field(void *arg, FieldTable *table, TableField *entry)
{
	KnownFields *known = arg;
	KnownField *field = (KnownField *) entry;
	FieldName name = path_field_name(entry->path);
	Image text = cstring_image(field_table_name(table, entry));
	ListCell *cell;

	field_table_check_limit(table, entry);
	make_room(known, entry->number + 1);
	dictionary_code_bytes(known->names, text);
	field->name_hash =
		hash_bytes_extended((const unsigned char *) text.bytes, (int) text.length, 0);
	field->orders_window =
		known->scope->window != NULL && field_name_contains(&known->scope->window->field, &name);
	field->wraps_number = path_wraps_number(entry->path);
	foreach(cell, known->hidden)
		field->hidden |= field_name_contains(lfirst(cell), &name);
	if (!entry->column->is_document)
	{
		field->type = leaf_type_create(known->budget->context, entry->column);
		known->ncolumns++;
	}
}

/* The scope and the options must outlast the result, which is freed with the budget. */
KnownFields *
known_fields_create(Budget *budget, const Scope *scope, const OverseerOptions *options)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	KnownFields *known = palloc(sizeof(KnownFields));
	ListCell *cell;

	*known = (KnownFields){budget,
						   scope,
						   options,
						   leaf_finder_for(scope, budget),
						   .names = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
						   .hidden = field_names_parse(options->hidden)};
	make_room(known, 1);
	known->table = field_table_create(budget, known->finder->walk.tree,
									  (FieldOwner){sizeof(KnownField), begin_field, NULL, known});
	foreach(cell, field_names_parse(options->mandatory))
	{
		FieldId field = known_fields_enter(known, lfirst(cell));

		if (field != NO_FIELD)
			known_field(known, field)->mandatory = known_field(known, field)->samples_all = true;
	}
	MemoryContextSwitchTo(caller);
	return known;
}

/* Takes a name as records store it.  Returns NO_FIELD if no row has had the field. */
FieldId
known_fields_find(const KnownFields *known, const char *name)
{
	return (FieldId) dictionary_find_bytes(known->names, cstring_image(name)) - 1;
}

/* Numbers a field that no row need have.  Returns NO_FIELD if the scope leaves it out. */
FieldId
known_fields_enter(KnownFields *known, const FieldName *name)
{
	const ScopeColumn *column = scope_find_field(known->scope, name);
	FieldTable *table = known->table;

	if (column == NULL)
		return NO_FIELD;
	return field_table_enter(table, path_enter(table->tree, column, name->steps))->number;
}

/* For qsort_arg, to put FieldIds in field order. */
int
known_fields_compare(const void *a, const void *b, void *known)
{
	return field_compare(&known_field(known, *(const FieldId *) a)->base,
						 &known_field(known, *(const FieldId *) b)->base);
}

/* Leaks into the current memory context, which must last as long as the row is used. */
FlatRow *
flat_row_read(KnownFields *known, Row *input)
{
	FlatRow *row = &known->row;

	row->nleaves = 0;
	row->namounts = -1;
	for (FieldId id = 0; id < known->ncolumns; id++)
	{
		const KnownField *field = known_field(known, id);
		int position = field->base.column->position;

		if (!input->nulls[position])
			row->leaves[row->nleaves++] = leaf_of_column(id, field->type, input->values[position]);
	}
	leaf_finder_read(known->finder, input);
	foreach_leaf(leaf, known->finder)
	{
		FieldId id = field_table_enter(known->table, leaf->path)->number;

		row->leaves[row->nleaves++] = known_field(known, id)->wraps_number
										  ? leaf_of_wrapped_number(id, &leaf->value)
										  : leaf_of_path(id, &leaf->value);
	}
	sort_leaves(row->leaves, row->nleaves);
	return row;
}

/* NULL if the row has no value there. */
FieldLeaf *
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
may_be_measure(const KnownField *field)
{
	return !field->orders_window && !field->hidden && !field->mandatory;
}

/* Reads the row's amounts, unless that is done. */
void
flat_row_measure(const KnownFields *known, FlatRow *row)
{
	if (row->namounts >= 0)
		return;
	row->namounts = 0;
	for (const FieldLeaf *leaf = row->leaves; leaf < row->leaves + row->nleaves; leaf++)
	{
		if (leaf->kind != JSON_TYPE_NUMBER || !may_be_measure(known_field(known, leaf->field)))
			continue;
		row->measured[row->namounts] = leaf->field;
		row->amounts[row->namounts++] = leaf_amount(leaf);
	}
}

/* A field of mixed types goes by its majority.  A hidden one may be a dimension all the same. */
bool
field_is_dimension(const KnownField *field)
{
	int64 labels =
		field_rows_of_type(field, JSON_TYPE_STRING) + field_rows_of_type(field, JSON_TYPE_BOOLEAN);

	return field->mandatory || (!field->orders_window && labels * 2 > field_rows(field));
}

bool
field_is_measure(const KnownField *field)
{
	return may_be_measure(field) && field_rows_of_type(field, JSON_TYPE_NUMBER) > 0 &&
		   !field_is_dimension(field);
}
