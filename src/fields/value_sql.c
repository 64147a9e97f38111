/*
 * value_sql.c
 *	  Writes SQL that tests whether a field has a value, or sets it to one.
 *
 * The SQL is for users to run, and so follows the rule of safe_sql.c.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "extension.h"
#include "fields/field_sql.h"
#include "fields/value_sql.h"
#include "support/names.h"

/* What is so many steps into a document on the way to a value, as jsonb. */
static const char *
path_sql(const FieldValue *value, int depth)
{
	FieldSql document = field_sql_column(value->column, NULL, ARROWS_TIGHT);
	const List *steps = list_truncate(list_copy(value->steps), depth);

	return field_sql_follow(document, value->column->name, steps).sql;
}

static char *
is_missing_sql(const char *path)
{
	return psprintf("coalesce(jsonb_typeof(%s), 'null') IN ('null', 'object')", path);
}

/* Does a bare literal beside a column of this type take the column's type? */
static bool
needs_no_cast(Oid type)
{
	char category = TypeCategory(type);

	return category == TYPCATEGORY_STRING || category == TYPCATEGORY_BOOLEAN ||
		   category == TYPCATEGORY_DATETIME || type == INT2OID || type == INT4OID ||
		   type == INT8OID || type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID ||
		   type == UUIDOID || type == TIDOID || type == OIDOID;
}

static Operand
literal_of(const FieldValue *value)
{
	Oid type = value->column->type;
	char *literal;

	Assert(value->text != NULL || value->column->is_document);
	literal = quote_literal_cstr(value->text != NULL ? value->text : "null");
	if (value->column->is_document || needs_no_cast(type))
		return (Operand){literal, UNKNOWNOID};
	return (Operand){psprintf("%s::%s", literal, type_sql(type)), type};
}

static char *
column_match_sql(const FieldValue *value)
{
	Operand column = column_operand(value->column, NULL);

	if (value->text == NULL)
		return psprintf(type_is_rowtype(column.type) ? "pg_catalog.num_nulls(%s) = 1"
													 : "%s IS NULL",
						column_sql(value->column->name, NULL));
	if (!OidIsValid(lookup_type_cache(column.type, TYPECACHE_EQ_OPR)->eq_opr))
		return equality_sql(text_operand(column), text_operand(literal_of(value)), InvalidOid);
	return equality_sql(column, literal_of(value), InvalidOid);
}

/*
 * True where the field has the value.  The test for no value is never NULL, so it can be negated.
 */
char *
field_match_sql(FieldValue value)
{
	const char *path;

	if (!value.column->is_document)
		return column_match_sql(&value);
	path = path_sql(&value, list_length(value.steps));
	return value.text != NULL ? psprintf("%s = %s", path, literal_of(&value).sql)
							  : is_missing_sql(path);
}

/*
 * The same for a SELECT, which unlike an UPDATE must not run a domain's checks.  Reading a constant
 * with a domain inside would run them, so such a value is matched by its text.  Returns NULL if
 * its text is not reliable enough for that.
 */
char *
field_search_sql(FieldValue value)
{
	TypeTraits traits = type_traits(value.column->type, value.column->collation);

	if (!traits.has_domain || value.text == NULL)
		return field_match_sql(value);
	if (traits.text_varies)
		return NULL;
	return equality_sql(text_operand(column_operand(value.column, NULL)),
						(Operand){quote_literal_cstr(value.text), UNKNOWNOID}, InvalidOid);
}

/* Like field_match_sql, but also false where setting a missing path would overwrite other data. */
char *
field_guard_sql(FieldValue value)
{
	int nsteps = list_length(value.steps);
	List *conditions = NIL;

	if (!value.column->is_document || value.text != NULL)
		return field_match_sql(value);
	for (int depth = 0; depth < nsteps; depth++)
		conditions = lappend(conditions, is_missing_sql(path_sql(&value, depth)));
	return join_conditions(lappend(
		conditions, psprintf("coalesce(%s, 'null') IN ('null', '{}')", path_sql(&value, nsteps))));
}

/*
 * Takes from a list the values that have the first one's column, and its step at a depth from 1.
 * They must all have the same steps above that.
 */
static List *
take_branch(List **values, int depth)
{
	const FieldValue *first = linitial(*values);
	List *branch = NIL;
	ListCell *cell;

	foreach(cell, *values)
	{
		FieldValue *value = lfirst(cell);

		if (value->column != first->column ||
			(depth > 0 &&
			 strcmp(list_nth(value->steps, depth - 1), list_nth(first->steps, depth - 1)) != 0))
			continue;
		branch = lappend(branch, value);
		*values = foreach_delete_current(*values, cell);
	}
	return branch;
}

/* A branch's new value.  It creates the objects on the way, which one jsonb_set would not. */
static const char *
branch_sql(List *values, int depth)
{
	const FieldValue *first = linitial(values);
	char *sql;

	if (!first->column->is_document)
		return first->text != NULL ? literal_of(first).sql : "NULL";
	if (depth == list_length(first->steps))
		return cast_operand(literal_of(first), JSONBOID).sql;
	sql = psprintf("coalesce(nullif(%s, 'null'), '{}')", path_sql(first, depth));
	while (values != NIL)
	{
		const FieldValue *next = linitial(values);
		char *key = quote_literal_cstr(list_nth(next->steps, depth));

		sql = psprintf("jsonb_set(%s, ARRAY[%s], %s)", sql, key,
					   branch_sql(take_branch(&values, depth + 1), depth + 1));
	}
	return sql;
}

/* What follows SET, for FieldValues of which none lies within another.  It uses up the list. */
char *
fields_assignment_sql(List *values)
{
	List *assignments = NIL;

	while (values != NIL)
	{
		const ScopeColumn *column = ((FieldValue *) linitial(values))->column;
		const char *sql = branch_sql(take_branch(&values, 0), 0);

		if (column->type == JSONOID)
			sql = psprintf("%s(%s)", extension_function_sql("cod3_json"), sql);
		assignments =
			lappend(assignments, psprintf("%s = %s", column_sql(column->name, NULL), sql));
	}
	return join_names(assignments);
}
