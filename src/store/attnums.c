/*
 * attnums.c
 *	  Stores the columns that a record reveals, as an int[] of their numbers.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "store/attnums.h"

Parameter
attnums_parameter(const Bitmapset *attnums)
{
	Datum *elements = palloc((bms_num_members(attnums) + 1) * sizeof(Datum));
	int count = 0;

	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		elements[count++] = Int32GetDatum(attnum);
	return (Parameter){PointerGetDatum(construct_array(elements, count, INT4OID, sizeof(int32),
													   true, TYPALIGN_INT)),
					   INT4ARRAYOID};
}

Bitmapset *
row_attnums(CatalogRow *row)
{
	Datum stored = row_datum(row);
	ArrayType *array = row->was_null ? NULL : DatumGetArrayTypeP(stored);
	Bitmapset *attnums = NULL;

	for (int i = 0; array != NULL && i < ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); i++)
		attnums = bms_add_member(attnums, ((const int32 *) ARR_DATA_PTR(array))[i]);
	return attnums;
}
