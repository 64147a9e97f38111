/*
 * document.c
 *	  Reads the values of json and jsonb columns.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "fields/document.h"
#include "fields/odd_json.h"

/* A value of a json or jsonb column, detoasted and as jsonb. */
Jsonb *
document_jsonb(const ScopeColumn *column, Datum document)
{
	if (column->type != JSONOID)
		return DatumGetJsonbP(document);
	return odd_json_to_jsonb(varlena_image(DatumGetTextPP(document)));
}

/* Follows a list of keys as -> does.  Returns false if the document has nothing there. */
bool
document_find(Jsonb *document, const List *keys, JsonbValue *value)
{
	ListCell *cell;

	jsonb_as_value(document, value);
	foreach(cell, keys)
		if (!is_json_object(value) ||
			getKeyJsonValueFromContainer(value->val.binary.data, lfirst(cell),
										 (int) strlen(lfirst(cell)), value) == NULL)
			return false;
	return true;
}
