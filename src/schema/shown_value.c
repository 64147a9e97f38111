/*
 * shown_value.c
 *	  Writes a counted value for people to read, cut short if it is long.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "utils/json.h"

#include "schema/shown_value.h"

/* A copy of at most SHOWN_LENGTH characters, with dots after it where there were more. */
char *
shown_text(Image text, bool is_cut)
{
	int length = (int) text.length;

	if (length > SHOWN_LENGTH)
		length = pg_mbcharcliplen(text.bytes, length, SHOWN_LENGTH);
	return is_cut || length < text.length ? psprintf("%.*s...", length, text.bytes)
										  : pnstrdup(text.bytes, length);
}

char *
shown_value(const CountedValue *counted, const ColumnType *type)
{
	return shown_text(counted->is_printed ? counted->value.text : value_text(&counted->value, type),
					  counted->is_cut);
}

/* Numbers, booleans and arrays that are not cut stay what they are, and all else is a string. */
void
append_shown_value(StringInfo json, const CountedValue *counted, const ColumnType *type)
{
	const Value *value = &counted->value;
	const char *text = shown_value(counted, type);
	size_t length = strlen(text);
	bool is_numeric = value->kind == VALUE_INTEGER || value->is_numeric || type->id == FLOAT4OID ||
					  type->id == FLOAT8OID;

	if (value->kind == VALUE_BOOLEAN || (value->kind == VALUE_ARRAY && text[length - 1] == ']') ||
		(is_numeric && IsValidJsonNumber(text, (int) length)))
		appendStringInfoString(json, text);
	else
		escape_json(json, text);
}
