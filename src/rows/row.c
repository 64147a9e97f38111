/*
 * row.c
 *	  Decodes a row's values, once for all its consumers.
 */
#include "compat.h"

#include "rows/row.h"

/*
 * Few of a row's values are documents or toasted, so they are kept in a list.  They go by address
 * and not by position, so that a consumer may pass the row on with its values moved or detoasted.
 */
typedef struct DecodedValue
{
	struct DecodedValue *next;
	Datum stored;
	Datum detoasted;
	Jsonb *document; /* NULL until it is asked for */
} DecodedValue;

static DecodedValue *
decoded_value(Row *row, int position)
{
	Datum stored = row->values[position];
	DecodedValue *value;

	Assert(!row->nulls[position]);
	for (value = row->decoded; value != NULL; value = value->next)
		if (value->stored == stored || value->detoasted == stored)
			return value;
	value = palloc(sizeof(DecodedValue));
	*value = (DecodedValue){row->decoded, stored, PointerGetDatum(PG_DETOAST_DATUM_PACKED(stored))};
	return row->decoded = value;
}

/* A varlena that is not NULL, inline and uncompressed.  It may have a short header. */
Datum
row_detoasted(Row *row, int position)
{
	Pointer value = DatumGetPointer(row->values[position]);

	if (!VARATT_IS_EXTERNAL(value) && !VARATT_IS_COMPRESSED(value))
		return row->values[position];
	return decoded_value(row, position)->detoasted;
}

/* The value of a json or jsonb column, which must not be NULL. */
Jsonb *
row_document(Row *row, const ScopeColumn *column)
{
	DecodedValue *value = decoded_value(row, column->position);

	Assert(column->is_document);
	if (value->document == NULL)
		value->document = document_jsonb(column, value->detoasted);
	return value->document;
}

/* Finds the value of one path.  Returns false if it is missing, null or an object. */
bool
row_leaf(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *leaf)
{
	return !row->nulls[column->position] && document_find(row_document(row, column), steps, leaf) &&
		   is_json_leaf(leaf);
}
