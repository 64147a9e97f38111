/*
 * row.c
 *	  Decodes a row's values, once for all its consumers.
 */
#include "compat.h"

#include "fields/field_name.h"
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

static inline MemoryContext
enter_row_context(const Row *row)
{
	return MemoryContextSwitchTo(row->context != NULL ? row->context : CurrentMemoryContext);
}

static DecodedValue *
decoded_value(Row *row, int position)
{
	Datum stored = row->values[position];
	DecodedValue *value;
	MemoryContext caller;

	Assert(!row->nulls[position]);
	for (value = row->decoded; value != NULL; value = value->next)
		if (value->stored == stored || value->detoasted == stored)
			return value;
	caller = enter_row_context(row);
	value = palloc(sizeof(DecodedValue));
	*value = (DecodedValue){row->decoded, stored, PointerGetDatum(PG_DETOAST_DATUM_PACKED(stored))};
	MemoryContextSwitchTo(caller);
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
	{
		MemoryContext caller = enter_row_context(row);

		value->document = document_jsonb(column, value->detoasted);
		MemoryContextSwitchTo(caller);
	}
	return value->document;
}

/*
 * Finds what is at a path, and returns false if there is nothing.  The path may pass only through
 * arrays that the row is an element of.
 */
bool
row_find(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *value)
{
	int first = row->element != NULL ? count_steps_to_element(steps) : 0;

	if (row->nulls[column->position])
		return false;
	if (first > 0)
		*value = row_element_at(row, first)->value;
	else
		jsonb_as_value(row_document(row, column), value);
	return json_follow_keys(value, steps, first, list_length(steps));
}

/* The same for a field's value, which is neither null nor an object. */
bool
row_leaf(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *leaf)
{
	return row_find(row, column, steps, leaf) && is_json_leaf(leaf);
}
