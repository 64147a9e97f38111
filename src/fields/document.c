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

/*
 * Follows the steps from "first" up to "end", which must be keys, as -> does.  Returns false if the
 * value has nothing there.
 */
bool
json_follow_keys(JsonbValue *value, const List *steps, int first, int end)
{
	for (int i = first; i < end; i++)
	{
		const char *key = list_nth(steps, i);

		if (!is_json_object(value) ||
			getKeyJsonValueFromContainer(value->val.binary.data, key, (int) strlen(key), value) ==
				NULL)
			return false;
	}
	return true;
}
