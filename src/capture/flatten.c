/*
 * flatten.c
 *	  Copies a decoded tuple so that it no longer depends on TOAST.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/heaptoast.h"

#include "capture/capture_state.h"
#include "capture/flatten.h"

/* toast_datum_size fails an assertion on the indirect pointers that decoding makes. */
static Size
stored_size(Datum value)
{
	varatt_indirect indirect;

	if (!VARATT_IS_EXTERNAL_INDIRECT(DatumGetPointer(value)))
		return toast_datum_size(value);
	VARATT_EXTERNAL_GET_POINTER(indirect, DatumGetPointer(value));
	return toast_datum_size(PointerGetDatum(indirect.pointer));
}

/*
 * Returns a copy without external values, which could be gone before they are read: those that a
 * monitor needs are fetched, and the others become NULL.  Returns NULL if it is too large.
 *
 * WAL lacks the external values that an update left alone, so they are taken from the row's
 * "former" version, if that is given.
 */
HeapTuple
flatten_tuple(SharedTable *shared, Relation leaf, HeapTuple tuple, HeapTuple former)
{
	TupleDesc descriptor = RelationGetDescr(leaf);
	Datum *values = palloc(descriptor->natts * sizeof(Datum));
	bool *nulls = palloc(descriptor->natts * sizeof(bool));
	Size size = 0;

	heap_deform_tuple(tuple, descriptor, values, nulls);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (nulls[i] || column->attlen != -1 || !VARATT_IS_EXTERNAL(DatumGetPointer(values[i])))
			continue;
		nulls[i] = !capture_needs_column(shared, leaf, column);
		if (!nulls[i] && former != NULL && VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(values[i])))
			values[i] = heap_getattr(former, i + 1, descriptor, &nulls[i]);
		size += nulls[i] ? 0 : stored_size(values[i]);
	}
	return size <= MAX_CAPTURED_BYTES ? toast_build_flattened_tuple(descriptor, values, nulls)
									  : NULL;
}
