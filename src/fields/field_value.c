/*
 * field_value.c
 *	  Gets at one named field: in a query, and in a row.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fields/field_value.h"
#include "fields/path_tree.h"

/*
 * A column, as its base type; or for a document what is at the path, as jsonb, written the way a
 * user would write it in an index: doc->'a'->'b'.
 */
Expr *
field_value_expression(Relation rel, const FieldName *name)
{
	Form_pg_attribute column =
		TupleDescAttr(RelationGetDescr(rel), attnameAttNum(rel, name->column, false) - 1);
	Oid type = getBaseType(column->atttypid);
	ParseState *state = make_parsestate(NULL);
	Node *value = (Node *) makeVar(1, column->attnum, column->atttypid, column->atttypmod,
								   column->attcollation, 0);
	ListCell *cell;

	value = coerce_to_target_type(state, value, column->atttypid, type == JSONOID ? JSONBOID : type,
								  -1, COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
	foreach(cell, name->steps)
		value =
			(Node *) make_op(state, list_make2(makeString("pg_catalog"), makeString("->")), value,
							 (Node *) makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
												CStringGetTextDatum(lfirst(cell)), false, false),
							 NULL, -1);
	assign_expr_collations(state, value);
	return (Expr *) value;
}

/* The value of a path in one document, or NULL if it is missing, null or an object. */
JsonbValue *
document_leaf(const ScopeColumn *column, Datum document, const List *steps)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));
	ListCell *cell;

	jsonb_as_value(document_jsonb(column, document), value);
	foreach(cell, steps)
		if (!is_json_object(value) ||
			getKeyJsonValueFromContainer(value->val.binary.data, lfirst(cell),
										 (int) strlen(lfirst(cell)), value) == NULL)
			return NULL;
	return value->type == jbvNull || is_json_object(value) ? NULL : value;
}
