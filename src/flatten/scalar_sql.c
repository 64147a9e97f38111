/*
 * scalar_sql.c
 *	  Writes the SQL that reads the scalar at a path, as remainder.c expects it to be read.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "extension.h"
#include "fields/field_sql.h"
#include "flatten/remainder.h"
#include "flatten/scalar_sql.h"
#include "references/comparison_sql.h"

/* As text, whatever it is.  "document" is SQL of type jsonb. */
char *
scalar_sql(const char *document, const List *keys)
{
	return psprintf("%s(%s, %s)", extension_function_sql("cod3_scalar"), document,
					quote_literal_cstr(json_path_format(keys)));
}

/* As its format's type, or NULL if it does not fit.  Text keeps its placeholders. */
Operand
typed_scalar_sql(const char *document, const List *keys, const FieldFormat *format)
{
	Operand value = {scalar_sql(document, keys), TEXTOID};

	if (format->type == HIDDEN_NONE)
		return value;
	if (format_needs_json(format))
	{
		FieldSql json = {document, true, ARROWS_SPACED};

		value = (Operand){field_sql_follow(json, NULL, keys).sql, JSONBOID};
	}
	return lenient_read_sql(format, value, &(ColumnType){0});
}

/* A value with another prefix gives NULL, unless the key is text. */
Operand
key_column_sql(const char *document, const KeyColumn *column)
{
	Operand key = text_less_prefix_sql(scalar_sql(document, column->text->keys), column->prefix);

	if (column->type == HIDDEN_NONE)
		return key;
	return lenient_read_sql(&(FieldFormat){column->type}, key, &(ColumnType){0});
}
