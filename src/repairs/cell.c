/*
 * cell.c
 *	  Words the SQL that tests and sets one field of a row.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "repairs/cell.h"
#include "rows/safe_sql.h"

Cell
cell_of(const Encoder *encoder, int field, Code code)
{
	const EncodedField *own = &encoder->fields[field];

	return (Cell){own->name, &encoder->scope->columns[own->column], own->coder, code};
}

/* The keys that lead to the field within its column. */
List *
cell_steps(const Cell *cell)
{
	FieldName name;

	return cell->column->is_document && field_name_parse(cell->name, &name) ? name.steps : NIL;
}

/* NULL for a NULL.  A JSON string has no quotes. */
char *
cell_text(const Cell *cell)
{
	bool is_json;

	return cell->code != NULL_CODE ? coder_text(cell->coder, cell->code, &is_json) : NULL;
}

char *
cell_json(const Cell *cell)
{
	bool is_json = true;
	char *text = cell->code != NULL_CODE ? coder_text(cell->coder, cell->code, &is_json) : "null";
	StringInfoData json;

	if (is_json)
		return text;
	initStringInfo(&json);
	escape_json(&json, text);
	return json.data;
}

/* What is so many steps into a document, as jsonb. */
static char *
path_sql(const ScopeColumn *column, const List *steps, int depth)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, cast_operand(column_operand(column, NULL), JSONBOID).sql);
	for (int i = 0; i < depth; i++)
		appendStringInfo(&sql, "->%s", text_constant_sql(list_nth(steps, i)));
	return sql.data;
}

/* A field the way that queries and indexes read it, which for a path is as text. */
char *
indexable_sql(const ScopeColumn *column, const List *steps)
{
	StringInfoData sql;

	if (steps == NIL)
		return pstrdup(quote_identifier(column->name));
	initStringInfo(&sql);
	appendStringInfo(&sql, "(%s", column_operand(column, NULL).sql);
	for (int i = 0; i < list_length(steps); i++)
		appendStringInfo(&sql, i + 1 < list_length(steps) ? "->%s" : "->>%s)",
						 text_constant_sql(list_nth(steps, i)));
	return sql.data;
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
literal_of(const Cell *cell)
{
	Oid type = cell->column->type;
	char *literal =
		quote_literal_cstr(cell->column->is_document ? cell_json(cell) : cell_text(cell));

	if (cell->column->is_document || needs_no_cast(type))
		return (Operand){literal, UNKNOWNOID};
	return (Operand){psprintf("%s::%s", literal, type_sql(type)), type};
}

static char *
column_match_sql(const Cell *cell)
{
	Operand column = column_operand(cell->column, NULL);

	if (cell->code == NULL_CODE)
		return psprintf(type_is_rowtype(column.type) ? "pg_catalog.num_nulls(%s) = 1"
													 : "%s IS NULL",
						quote_identifier(cell->column->name));
	if (!OidIsValid(lookup_type_cache(column.type, TYPECACHE_EQ_OPR)->eq_opr))
		return equality_sql(text_operand(column), text_operand(literal_of(cell)), InvalidOid);
	return equality_sql(column, literal_of(cell), InvalidOid);
}

/* True where the field has the cell's value, and never NULL if that is NULL. */
char *
cell_match_sql(const Cell *cell)
{
	List *steps = cell_steps(cell);
	char *path;

	if (!cell->column->is_document)
		return column_match_sql(cell);
	path = path_sql(cell->column, steps, list_length(steps));
	if (cell->code == NULL_CODE)
		return psprintf("coalesce(jsonb_typeof(%s), 'null') IN ('null', 'object')", path);
	return psprintf("%s = %s", path, literal_of(cell).sql);
}

/*
 * The same for a SELECT, which unlike an UPDATE must not run a domain's checks, as a constant with
 * one inside would.  Such a value is matched by its text, and if that is unreliable this is NULL.
 */
char *
cell_search_sql(const Cell *cell)
{
	TypeTraits traits = type_traits(cell->column->type, cell->column->collation);

	if (!traits.has_domain || cell->code == NULL_CODE)
		return cell_match_sql(cell);
	if (traits.text_varies)
		return NULL;
	return equality_sql(text_operand(column_operand(cell->column, NULL)),
						(Operand){quote_literal_cstr(cell_text(cell)), UNKNOWNOID}, InvalidOid);
}

/* Like cell_match_sql, but false also where setting a missing path would overwrite something else.
 */
char *
cell_guard_sql(const Cell *cell)
{
	List *steps = cell_steps(cell);
	List *conditions = NIL;

	if (!cell->column->is_document || cell->code != NULL_CODE)
		return cell_match_sql(cell);
	for (int depth = 0; depth < list_length(steps); depth++)
		conditions =
			lappend(conditions, psprintf("coalesce(jsonb_typeof(%s), 'null') IN ('null', 'object')",
										 path_sql(cell->column, steps, depth)));
	return join_conditions(
		lappend(conditions, psprintf("coalesce(%s, 'null') IN ('null', '{}')",
									 path_sql(cell->column, steps, list_length(steps)))));
}

/* Takes from a list the Cells that have its first one's column, and its steps down to a depth. */
static List *
take_branch(List **cells, int depth)
{
	const Cell *first = linitial(*cells);
	List *branch = NIL;
	ListCell *item;

	foreach(item, *cells)
	{
		Cell *cell = lfirst(item);

		if (cell->column != first->column ||
			strcmp(path_sql(cell->column, cell_steps(cell), depth),
				   path_sql(first->column, cell_steps(first), depth)) != 0)
			continue;
		branch = lappend(branch, cell);
		*cells = foreach_delete_current(*cells, item);
	}
	return branch;
}

/* A branch's new value.  It creates the objects on the way, which one jsonb_set would not. */
static const char *
branch_sql(List *cells, int depth)
{
	const Cell *first = linitial(cells);
	char *sql;

	if (!first->column->is_document)
		return literal_of(first).sql;
	if (depth == list_length(cell_steps(first)))
		return cast_operand(literal_of(first), JSONBOID).sql;
	sql = psprintf("coalesce(nullif(%s, 'null'), '{}')",
				   path_sql(first->column, cell_steps(first), depth));
	while (cells != NIL)
	{
		char *key = quote_literal_cstr(list_nth(cell_steps(linitial(cells)), depth));

		sql = psprintf("jsonb_set(%s, ARRAY[%s], %s)", sql, key,
					   branch_sql(take_branch(&cells, depth + 1), depth + 1));
	}
	return sql;
}

/* What follows SET, for Cells of which none lies within another.  It uses up the list. */
char *
cells_assignment_sql(List *cells)
{
	List *assignments = NIL;

	while (cells != NIL)
	{
		const char *column = quote_identifier(((const Cell *) linitial(cells))->column->name);

		assignments = lappend(assignments,
							  psprintf("%s = %s", column, branch_sql(take_branch(&cells, 0), 0)));
	}
	return join_names(assignments);
}

char *
join_conditions(const List *conditions)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach(cell, conditions)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? " AND " : "", (const char *) lfirst(cell));
	return conditions != NIL ? sql.data : "true";
}
