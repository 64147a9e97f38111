/*
 * field_table.c
 *	  Numbers the fields that some rows have, and counts their values as the rows come and go.
 *
 * Each field holds its node in the tree.  A table may be freed long before a tree that it shares,
 * so it lets go of its nodes when its memory context is deleted.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/field_table.h"

static void
release_paths(void *arg)
{
	const FieldTable *table = arg;

	for (int number = 0; number < table->nfields; number++)
		table->fields[number]->path->holders--;
}

#ifdef USE_ASSERT_CHECKING
static bool
context_is_within(MemoryContext context, MemoryContext outer)
{
	while (context != NULL && context != outer)
		context = MemoryContextGetParent(context);
	return context != NULL;
}
#endif

/* The table is freed with the budget, which must be the tree's or lie within it. */
FieldTable *
field_table_create(Budget *budget, PathTree *tree, FieldOwner owner)
{
	FieldTable *table = budget_resize(budget, NULL, sizeof(FieldTable));

	Assert(owner.field_size >= sizeof(TableField));
	Assert(context_is_within(budget->context, tree->budget->context));
	*table = (FieldTable){
		.budget = budget,
		.tree = tree,
		.version = 1,
		.owner = owner,
		.on_free = {release_paths, table},
	};

	/* A tree in the same context goes with the table anyway. */
	if (budget->context != tree->budget->context)
		MemoryContextRegisterResetCallback(budget->context, &table->on_free);
	for (int i = 0; i < tree->ncolumns; i++)
		if (!tree->roots[i]->column->is_document)
			field_table_add(table, tree->roots[i]);
	table->arranged = true;
	return table;
}

/* For a path that has no field. */
TableField *
field_table_add(FieldTable *table, PathNode *path)
{
	Budget *budget = table->budget;
	Size size = table->owner.field_size;
	TableField *field = budget_zeroed(budget, size);
	Size known = table->npaths;

	Assert(field_table_find(table, path) == NULL);
	table->fields = budget_reserve(budget, table->fields, &table->capacity, table->nfields + 1,
								   sizeof(TableField *));
	table->by_path = budget_reserve(budget, table->by_path, &table->npaths, (Size) path->number + 1,
									sizeof(TableField *));
	memset(table->by_path + known, 0, (table->npaths - known) * sizeof(TableField *));

	*field = (TableField){.path = path, .column = path->column, .number = table->nfields};
	if (table->owner.begin != NULL)
		table->owner.begin(table->owner.arg, table, field);
	table->fields[table->nfields++] = table->by_path[path->number] = field;
	path->holders++;
	table->arranged = false;
	return field;
}

/* Frees a field, whatever its counts.  The last field takes its number. */
void
field_table_drop(FieldTable *table, TableField *field)
{
	Assert(table->fields[field->number] == field);
	if (table->owner.end != NULL)
		table->owner.end(table->owner.arg, table, field);
	table->fields[field->number] = table->fields[--table->nfields];
	table->fields[field->number]->number = field->number;
	table->by_path[field->path->number] = NULL;
	field->path->holders--;
	table->arranged = false;
	budget_resize(table->budget, field->name, 0);
	pfree(field);
}

/* Stands for errdetail and errhint where there are too many paths.  See hint_ways_out. */
int
field_table_explain_width(const FieldTable *table, const char *other_ways)
{
	const char *object = path_format(path_tree_widest(table->tree));

	errdetail("Most of the paths lie in %s, whose keys may be data.", object);
	return hint_ways_out(table->budget->function, "Leave out",
						 psprintf("%s with exclude, %s", object, other_ways), NULL);
}

/* Refuses a new field that is one too many for a monitor to follow. */
void
field_table_check_limit(const FieldTable *table, const TableField *field)
{
	if (field->number >= MAX_FOLLOWED_FIELDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot follow more than %d paths in column \"%s\"", MAX_FOLLOWED_FIELDS,
					   field->column->name),
				field_table_explain_width(table, "all but the paths you want with fields"));
}

/* To be called when one of a field's counts has come to zero or left it. */
void
field_table_note_change(FieldTable *table, const TableField *field)
{
	table->version++;
	if (field_is_absent(field))
		table->arranged = false;
}

/* The fields stay, as if no row had been counted. */
void
field_table_reset_counts(FieldTable *table)
{
	for (int number = 0; number < table->nfields; number++)
	{
		TableField *field = table->fields[number];

		memset(field->kinds, 0, sizeof(field->kinds));
		field->rows = 0;
	}
	table->version++;
	table->arranged = false;
}

/*
 * Is it a path that no row has?  While a delete waits for its insert, some counts are negative, so
 * no sum of them can tell.
 */
bool
field_is_absent(const TableField *field)
{
	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
		if (field->kinds[kind] != 0)
			return false;
	return field->rows == 0 && field->column->is_document;
}

/* Of all kinds, objects and nulls included. */
int64
field_count_occurrences(const TableField *field)
{
	int64 count = 0;

	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
		count += field->kinds[kind];
	return count;
}

/* Gives the field its name, unless it has it. */
char *
field_table_name(const FieldTable *table, TableField *field)
{
	if (field->name == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(table->budget->context);

		field->name = path_format(field->path);
		MemoryContextSwitchTo(caller);
	}
	return field->name;
}

/* Field order, in which answers list fields: by column, and then by name.  Both must be named. */
int
field_compare(const TableField *a, const TableField *b)
{
	return a->column != b->column ? a->column->position - b->column->position
								  : strcmp(a->name, b->name);
}

static int
compare_fields(const void *a, const void *b)
{
	return field_compare(*(TableField *const *) a, *(TableField *const *) b);
}

/* Names all fields, and returns them in field order in a new array. */
TableField **
field_table_in_order(const FieldTable *table)
{
	TableField **fields = palloc(table->nfields * sizeof(TableField *));

	for (int number = 0; number < table->nfields; number++)
	{
		CHECK_FOR_INTERRUPTS();
		fields[number] = table->fields[number];
		field_table_name(table, fields[number]);
	}
	qsort(fields, table->nfields, sizeof(TableField *), compare_fields);
	return fields;
}

/*
 * Drops the paths that no row has, and numbers the other fields in field order.  Returns each
 * field's former number, or NULL if nothing has changed.
 */
int *
field_table_arrange(FieldTable *table)
{
	int nfields = table->nfields;
	int count = 0;
	bool changed = false;
	TableField **order;
	int *sources;

	if (table->arranged)
		return NULL;
	order = field_table_in_order(table);
	sources = palloc(nfields * sizeof(int));
	for (int i = 0; i < nfields; i++)
		sources[i] = order[i]->number;

	for (int i = 0; i < nfields; i++)
	{
		changed |= sources[i] != i || field_is_absent(order[i]);
		if (field_is_absent(order[i]))
			field_table_drop(table, order[i]);
		else
		{
			sources[count] = sources[i];
			order[count++] = order[i];
		}
	}
	for (int number = 0; number < count; number++)
	{
		table->fields[number] = order[number];
		order[number]->number = number;
	}
	Assert(count == table->nfields);
	table->arranged = true;
	pfree(order);
	return changed ? sources : NULL;
}
