/*
 * field_counts.c
 *	  Lets a test feed signed documents to a table of fields, through arrays and maps.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/array.h"
#include "utils/json.h"

#include "fields/field_table.h"
#include "fields/json_text.h"
#include "fields/path_walk.h"

PG_MODULE_MAGIC;

/* A second table shares the tree, and is freed and made anew after so many rows. */
#define ROWS_PER_SHORT_LIFE 7

typedef struct CountingWalk
{
	PathWalk walk;
	FieldTable *table;
} CountingWalk;

static bool
count_value(PathWalk *walk, PathNode *path, const JsonbValue *json)
{
	FieldTable *table = ((CountingWalk *) walk)->table;
	Value value;

	value_of_json(&value, json);
	field_table_count(table, field_table_enter(table, path), value.kind);
	return true;
}

static bool
always(PathWalk *walk, const PathNode *parent, const JsonbValue *json)
{
	return true;
}

static void
count_document(FieldTable *table, Jsonb *document, int copies)
{
	CountingWalk counting = {{table->tree, true, count_value, always}, table};
	JsonbValue value;

	jsonb_as_value(document, &value);
	field_table_begin_row(table, copies);
	path_walk(&counting.walk, table->tree->roots[0], &value);
}

static FieldTable *
make_table(PathTree *tree)
{
	return field_table_create(budget_within(tree->budget), tree, (FieldOwner){sizeof(TableField)});
}

static void
append_field(StringInfo json, const TableField *field)
{
	const int64 *kinds = field->kinds;
	const int64 counts[] = {field->rows,		  kinds[VALUE_ARRAY],
							kinds[VALUE_BOOLEAN], kinds[VALUE_INTEGER] + kinds[VALUE_DECIMAL],
							kinds[VALUE_STRING],  kinds[VALUE_OBJECT],
							kinds[VALUE_NULL]};

	appendStringInfoString(json, field->number > 0 ? ", [" : "[");
	escape_json(json, field->name);
	for (size_t i = 0; i < lengthof(counts); i++)
		appendStringInfo(json, ", %lld", (long long) counts[i]);
	appendStringInfoChar(json, ']');
}

/*
 * Takes documents and as many numbers of copies.  The column is "doc", and doc.map is a map with
 * the one member "fixed".  Returns the fields in order, and the most paths that the tree ever had.
 */
SQL_FUNCTION(count_fields);
Datum
count_fields(PG_FUNCTION_ARGS)
{
	ArrayIterator documents = array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	ArrayIterator copies = array_create_iterator(PG_GETARG_ARRAYTYPE_P(1), 0, NULL);
	ScopeColumn column = {.name = "doc",
						  .type = JSONBOID,
						  .is_document = true,
						  .kept = list_make2(NIL, list_make2("map", "fixed"))};
	Budget *budget = budget_unlimited();
	PathTree *tree = path_tree_create(budget, &column, 1);
	FieldTable *table = make_table(tree);
	FieldTable *short_lived = make_table(tree);
	int most_paths = 0;
	StringInfoData json;
	Datum document;
	Datum count;
	bool is_null;

	path_any_key(tree, path_enter(tree, &column, list_make1("map")));
	while (array_iterate(documents, &document, &is_null) && array_iterate(copies, &count, &is_null))
	{
		count_document(short_lived, DatumGetJsonbP(document), 1);
		count_document(table, DatumGetJsonbP(document), DatumGetInt32(count));
		most_paths = Max(most_paths, tree->sizes[0]);
		if (short_lived->row_number == ROWS_PER_SHORT_LIFE)
		{
			budget_release(short_lived->budget);
			short_lived = make_table(tree);
		}
		field_table_arrange(table);
		path_tree_prune(tree);
	}

	initStringInfo(&json);
	appendStringInfo(&json, "{\"most_paths\": %d, \"fields\": [", most_paths);
	for (int number = 0; number < table->nfields; number++)
		append_field(&json, table->fields[number]);
	appendStringInfoString(&json, "]}");
	budget_release(budget);
	PG_RETURN_JSONB_P(json_string_to_jsonb(json.data));
}
