/*
 * field_value.c
 *	  Finds the value of one path in a document.
 */
#include "compat.h"

#include "fields/field_value.h"
#include "fields/document.h"

/* The value of a path in one document, or NULL if it is missing, null or an object. */
JsonbValue *
document_leaf(const ScopeColumn *column, Datum document, const List *steps)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));
	ListCell *cell;

	jsonb_as_value(document_jsonb(column, document), value);
	foreach(cell, steps)
		if (!is_json_object(value) ||
			getKeyJsonValueFromContainer(value->val.binary.data, lfirst(cell),
										 (int) strlen(lfirst(cell)), value) == NULL)
			return NULL;
	return value->type == jbvNull || is_json_object(value) ? NULL : value;
}
