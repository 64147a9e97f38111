/*
 * coded_value.c
 *	  A field with a coded value, as text and as SQL.
 */
#include "compat.h"

#include "utils/json.h"

#include "rows/coded_value.h"

CodedValue
coded_value_of(const Encoder *encoder, int field, Code code)
{
	const TableField *own = encoder_field(encoder, field);

	return (CodedValue){own->name, own->column, encoder_field_name(encoder, field).steps,
						encoder_coder(encoder, field), code};
}

/* Returns NULL for a NULL.  A JSON string has no quotes. */
char *
coded_value_text(const CodedValue *coded)
{
	bool is_json;

	return coded->code != NULL_CODE ? coder_text(coded->coder, coded->code, &is_json) : NULL;
}

char *
coded_value_json(const CodedValue *coded)
{
	bool is_json = true;
	char *text =
		coded->code != NULL_CODE ? coder_text(coded->coder, coded->code, &is_json) : "null";
	StringInfoData json;

	if (is_json)
		return text;
	initStringInfo(&json);
	escape_json(&json, text);
	return json.data;
}

FieldValue
coded_value_decode(const CodedValue *coded)
{
	bool is_json = coded->column->is_document && coded->code != NULL_CODE;

	return (FieldValue){coded->column, coded->steps,
						is_json ? coded_value_json(coded) : coded_value_text(coded)};
}

/* Returns what follows SET; see fields_assignment_sql. */
char *
coded_values_assignment_sql(const List *coded_values)
{
	List *values = NIL;
	ListCell *item;

	foreach(item, coded_values)
	{
		FieldValue *value = palloc(sizeof(FieldValue));

		*value = coded_value_decode(lfirst(item));
		values = lappend(values, value);
	}
	return fields_assignment_sql(values);
}
