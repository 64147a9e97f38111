/*
 * unique_indexes.c
 *	  The sets of columns that a table's indexes keep unique.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "utils/syscache.h"

#include "schema/unique_indexes.h"

/* Returns NULL unless the index makes plain columns unique in all of its table's rows. */
static Bitmapset *
unique_attnums(HeapTuple tuple)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);
	Bitmapset *attnums = NULL;

	if (!index->indisunique || !index->indisvalid ||
		!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		return NULL;
	for (int i = 0; i < index->indnkeyatts; i++)
	{
		if (index->indkey.values[i] == InvalidAttrNumber)
			return NULL;
		attnums = bms_add_member(attnums, index->indkey.values[i]);
	}
	return attnums;
}

/*
 * Returns UniqueColumns.  The rows that a caller sees may still have duplicates in them: an index
 * does not cover inheritance children, and a constraint may be deferred.
 */
List *
list_unique_columns(Relation rel)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(rel))
	{
		HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));
		UniqueColumns columns;

		/* It may have been dropped concurrently. */
		if (!HeapTupleIsValid(tuple))
			continue;
		columns = (UniqueColumns){unique_attnums(tuple),
								  ((Form_pg_index) GETSTRUCT(tuple))->indisprimary};
		ReleaseSysCache(tuple);
		if (columns.attnums != NULL)
			found = lappend(found, memcpy(palloc(sizeof(columns)), &columns, sizeof(columns)));
	}
	return found;
}
