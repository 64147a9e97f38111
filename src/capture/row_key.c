/*
 * row_key.c
 *	  A row's replica identity as bytes, and the row that a snapshot sees for those.
 *
 * Keys are compared as bytes, never by the index's equality: 1.0 and 1.00 are two keys, of which
 * a snapshot sees at most one.
 */
#include "compat.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "capture/row_key.h"

struct RowFinder
{
	Relation leaf;
	Relation index;
	KeyShape shape;
	IndexScanDesc scan;
	TupleTableSlot *slot;
	ScanKeyData keys[INDEX_MAX_KEYS];
};

/* Old rows can be looked up only through a btree. */
bool
index_is_btree(Oid index)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(index));
	bool btree = row != NULL && ((Form_pg_class) GETSTRUCT(row))->relam == BTREE_AM_OID;

	if (row != NULL)
		ReleaseSysCache(row);
	return btree;
}

/* Takes no lock, so it works while decoding. */
KeyShape
row_key_shape(Oid index)
{
	HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	KeyShape shape = {InvalidOid};

	if (row != NULL)
	{
		Form_pg_index form = (Form_pg_index) GETSTRUCT(row);

		shape = (KeyShape){index, form->indnkeyatts};
		memcpy(shape.attnums, form->indkey.values, shape.ncolumns * sizeof(AttrNumber));
		ReleaseSysCache(row);
	}
	return shape;
}

/* "former" is as for flatten_tuple.  WAL has the old key of an update whose key is external. */
Image
row_key_of(const KeyShape *shape, TupleDesc descriptor, HeapTuple tuple, HeapTuple former)
{
	StringInfoData key;

	key.data = palloc(key.maxlen = 64);
	resetStringInfo(&key);
	for (int i = 0; i < shape->ncolumns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, shape->attnums[i] - 1);
		bool is_null;
		Datum value = heap_getattr(tuple, column->attnum, descriptor, &is_null);
		char *end;

		if (!is_null && column->attlen == -1)
		{
			if (former != NULL && VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)))
				value = heap_getattr(former, column->attnum, descriptor, &is_null);
			value = PointerGetDatum(PG_DETOAST_DATUM(value));
		}
		enlargeStringInfo(
			&key, (int) datumEstimateSpace(value, is_null, column->attbyval, column->attlen));
		end = key.data + key.len;
		datumSerialize(value, is_null, column->attbyval, column->attlen, &end);
		key.len = (int) (end - key.data);
	}
	return (Image){key.data, key.len};
}

/* The leaf and its index, a btree, are locked. */
RowFinder *
row_finder_open(Relation leaf, Oid index, Snapshot snapshot)
{
	RowFinder *finder = palloc(sizeof(RowFinder));

	finder->leaf = leaf;
	finder->index = index_open(index, NoLock);
	finder->shape = row_key_shape(index);
	finder->scan = begin_index_scan(leaf, finder->index, snapshot, finder->shape.ncolumns);
	finder->slot = table_slot_create(leaf, NULL);
	for (int i = 0; i < finder->shape.ncolumns; i++)
	{
		Oid type = finder->index->rd_opcintype[i];
		Oid equality =
			get_opfamily_member(finder->index->rd_opfamily[i], type, type, BTEqualStrategyNumber);

		ScanKeyEntryInitialize(&finder->keys[i], 0, (AttrNumber) (i + 1), BTEqualStrategyNumber,
							   InvalidOid, finder->index->rd_indcollation[i], get_opcode(equality),
							   0);
	}
	return finder;
}

/* Returns NULL, or a tuple that lasts until the next call.  Leaks into the current context. */
HeapTuple
row_finder_find(RowFinder *finder, Image key)
{
	char *at = unconstify(char *, key.bytes);
	MemoryContext caller;
	HeapTuple tuple = NULL;
	Image found;

	for (int i = 0; i < finder->shape.ncolumns; i++)
	{
		bool is_null;

		finder->keys[i].sk_argument = datumRestore(&at, &is_null);
		if (is_null)
			return NULL;
	}

	/* The scan keeps some of what it allocates. */
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(finder));
	index_rescan(finder->scan, finder->keys, finder->shape.ncolumns, NULL, 0);
	if (index_getnext_slot(finder->scan, ForwardScanDirection, finder->slot))
		tuple = ExecFetchSlotHeapTuple(finder->slot, false, NULL);
	MemoryContextSwitchTo(caller);
	if (tuple == NULL)
		return NULL;

	found = row_key_of(&finder->shape, RelationGetDescr(finder->leaf), tuple, NULL);
	return found.length == key.length && memcmp(found.bytes, key.bytes, key.length) == 0 ? tuple
																						 : NULL;
}

void
row_finder_close(RowFinder *finder)
{
	ExecDropSingleTupleTableSlot(finder->slot);
	index_endscan(finder->scan);
	index_close(finder->index, NoLock);
	pfree(finder);
}
