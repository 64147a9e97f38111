/*
 * declared_keys.c
 *	  Reads from the catalogs which keys and indexes a table has or could have.
 */
#include "compat.h"

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "design/declared_keys.h"
#include "fields/field_sql.h"

/* Can a B-tree or a statistics object take the column?  A document stands for its paths. */
bool
column_is_sortable(Relation rel, AttrNumber attnum)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), attnum - 1);

	return (column->attgenerated == '\0' || column->attgenerated == ATTRIBUTE_GENERATED_STORED) &&
		   (getBaseType(column->atttypid) == JSONOID ||
			OidIsValid(lookup_type_cache(column->atttypid, TYPECACHE_LT_OPR)->lt_opr));
}

/* Returns the expressions that an index or a statistics object on some FieldNames would have. */
List *
index_expressions(Relation rel, const List *names)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, names)
		expressions = lappend(expressions, field_index_expression(rel, lfirst(cell)));
	return expressions;
}

/* The same for a column that the catalogs name. */
Expr *
column_index_expression(Relation rel, AttrNumber attnum)
{
	return field_index_expression(
		rel, &(FieldName){get_attname(RelationGetRelid(rel), attnum, false), NIL});
}

/* Returns the key columns of a unique index on all rows, or else NIL. */
static List *
unique_expressions(Relation rel, Relation index, bool to_refer_to)
{
	Form_pg_index form = index->rd_index;
	List *computed = RelationGetIndexExpressions(index);
	List *expressions = NIL;
	int next = 0;

	if (!form->indisunique || !form->indisvalid || RelationGetIndexPredicate(index) != NIL ||
		(to_refer_to && !form->indimmediate))
		return NIL;
	for (int i = 0; i < form->indnkeyatts; i++)
		expressions =
			lappend(expressions, form->indkey.values[i] == InvalidAttrNumber
									 ? list_nth(computed, next++)
									 : column_index_expression(rel, form->indkey.values[i]));
	return expressions;
}

/* Is a unique index on none but these fields?  To be referred to, it needs them all. */
bool
has_unique_index(Relation rel, const List *names, bool to_refer_to)
{
	List *wanted = index_expressions(rel, names);
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		List *own = unique_expressions(rel, index, to_refer_to);

		found |= own != NIL && list_difference(own, wanted) == NIL &&
				 (!to_refer_to || list_difference(wanted, own) == NIL);
		index_close(index, AccessShareLock);
	}
	return found;
}

/* Do just these columns refer to some table? */
bool
has_foreign_key(Relation rel, const Bitmapset *attnums)
{
	ListCell *cell;

	foreach(cell, RelationGetFKeyList(rel))
	{
		const ForeignKeyCacheInfo *key = lfirst(cell);
		Bitmapset *own = NULL;

		for (int i = 0; i < key->nkeys; i++)
			own = bms_add_member(own, key->conkey[i]);
		if (bms_equal(own, attnums))
			return true;
	}
	return false;
}
