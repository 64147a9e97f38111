/*
 * key_index.c
 *	  Finds an index by which the rows that have given values in some fields can be looked up.
 *
 * An index serves if a lookup reads little besides the wanted rows: its first columns are the
 * fields, in any order, or it is unique on some of them.  A partitioned table needs the same on all
 * its partitions.
 *
 * Only the catalogs are read, so neither the table nor its indexes need be locked.  What is found
 * may be gone at any time.  That can only cost time, since a probe is an ordinary query.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "fields/equality.h"
#include "fields/field_sql.h"
#include "rules/key_index.h"
#include "support/catalog_scan.h"
#include "support/identity.h"
#include "support/names.h"

/* A table, or one of its partitions, whose columns may be in another order. */
typedef struct Member
{
	const IndexSearch *search;
	Oid relid;
	bool lacks_column;
} Member;

static Form_pg_index
index_form(HeapTuple row)
{
	return (Form_pg_index) GETSTRUCT(row);
}

/*
 * The planner passes over an index that was built on updated rows, until all transactions that are
 * older than it have ended.  Each probe would meanwhile read the whole table.
 */
static bool
is_pending(HeapTuple row)
{
	return index_form(row)->indcheckxmin &&
		   !TransactionIdPrecedes(HeapTupleHeaderGetXmin(row->t_data), TransactionXmin);
}

/* Returns copies of their rows in pg_index. */
static List *
valid_indexes(Oid relid, bool with_pending)
{
	Relation catalog = table_open(IndexRelationId, AccessShareLock);
	List *rows = NIL;
	SysScanDesc scan;
	HeapTuple row;

	scan = scan_by_oid(catalog, IndexIndrelidIndexId, Anum_pg_index_indrelid, relid, NULL);
	while ((row = systable_getnext(scan)) != NULL)
		if (index_form(row)->indisvalid && (with_pending || !is_pending(row)))
			rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

/* The table's column of a name, which may be NULL; or NULL if there is none. */
static Var *
column_of(Oid relid, const char *name)
{
	HeapTuple row = name != NULL ? SearchSysCacheCopyAttName(relid, name) : NULL;
	Form_pg_attribute column = row != NULL ? (Form_pg_attribute) GETSTRUCT(row) : NULL;

	return column != NULL ? makeVar(1, column->attnum, column->atttypid, column->atttypmod,
									column->attcollation, 0)
						  : NULL;
}

static Node *
in_table_columns(Node *node, Member *member)
{
	Var *column;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, in_table_columns, (void *) member);
	column = column_of(member->search->relid,
					   get_attname(member->relid, ((Var *) node)->varattno, true));
	member->lacks_column |= column == NULL;
	return column != NULL ? (Node *) column : node;
}

static Node *
stored_tree(HeapTuple index, AttrNumber attnum, Member *member)
{
	bool is_null;
	Datum tree = SysCacheGetAttr(INDEXRELID, index, attnum, &is_null);

	return is_null ? NULL : in_table_columns(stringToNode(TextDatumGetCString(tree)), member);
}

static Oid
stored_oid(HeapTuple index, AttrNumber attnum, int position)
{
	bool is_null;

	return ((oidvector *) DatumGetPointer(SysCacheGetAttr(INDEXRELID, index, attnum, &is_null)))
		->values[position];
}

Oid
default_equality(Oid type)
{
	return lookup_type_cache(getBaseType(type), TYPECACHE_EQ_OPR)->eq_opr;
}

/* Takes off a cast unless it changes which values are equal, as one from citext to text does. */
static Node *
without_neutral_cast(Node *node)
{
	Node *argument = IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : node;

	return default_equality(exprType(argument)) == default_equality(exprType(node)) ? argument
																					: node;
}

/* Is it the column, with an arrow for each of the first so many steps?  The last may give text. */
static bool
reads_field(Node *node, const Var *column, const List *steps, int nsteps)
{
	const OpExpr *arrow = (const OpExpr *) node;
	const Const *key;
	Oid function;

	if (nsteps == 0)
		return equal(without_neutral_cast(node), column);
	if (!IsA(node, OpExpr))
		return false;
	function = get_opcode(arrow->opno);
	if (function != F_JSONB_OBJECT_FIELD && function != F_JSONB_OBJECT_FIELD_TEXT)
		return false;
	key = lsecond(arrow->args);
	return IsA(key, Const) && !key->constisnull &&
		   strcmp(TextDatumGetCString(key->constvalue), list_nth(steps, nsteps - 1)) == 0 &&
		   reads_field(linitial(arrow->args), column, steps, nsteps - 1);
}

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* Does a column of an index find what is equal by the default equality of its key? */
static bool
has_equality(HeapTuple index, int position, Node *key, bool seeks_nulls)
{
	Oid collation = stored_oid(index, Anum_pg_index_indcollation, position);
	HeapTuple row =
		SearchSysCacheCopy1(CLAOID, stored_oid(index, Anum_pg_index_indclass, position));
	Form_pg_opclass opclass = row != NULL ? (Form_pg_opclass) GETSTRUCT(row) : NULL;

	return opclass != NULL &&
		   (opclass->opcmethod == BTREE_AM_OID ||
			(opclass->opcmethod == HASH_AM_OID && !seeks_nulls)) &&
		   op_in_opfamily(default_equality(exprType(key)), opclass->opcfamily) &&
		   (collation == exprCollation(key) ||
			(is_deterministic(collation) && is_deterministic(exprCollation(key))));
}

/* Returns the position of the field that a key reads, or -1. */
static int
find_field(const IndexSearch *search, Node *key)
{
	for (int i = 0; i < list_length(search->fields); i++)
	{
		const FieldName *name = list_nth(search->fields, i);

		if (reads_field(key, column_of(search->relid, name->column), name->steps,
						list_length(name->steps)))
			return search->paths_as_text && getBaseType(exprType(key)) == JSONBOID ? -1 : i;
	}
	return -1;
}

/* Takes the index's first columns, as far as they are fields.  Returns how many those are. */
static int
match_columns(KeyIndex *found, HeapTuple index, Member *member)
{
	const IndexSearch *search = member->search;
	List *expressions = (List *) stored_tree(index, Anum_pg_index_indexprs, member);
	int next_expression = 0;
	int count = 0;

	for (; count < index_form(index)->indnkeyatts; count++)
	{
		AttrNumber attnum = index_form(index)->indkey.values[count];
		Node *key =
			attnum == InvalidAttrNumber
				? list_nth(expressions, next_expression++)
				: (Node *) column_of(search->relid, get_attname(member->relid, attnum, true));
		int field = key != NULL ? find_field(search, key) : -1;

		if (field < 0 || list_nth(found->keys, field) != NULL ||
			!has_equality(index, count, key, search->seeks_nulls))
			break;
		lfirst(list_nth_cell(found->keys, field)) = key;
		lfirst_oid(list_nth_cell(found->collations, field)) =
			stored_oid(index, Anum_pg_index_indcollation, count);

		/* The numbers 1 and 1.0 are equal, but not as text. */
		found->proves_unique &= attnum != InvalidAttrNumber || exprType(key) == JSONBOID;
	}
	return count;
}

/* Simplifying calls the functions of the table's owner, whoever is asking. */
static bool
implies_for_owner(Oid relid, List *conditions, Expr *predicate)
{
	HeapTuple table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	Identity identity;
	bool implies;

	if (table == NULL)
		return false;
	identity = identity_assume(((Form_pg_class) GETSTRUCT(table))->relowner);
	implies = predicate_implied_by(
		(List *) eval_const_expressions(NULL, (Node *) make_ands_implicit(predicate)),
		(List *) eval_const_expressions(NULL, (Node *) conditions), false);
	identity_restore(&identity);
	return implies;
}

static NullTest *
is_not_null(Expr *key)
{
	NullTest *test = makeNode(NullTest);

	test->arg = key;
	test->nulltesttype = IS_NOT_NULL;
	return test;
}

static bool
has_all_wanted_rows(const KeyIndex *index, const IndexSearch *search)
{
	List *known = list_copy(search->conditions);
	ListCell *cell;

	if (index->predicate == NULL)
		return true;
	foreach(cell, search->seeks_nulls ? NIL : index->keys)
		if (lfirst(cell) != NULL && !type_is_rowtype(exprType(lfirst(cell))))
			known = lappend(known, is_not_null(lfirst(cell)));
	return implies_for_owner(search->relid, known, index->predicate);
}

/* Returns NULL if the index does not serve. */
static KeyIndex *
judge_index(HeapTuple index, Member member)
{
	const IndexSearch *search = member.search;
	Form_pg_index form = index_form(index);
	KeyIndex *found = palloc0(sizeof(KeyIndex));
	bool is_unique;
	int count;

	for (int i = 0; i < list_length(search->fields); i++)
	{
		found->keys = lappend(found->keys, NULL);
		found->collations = lappend_oid(found->collations, InvalidOid);
	}

	/* Duplicates that the snapshot sees may have been deleted before a newer index was built. */
	found->proves_unique =
		form->indimmediate && member.relid == search->relid &&
		!XidInMVCCSnapshot(HeapTupleHeaderGetXmin(index->t_data), GetActiveSnapshot());
	count = match_columns(found, index, &member);
	is_unique = form->indisunique && count == form->indnkeyatts;
	found->proves_unique &= is_unique;
	if (count < list_length(search->fields) && !(is_unique && !search->seeks_nulls))
		return NULL;
	found->predicate = (Expr *) stored_tree(index, Anum_pg_index_indpred, &member);
	return !member.lacks_column && has_all_wanted_rows(found, search) ? found : NULL;
}

static KeyIndex *
find_in_member(const IndexSearch *search, Oid relid, bool with_pending)
{
	KeyIndex *best = NULL;
	ListCell *cell;

	foreach(cell, valid_indexes(relid, with_pending))
	{
		KeyIndex *found = judge_index(lfirst(cell), (Member){search, relid});

		if (found != NULL && (best == NULL || found->proves_unique))
			best = found;
	}
	if (best != NULL || get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
		return best;
	foreach(cell, find_inheritance_children(relid, NoLock))
	{
		KeyIndex *found = find_in_member(search, lfirst_oid(cell), with_pending);

		if (found == NULL || (best != NULL && !(equal(best->keys, found->keys) &&
												equal(best->collations, found->collations) &&
												equal(best->predicate, found->predicate))))
			return NULL;
		best = found;
	}
	return best;
}

/* Could any index serve?  Equal values must also have equal hashes. */
bool
key_can_be_indexed(const IndexSearch *search)
{
	ListCell *cell;

	foreach(cell, search->fields)
	{
		const FieldName *name = lfirst(cell);
		const Var *column = column_of(search->relid, name->column);
		EqualityMethod method =
			column != NULL ? equality_method(column->vartype, column->varcollid) : EQUAL_AS_TEXT;

		if (method == EQUAL_AS_TEXT || method == EQUAL_BY_SORT ||
			count_steps_to_element(name->steps) > 0 ||
			(search->paths_as_text && name->steps == NIL &&
			 getBaseType(column->vartype) == JSONBOID))
			return false;
	}
	return search->fields != NIL;
}

/* Returns NULL if there is none.  This needs an active snapshot. */
KeyIndex *
key_index_find(const IndexSearch *search)
{
	return key_can_be_indexed(search) ? find_in_member(search, search->relid, false) : NULL;
}

/* If there is none and could be one, returns a list of the statement that would make it. */
List *
key_index_wanted(const IndexSearch *search)
{
	const char *table = get_rel_name(search->relid);
	List *keys = NIL;
	ListCell *cell;

	if (table == NULL || !key_can_be_indexed(search) ||
		find_in_member(search, search->relid, true) != NULL)
		return NIL;
	foreach(cell, search->fields)
	{
		const FieldName *name = lfirst(cell);
		ScopeColumn column = {.name = name->column, .type = JSONBOID};

		keys = lappend(keys, field_index_sql(&column, name->steps));
	}
	return list_make1(psprintf(
		"CREATE INDEX ON %s (%s)",
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(search->relid)), table),
		join_names(keys)));
}

/* The planner waits for every index of a table.  The tables must be locked. */
bool
try_to_lock_indexes(const List *relids)
{
	ListCell *table;
	ListCell *index;

	foreach(table, relids)
	{
		Relation rel = table_open(lfirst_oid(table), NoLock);
		List *indexes = RelationGetIndexList(rel);

		table_close(rel, NoLock);
		foreach(index, indexes)
			if (!ConditionalLockRelationOid(lfirst_oid(index), AccessShareLock))
				return false;
	}
	return true;
}

/* This changes when a table or one of its partitions gains or loses a usable index. */
uint64
fingerprint_indexes(Oid relid)
{
	uint64 sum = 0;
	ListCell *table;
	ListCell *index;

	foreach(table, find_all_inheritors(relid, NoLock, NULL))
		foreach(index, valid_indexes(lfirst_oid(table), false))
			sum += hash_bytes_uint32_extended(index_form(lfirst(index))->indexrelid, 0);
	return sum;
}
