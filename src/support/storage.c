/*
 * storage.c
 *	  Recognizes the tables whose rows another extension keeps or places.
 *
 * To the server's catalogs, a table of Citus or TimescaleDB is an ordinary one.  Neither extension
 * has a stable C interface, so this reads their catalogs, which only a superuser can have created.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "support/catalog_scan.h"
#include "support/storage.h"

/* InvalidOid unless the extension is installed, and the table is its own. */
static Oid
extension_catalog(const char *extension, const char *schema, const char *table)
{
	Oid owner = get_extension_oid(extension, true);
	Oid relid;

	if (!OidIsValid(owner))
		return InvalidOid;
	relid = get_relname_relid(table, get_namespace_oid(schema, true));
	return getExtensionOfObject(RelationRelationId, relid) == owner ? relid : InvalidOid;
}

static bool
catalog_has_row(Oid catalog, ScanKey keys, int nkeys)
{
	Relation rel = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, InvalidOid, false, NULL, nkeys, keys);
	bool found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return found;
}

/* Returns copies of a table's rows in one of Citus's catalogs, and what describes them. */
static List *
citus_rows(const char *table, Oid relid, TupleDesc *descriptor)
{
	Oid catalog = extension_catalog("citus", "pg_catalog", table);
	List *rows = NIL;
	SysScanDesc scan;
	HeapTuple row;
	Relation rel;

	if (!OidIsValid(catalog))
		return NIL;
	rel = table_open(catalog, AccessShareLock);
	scan = scan_by_oid(rel, InvalidOid, get_attnum(catalog, "logicalrelid"), relid, NULL);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
		rows = lappend(rows, heap_copytuple(row));
	*descriptor = CreateTupleDescCopy(RelationGetDescr(rel));
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return rows;
}

/* Has Citus moved the rows into shards?  It does for distributed, reference and local tables. */
bool
relation_is_distributed(Oid relid)
{
	TupleDesc descriptor;

	return citus_rows("pg_dist_partition", relid, &descriptor) != NIL;
}

/*
 * Has it spread them by the hash of a column?  If so, this tells which, and over how many shards.
 */
bool
relation_is_hash_distributed(Oid relid, AttrNumber *column, int *nshards)
{
	TupleDesc descriptor;
	List *rows = citus_rows("pg_dist_partition", relid, &descriptor);
	char *key;

	if (rows == NIL ||
		*SPI_getvalue(linitial(rows), descriptor, SPI_fnumber(descriptor, "partmethod")) != 'h')
		return false;
	key = SPI_getvalue(linitial(rows), descriptor, SPI_fnumber(descriptor, "partkey"));
	*column = castNode(Var, stringToNode(key))->varattno;
	*nshards = list_length(citus_rows("pg_dist_shard", relid, &descriptor));
	return true;
}

/* Is it one of those shards?  Citus hides them from queries of pg_class, but not from its scans. */
bool
relation_is_shard(Oid relid)
{
	List *name = list_make2(makeString("pg_catalog"), makeString("relation_is_a_known_shard"));
	Oid function = LookupFuncName(name, 1, &(Oid){REGCLASSOID}, true);

	return OidIsValid(function) &&
		   DatumGetBool(OidFunctionCall1(function, ObjectIdGetDatum(relid)));
}

static bool
is_in_timescaledb_catalog(const char *table, Oid relid)
{
	Oid catalog = extension_catalog("timescaledb", "_timescaledb_catalog", table);
	NameData schema;
	NameData name;
	ScanKeyData keys[2];

	if (!OidIsValid(catalog))
		return false;
	namestrcpy(&schema, get_namespace_name(get_rel_namespace(relid)));
	namestrcpy(&name, get_rel_name(relid));
	ScanKeyInit(&keys[0], get_attnum(catalog, "schema_name"), BTEqualStrategyNumber, F_NAMEEQ,
				NameGetDatum(&schema));
	ScanKeyInit(&keys[1], get_attnum(catalog, "table_name"), BTEqualStrategyNumber, F_NAMEEQ,
				NameGetDatum(&name));
	return catalog_has_row(catalog, keys, lengthof(keys));
}

/* Its chunks are inheritance children, but its keys hold across them.  The caller has it locked. */
bool
relation_is_hypertable(Oid relid)
{
	return is_in_timescaledb_catalog("hypertable", relid);
}

bool
relation_is_chunk(Oid relid)
{
	return is_in_timescaledb_catalog("chunk", relid);
}

/* Does it only hold rows of another: as a chunk, compressed, or for a continuous aggregate? */
bool
relation_is_timescaledb_storage(Oid relid)
{
	return relation_is_chunk(relid) ||
		   (get_rel_namespace(relid) == get_namespace_oid("_timescaledb_internal", true) &&
			relation_is_hypertable(relid));
}

/* Such a table of Citus takes no UPDATE and no foreign key. */
bool
relation_is_columnar(Relation rel)
{
	return OidIsValid(rel->rd_rel->relam) &&
		   rel->rd_rel->relam == get_am_oid(COLUMNAR_ACCESS_METHOD, true);
}

/* Is it, or any partition or child of it, a foreign table?  The caller has the relation locked. */
bool
relation_has_foreign_rows(Oid relid)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(relid, AccessShareLock, NULL))
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			return true;
	return false;
}

static bool
is_heap_or_partitioned(Oid relid)
{
	Relation rel = relation_open(relid, NoLock);
	bool result = rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
				  rel->rd_tableam == GetHeapamTableAmRoutine();

	relation_close(rel, NoLock);
	return result;
}

/*
 * Can every row be read with its ctid, and found again by that and its tableoid?  Shards and remote
 * tables repeat their ctids, and a chunk has none once it is compressed, which may be at any time.
 * The caller has the relation locked.
 */
bool
relation_has_ctids(Oid relid)
{
	ListCell *cell;

	if (relation_is_hypertable(relid) || relation_is_chunk(relid))
		return false;
	foreach(cell, find_all_inheritors(relid, AccessShareLock, NULL))
		if (!is_heap_or_partitioned(lfirst_oid(cell)) || relation_is_distributed(lfirst_oid(cell)))
			return false;
	return true;
}
