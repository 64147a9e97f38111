/*
 * field_sql.c
 *	  Renders a field as an expression, or as SQL that reads it.
 *
 * Expressions are for scans, and for comparing with what the catalogs hold.  SQL is for users to
 * run, and follows the rule of safe_sql.c.  Neither is made from the other.
 *
 * Both must give the values that a walk of the documents finds, whatever else the documents hold.
 * In particular, a path has no value where it is missing, null or an object.  A single jsonpath
 * would not do: in lax mode it takes a scalar for an array of one, and in strict mode it stops at
 * the first element that lacks a key.  So keys are followed with ->, and each array or map is
 * opened by a strict jsonpath of its own, whose failure is silent.
 *
 * The server's cast of json to jsonb fails on some values, as do its operators on json, so a json
 * column is read through cod3_jsonb and written through cod3_json.  See odd_json.c.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "extension.h"
#include "fields/field_sql.h"
#include "support/names.h"

/* A filter's function can rename the columns of a table that is open, and even swap their names. */
static void
report_renamed_column(Relation rel, const FieldName *name)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of relation \"%s\" was renamed during the call", name->column,
				   RelationGetRelationName(rel)),
			errhint("Do not rename columns in a function that a filter calls."));
}

static Node *
column_var(Relation rel, const FieldName *name)
{
	AttrNumber attnum = (AttrNumber) attnameAttNum(rel, name->column, false);
	Form_pg_attribute column;

	if (attnum == InvalidAttrNumber)
		report_renamed_column(rel, name);
	column = TupleDescAttr(RelationGetDescr(rel), attnum - 1);
	return (Node *) makeVar(1, attnum, column->atttypid, column->atttypmod, column->attcollation,
							0);
}

/* The type in which a column is read: its base type, except that json is read as jsonb. */
static Oid
reading_type(const Node *column)
{
	Oid type = getBaseType(exprType(column));

	return type == JSONOID ? JSONBOID : type;
}

static Node *
cast_node(Node *value, Oid type)
{
	return coerce_to_target_type(NULL, value, exprType(value), type, -1, COERCION_EXPLICIT,
								 COERCE_EXPLICIT_CAST, -1);
}

/* Applies a built-in operator to a value and a constant of type text. */
static Node *
apply_to_text(Node *value, char *operator_name, const char *text)
{
	Const *constant =
		makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false);

	return (Node *) make_op(make_parsestate(NULL),
							list_make2(makeString("pg_catalog"), makeString(operator_name)), value,
							(Node *) constant, NULL, -1);
}

static Expr *
with_collations(Node *expression)
{
	assign_expr_collations(make_parsestate(NULL), expression);
	return (Expr *) expression;
}

static Expr *
follow_keys(Node *value, const List *keys, char *last_arrow)
{
	for (int i = 0; i < list_length(keys); i++)
		value =
			apply_to_text(value, i + 1 < list_length(keys) ? "->" : last_arrow, list_nth(keys, i));
	return with_collations(value);
}

static Node *
innermost_operand(Node *node)
{
	List *arguments = IsA(node, FuncExpr) ? ((FuncExpr *) node)->args
					  : IsA(node, OpExpr) ? ((OpExpr *) node)->args
										  : NIL;

	return arguments != NIL ? innermost_operand(linitial(arguments)) : node;
}

/* Does an index of all rows have a key that begins by computing this? */
static bool
starts_index_key(Relation rel, const Node *operand)
{
	bool found = false;
	ListCell *index;
	ListCell *key;

	foreach(index, RelationGetIndexList(rel))
	{
		HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(index)));
		bool is_null;
		Datum keys;

		if (row == NULL)
			continue;
		keys = SysCacheGetAttr(INDEXRELID, row, Anum_pg_index_indexprs, &is_null);
		if (!is_null && ((Form_pg_index) GETSTRUCT(row))->indisvalid &&
			heap_attisnull(row, Anum_pg_index_indpred, NULL))
			foreach(key, (List *) stringToNode(TextDatumGetCString(keys)))
				found |= equal(innermost_operand(lfirst(key)), operand);
		ReleaseSysCache(row);
	}
	return found;
}

/* An index on the server's cast is of use only to that cast, and proves that it does not fail. */
static Node *
read_column(Relation rel, Node *column)
{
	Node *cast = cast_node(column, reading_type(column));
	bool covers_children = !rel->rd_rel->relhassubclass || rel->rd_rel->relkind != RELKIND_RELATION;

	if (getBaseType(exprType(column)) != JSONOID ||
		(covers_children && starts_index_key(rel, cast)))
		return cast;
	return (Node *) makeFuncExpr(extension_json_cast(), JSONBOID,
								 list_make1(cast_node(column, JSONOID)), InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

/* A column as its base type, or whatever is at a path as jsonb: doc->'a'->'b'. */
Expr *
field_expression(Relation rel, const FieldName *name)
{
	return follow_keys(read_column(rel, column_var(rel, name)), name->steps, "->");
}

/* What the parser would make of field_index_sql, and so what an index on the field holds. */
Expr *
field_index_expression(Relation rel, const FieldName *name)
{
	Node *column = column_var(rel, name);

	if (name->steps == NIL)
		return (Expr *) column;
	return follow_keys(cast_node(column, getBaseType(exprType(column))), name->steps, "->>");
}

/* True where a field is NULL, or in a document missing or null.  An object is not null. */
Expr *
field_is_null_expression(Relation rel, const FieldName *name)
{
	NullTest *test = makeNode(NullTest);
	Node *type;

	test->arg = field_expression(rel, name);
	test->nulltesttype = IS_NULL;
	if (exprType((Node *) test->arg) != JSONBOID)
		return (Expr *) test;
	type = (Node *) makeFuncExpr(F_JSONB_TYPEOF, TEXTOID, list_make1(copyObjectImpl(test->arg)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	return with_collations(
		(Node *) make_orclause(list_make2(test, apply_to_text(type, "=", "null"))));
}

static const char *
document_sql(Operand column)
{
	return column.type == JSONOID
			   ? psprintf("%s(%s)", extension_function_sql("cod3_jsonb"), column.sql)
			   : column.sql;
}

/* The alias of the column's table may be NULL. */
FieldSql
field_sql_column(const ScopeColumn *column, const char *alias, ArrowLayout layout)
{
	if (!column->is_document)
		return (FieldSql){column_sql(column->name, alias), false, layout};
	return (FieldSql){document_sql(column_operand(column, alias)), true, layout};
}

static char *
arrow_sql(FieldSql member, const char *arrow)
{
	const char *key = text_constant_sql(member.key);

	if (member.layout == ARROWS_TIGHT)
		return psprintf("%s%s%s", member.object, arrow, key);
	if (member.layout == ARROWS_SPACED)
		return psprintf("%s %s %s", member.object, arrow, key);
	return psprintf("(%s %s %s)", member.object, arrow, key);
}

FieldSql
field_sql_key(FieldSql object, const char *key)
{
	FieldSql member = {NULL, true, object.layout, key, object.sql};

	Assert(object.in_document && key != NULL);
	member.sql = arrow_sql(member, "->");
	return member;
}

/*
 * A query about elements has a column for the element at each [*] of their path.  It is called by
 * the element's own name, unless that is too long for a column.  See rows_from_sql.
 */
const char *
element_column_sql(const char *column, const List *steps, int nsteps)
{
	char *name = field_name_format(
		&(FieldName){unconstify(char *, column), list_truncate(list_copy(steps), nsteps)});

	return quote_identifier(strlen(name) < NAMEDATALEN ? name : psprintf("[*] at step %d", nsteps));
}

/* A path in a column's document.  One that has a [*] begins at the column for that element. */
FieldSql
field_sql_follow(FieldSql document, const char *column, const List *steps)
{
	int first = count_steps_to_element(steps);
	FieldSql field = document;

	if (first > 0)
		field = (FieldSql){element_column_sql(column, steps, first), true, document.layout};
	for (int i = first; i < list_length(steps); i++)
		field = field_sql_key(field, list_nth(steps, i));
	return field;
}

/* Like field_is_null_expression, for a field in an element, which no expression can reach. */
char *
field_is_null_sql(const FieldName *in_element)
{
	FieldSql field =
		field_sql_follow((FieldSql){.layout = ARROWS_TIGHT}, in_element->column, in_element->steps);

	return psprintf("coalesce(jsonb_typeof(%s), 'null') = 'null'", field.sql);
}

static FieldSql
query_members(FieldSql holder, const char *jsonpath)
{
	return (FieldSql){psprintf("pg_catalog.jsonb_path_query(%s, %s, silent => true)", holder.sql,
							   quote_literal_cstr(jsonpath)),
					  true, holder.layout};
}

/* Returns a row for each element of a JSON array or an SQL array. */
FieldSql
field_sql_elements(FieldSql array)
{
	if (array.in_document)
		return query_members(array, "strict $[*]");
	return (FieldSql){psprintf("pg_catalog.unnest(%s)", array.sql), false, array.layout};
}

/* Returns a row for each value in an object, leaving out those of some keys. */
FieldSql
field_sql_entries(FieldSql map, const List *except_keys)
{
	StringInfoData path;

	if (except_keys == NIL)
		return query_members(map, "strict $.*");
	initStringInfo(&path);
	for (int i = 0; i < list_length(except_keys); i++)
	{
		appendStringInfoString(&path,
							   i == 0 ? "strict $.keyvalue() ? (@.key != " : " && @.key != ");
		escape_json(&path, list_nth(except_keys, i));
	}
	appendStringInfoString(&path, ").value");
	return query_members(map, path.data);
}

/* A path's value, or NULL where that is an object. */
FieldSql
field_sql_without_objects(FieldSql field, bool without_arrays)
{
	field.sql =
		psprintf("pg_catalog.jsonb_path_query_first(%s, 'strict $ ? (@.type() != \"object\"%s)')",
				 field.sql, without_arrays ? " && @.type() != \"array\"" : "");
	field.key = NULL;
	return field;
}

/*
 * A path as text, or any other field as it is.  Objects, or both objects and arrays, can be made to
 * give NULL, but the plain ->> without that is what users index.
 */
const char *
field_sql_as_text(FieldSql field, bool skip_objects, bool skip_arrays)
{
	Assert(skip_objects || !skip_arrays);
	if (!field.in_document)
		return field.sql;
	if (skip_objects)
		field = field_sql_without_objects(field, skip_arrays);
	return field.key != NULL ? arrow_sql(field, "->>") : psprintf("%s #>> '{}'::text[]", field.sql);
}

/* A field the way that queries and indexes read it: a path as text, and json without a cast. */
char *
field_index_sql(const ScopeColumn *column, const List *steps)
{
	FieldSql document = {column_operand(column, NULL).sql, true, ARROWS_TIGHT};

	if (steps == NIL)
		return pstrdup(column_sql(column->name, NULL));
	return psprintf(
		"(%s)", field_sql_as_text(field_sql_follow(document, column->name, steps), false, false));
}

/* SQL that is NULL where the field has no value, and sorts so that equal values come together. */
char *
field_comparable_sql(Relation rel, const FieldName *name)
{
	Node *column = column_var(rel, name);
	Oid type = getBaseType(exprType(column));
	FieldSql field = {column_sql(name->column, NULL), reading_type(column) == JSONBOID,
					  ARROWS_PARENTHESIZED};

	if (exprType(column) != type || exprTypmod(column) >= 0)
		field.sql = psprintf("(%s)::%s", field.sql, format_type_with_typemod(type, -1));
	field.sql = document_sql((Operand){field.sql, type});
	field = field_sql_follow(field, name->column, name->steps);
	if (field.in_document)
		return psprintf("CASE WHEN jsonb_typeof(%s) NOT IN ('object', 'null') THEN %s END",
						field.sql, field.sql);
	if (OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		return pstrdup(field.sql);
	return pstrdup(text_operand((Operand){field.sql, type}).sql);
}
