/*
 * shape_sql.c
 *	  Writes the SQL that reads a field of a shape.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "fields/lenient.h"
#include "schema/shape_sql.h"

/* The keys of a map that have paths of their own. */
static List *
member_keys(const PathNode *map)
{
	List *keys = NIL;

	for (int i = 0; i < map->nmembers; i++)
		keys = lappend(keys, unconstify(char *, map->members[i]->key.bytes));
	return keys;
}

FieldSql
path_field_sql(const PathNode *path, Origin origin)
{
	if (origin.group != NULL && path == origin.group->base.path)
		return (FieldSql){"e.element", path->column->is_document, ARROWS_SPACED};
	if (path->step == STEP_COLUMN)
		return field_sql_column(path->column, origin.alias, ARROWS_SPACED);
	if (path->step == STEP_KEY)
		return field_sql_key(path_field_sql(path->parent, origin), path->key.bytes);
	if (path->step == STEP_ELEMENTS)
		return field_sql_elements(path_field_sql(path->parent, origin));
	return field_sql_entries(path_field_sql(path->parent, origin), member_keys(path->parent));
}

/* A path as text, or a column as it is.  An object in a value's place is NULL. */
const char *
field_value_sql(const Field *field, Origin origin, bool with_arrays)
{
	const int64 *kinds = field->base.kinds;
	bool has_others = kinds[VALUE_OBJECT] > 0 || (kinds[VALUE_ARRAY] > 0 && !with_arrays);

	return field_sql_as_text(path_field_sql(field->base.path, origin), has_others,
							 has_others && !with_arrays);
}

/* For a select list.  Inside an array or a map, it returns a row for each member. */
char *
field_select_sql(const Field *field)
{
	return pstrdup(field_value_sql(field, (Origin){NULL}, true));
}

/*
 * The same with one value for each row of the table.  In a select list, functions that return rows
 * run in step: they pair the elements of unrelated arrays, and drop a row that has none.
 */
char *
field_row_sql(const Field *field)
{
	char *sql = field_select_sql(field);

	return field->group != NULL ? psprintf("ARRAY(SELECT %s)", sql) : sql;
}

/* As field_select_sql, in the type that it is read as.  Placeholders and misfits are NULL. */
const char *
field_typed_sql(const Field *field, const FieldFormat *format)
{
	const PathNode *path = field->base.path;
	FieldSql sql = path_field_sql(path, (Origin){NULL});
	Operand value;

	/* An object is no value, and only cod3_to_jsonb would take it for one. */
	if (format->type == HIDDEN_JSON && field->base.kinds[VALUE_OBJECT] > 0)
		sql = field_sql_without_objects(sql, false);
	value = (Operand){sql.sql, field_in_document(field) ? JSONBOID : field->type.id};
	if (!field_in_document(field) && path->step == STEP_COLUMN)
		value = column_operand(path->column, NULL);
	return lenient_read_sql(format, value, &field->type).sql;
}
