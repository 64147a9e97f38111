/*
 * census.c
 *	  A monitor's schema: which fields its rows have, and of what types.
 *
 * It is a table of fields from which a path is dropped as soon as no row has it.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rows/census.h"

/*
 * Every path's name spells out those above it, so the names can be far larger than their tree.  On
 * its way into the published schema, the answer, history and a verdict, each is copied this often.
 */
#define NAME_COPIES 32

static const char *const json_types[NUM_JSON_TYPES] = {"array", "boolean", "number", "string"};

struct Census
{
	LeafFinder *finder;
	FieldTable *table;
	char **column_types; /* by position, as declared */
};

static int64
room_for_name(const TableField *field)
{
	return field->column->is_document ? (int64) path_name_length(field->path) * NAME_COPIES : 0;
}

static void
begin_field(void *arg, FieldTable *table, TableField *field)
{
	field_table_check_limit(table, field);
	budget_set_aside(table->budget, room_for_name(field));
}

static void
end_field(void *arg, FieldTable *table, TableField *field)
{
	budget_set_aside(table->budget, -room_for_name(field));
}

/* The scope must outlast the census, which is freed with the budget. */
Census *
census_create(Budget *budget, const Scope *scope)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Census *census = palloc(sizeof(Census));

	census->finder = leaf_finder_for(scope, budget);
	census->table = field_table_create(budget, census->finder->walk.tree,
									   (FieldOwner){sizeof(TableField), begin_field, end_field});
	census->column_types = palloc(scope->ncolumns * sizeof(char *));
	for (int i = 0; i < scope->ncolumns; i++)
	{
		Oid type;
		int32 typmod;
		Oid collation;

		get_atttypetypmodcoll(scope->relid, scope->columns[i].attnum, &type, &typmod, &collation);
		census->column_types[i] = format_type_with_typemod(type, typmod);
	}
	MemoryContextSwitchTo(caller);
	return census;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	const Census *census = arg;
	FieldTable *table = census->table;

	leaf_finder_read(census->finder, row);
	field_table_begin_row(table, copies);
	foreach_leaf(leaf, census->finder)
	{
		TableField *field = count_leaf(table, leaf);

		if (field->rows == 0 && field_is_absent(field))
			field_table_drop(table, field);
	}
}

RowSink
census_sink(Census *census)
{
	return (RowSink){accept_row, census};
}

/* Gives a field the counts of another, or with NULL none. */
static void
copy_counts(FieldTable *table, TableField *field, const TableField *source)
{
	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
	{
		int64 count = source != NULL ? source->kinds[kind] : 0;

		if ((count == 0) != (field->kinds[kind] == 0))
			field_table_note_change(table, field);
		field->kinds[kind] = count;
	}
	field->rows = source != NULL ? source->rows : 0;
}

/* In place of the sink, takes the counts of a consumer with which the census shares its paths. */
void
census_copy(Census *census, const FieldTable *counted)
{
	FieldTable *table = census->table;

	Assert(counted->tree == table->tree);
	for (int number = table->nfields - 1; number >= 0; number--)
	{
		TableField *field = table->fields[number];

		if (field->column->is_document)
			copy_counts(table, field, field_table_find(counted, field->path));
		if (field_is_absent(field))
			field_table_drop(table, field);
	}
	for (int number = 0; number < counted->nfields; number++)
	{
		const TableField *source = counted->fields[number];

		if (!field_is_absent(source) && field_table_find(table, source->path) == NULL)
			copy_counts(table, field_table_add(table, source->path), source);
	}
}

/* A positive number that stays the same only while the fields and their types do. */
uint64
census_version(const Census *census)
{
	return census->table->version;
}

int
census_size(const Census *census)
{
	return census->table->nfields;
}

static List *
types_of(const Census *census, const TableField *field)
{
	List *types = NIL;

	if (!field->column->is_document)
		return list_make1(census->column_types[field->column->position]);
	for (JsonType type = 0; type < NUM_JSON_TYPES; type++)
		if (field_count_type(field, type) != 0)
			types = lappend(types, pstrdup(json_types[type]));
	return types;
}

/* The CensusFields, in field order.  They last until the census takes another row. */
List *
census_fields(const Census *census)
{
	TableField **order = field_table_in_order(census->table);
	List *fields = NIL;

	for (int i = 0; i < census->table->nfields; i++)
	{
		CensusField *field = palloc(sizeof(CensusField));

		*field = (CensusField){order[i]->name, types_of(census, order[i]),
							   order[i]->column->is_document, order[i]->rows};
		fields = lappend(fields, field);
	}
	return fields;
}
