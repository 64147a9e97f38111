/*
 * document.c
 *	  Reads the values of json and jsonb columns.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "fields/document.h"
#include "fields/json_text.h"

static void
explain_conversion(void *column)
{
	if (geterrcode() != ERRCODE_QUERY_CANCELED)
		errhint(
			"Column \"%s\" is read as jsonb. Correct this row, or leave out the row or the column.",
			(const char *) column);
}

/* A value of a json or jsonb column, detoasted and as jsonb. */
Jsonb *
document_jsonb(const ScopeColumn *column, Datum document)
{
	ErrorContextCallback context = {error_context_stack, explain_conversion, column->name};
	const text *json;
	Jsonb *converted;

	if (column->type != JSONOID)
		return DatumGetJsonbP(document);
	json = DatumGetTextPP(document);
	error_context_stack = &context;
	converted = json_text_to_jsonb(VARDATA_ANY(json), VARSIZE_ANY_EXHDR(json));
	error_context_stack = context.previous;
	return converted;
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
