/*
 * shards.c
 *	  Recognizes a source whose rows lie on other servers, and what may be left to those.
 *
 * Shards are asked in plain SQL, as the caller, so they need no cod3 and cod3 has no network code.
 * Whatever such a query might do otherwise than a scan is not left to them.  The functions of this
 * folder then return NULL or false, and their callers read the rows.
 */
#include "compat.h"

#include "access/relation.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "fields/equality.h"
#include "fields/field_sql.h"
#include "rows/filter.h"
#include "rows/scan_query.h"
#include "settings.h"
#include "shards/shards.h"
#include "support/flat_copy.h"
#include "support/storage.h"

/* The parser nests the branches of a UNION, and so takes stack for each. */
#define MAX_PARTITIONS 1000

/* Are the source's rows just those that a query with its filter gives the caller? */
static bool
is_plain_query(const Source *source)
{
	return !source->row_security && !source->as_owner && !source->filter_is_owners &&
		   source->owner_condition == NULL && source->find_window == NULL &&
		   source->sample_rows == 0 && source->limit.refuse == NULL &&
		   source->scope->each == NULL && source->scope->window == NULL;
}

/*
 * The partitions that a scan would read, in its order.  Privileges and policies on a partition do
 * not count when it is read through its parent, so none may stand in the way of naming it.
 */
static List *
find_partitions(const Source *source)
{
	ScanRequest request = {source->budget, .condition = source->condition};
	List *tables = NIL;
	bool is_parallel_safe;
	ListCell *cell;

	foreach(cell, scan_query_plan(source->scope, &request, NULL, &is_parallel_safe)->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);
		Relation partition;

		if (entry->rtekind != RTE_RELATION || entry->inh)
			continue;
		if (row_security_applies(entry->relid) || !columns_are_readable(entry->relid, NULL) ||
			list_length(tables) == MAX_PARTITIONS)
			return NIL;
		partition = relation_open(entry->relid, NoLock);
		tables = lappend(tables, psprintf("ONLY %s", relation_sql(partition)));
		relation_close(partition, NoLock);
	}
	return tables;
}

/* A join compares the distribution column by a bare operator, which must be the server's own. */
static bool
can_name_distribution_column(Oid relid, AttrNumber column)
{
	Oid type = get_atttype(relid, column);

	return columns_are_readable(relid, bms_make_singleton(column)) &&
		   (type_is_enum(type) || getBaseType(type) < FirstGenbkiObjectId);
}

/* Returns NULL if the source has no shards, or none that can be asked. */
Shards *
shards_find(Source *source)
{
	Oid relid = source->scope->relid;
	Shards shards = {source, .nrows = -1};

	if (cod3_pushdown_min_rows < 0 || !is_plain_query(source))
		return NULL;
	shards.is_distributed =
		relation_is_hash_distributed(relid, &shards.distribution_column, &shards.nshards);
	if (shards.is_distributed)
	{
		shards.tables = list_make1(relation_sql(source->rel));
		if (!can_name_distribution_column(relid, shards.distribution_column))
			shards.distribution_column = InvalidAttrNumber;
	}
	else if (relation_has_foreign_rows(relid) && !relation_is_hypertable(relid))
		shards.tables = find_partitions(source);
	return shards.tables != NIL ? flat_copy(&shards) : NULL;
}

static bool
is_users_function(Oid function, void *unused)
{
	return function >= FirstNormalObjectId;
}

static bool
calls_users_function(Node *node, void *unused)
{
	return node != NULL && (check_functions_in_node(node, is_users_function, NULL) ||
							expression_tree_walker(node, calls_users_function, NULL));
}

/* For what a scan would compute here.  A shard may lack a user's function, or have another. */
bool
shards_can_evaluate(const Expr *expression)
{
	return !calls_users_function((Node *) expression, NULL);
}

/*
 * Do all servers group a column's values as cod3 does, and do a bare = and ORDER BY take them? Rows
 * are repartitioned without regard to collation.  Arrays and composites have NULLs of their own
 * inside.
 */
static bool
has_portable_equality(const ScopeColumn *column)
{
	if (type_is_enum(column->type))
		return !column->has_domain;
	return column->type < FirstGenbkiObjectId && !type_is_array(column->type) &&
		   !type_is_rowtype(column->type) &&
		   OidIsValid(lookup_type_cache(column->type, TYPECACHE_LT_OPR)->lt_opr) &&
		   equality_method(column->type, column->collation) != EQUAL_AS_TEXT &&
		   (!OidIsValid(column->collation) || get_collation_isdeterministic(column->collation));
}

/* Returns NULL if the shards cannot compare the field, or the scope lacks it. */
ShardField *
shard_field(const Shards *shards, const FieldName *name)
{
	ShardField field = {scope_find_field(shards->source->scope, name)};

	if (field.column == NULL || !has_portable_equality(field.column))
		return NULL;
	field.sql = field.column->is_document ? field_comparable_sql(shards->source->rel, name)
										  : column_sql(name->column, ROW_ALIAS);
	return flat_copy(&field);
}

/* The same for some FieldNames.  Returns NIL unless all can be compared. */
List *
shard_fields(const Shards *shards, const List *names)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, names)
		fields = lappend(fields, shard_field(shards, lfirst(cell)));
	return list_member_ptr(fields, NULL) ? NIL : fields;
}

List *
shard_fields_sql(const List *fields)
{
	List *values = NIL;
	ListCell *cell;

	foreach(cell, fields)
		values = lappend(values, pstrdup(((const ShardField *) lfirst(cell))->sql));
	return values;
}

bool
shard_fields_have_path(const List *fields)
{
	ListCell *cell;

	foreach(cell, fields)
		if (((const ShardField *) lfirst(cell))->column->is_document)
			return true;
	return false;
}

/*
 * Some of the server's hashes will not do.  That of an enum goes by an OID, which differs between
 * nodes.  Those of 64-bit values fold their halves together, and that of a numeric drops the sign.
 */
static char *
field_hash_sql(const ShardField *field, int seed)
{
	Oid type = field->column->type;
	EqualityMethod method = equality_method(type, field->column->collation);
	const char *value = field->sql;
	Oid send;
	bool is_varlena;

	if (type == INT2OID || type == INT4OID)
		return psprintf("hashint4extended(%s, %d)", value, seed);
	if (type == INT8OID)
		return psprintf("hashint8extended(%s, hashint8extended(%s >> 32, %d))", value, value, seed);
	if (type == TEXTOID || type == VARCHAROID)
		return psprintf("hashtextextended(%s, %d)", value, seed);
	if (type == NUMERICOID)
		return psprintf("hash_numeric_extended(%s, %d + (%s < 0)::int)", value, seed, value);
	if (type_is_enum(type))
		return psprintf("hashtextextended(textin(enum_out(%s)), %d)", value, seed);
	if (method == EQUAL_BITS)
	{
		getTypeBinaryOutputInfo(type, &send, &is_varlena);
		value = psprintf("%s(%s)", get_func_name(send), value);
	}
	else if (!OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc))
		return NULL;
	return psprintf("hash_array_extended(ARRAY[%s], %d)", value, seed);
}

/* A bigint that is the same on all nodes for the rows of a group, or NULL if there is none. */
char *
group_hash_sql(const List *lhs)
{
	char *sql = NULL;
	ListCell *cell;

	if (shard_fields_have_path(lhs))
		return NULL;
	foreach(cell, lhs)
	{
		char *hash = field_hash_sql(lfirst(cell), 2 * foreach_current_index(cell));

		if (hash == NULL)
			return NULL;
		sql = sql == NULL ? psprintf("coalesce(%s, 0)", hash)
						  : psprintf("(%s # coalesce(%s, 0))", sql, hash);
	}
	return sql;
}
