/*
 * coded_fields.c
 *	  Lists of the fields of a coded table, by their numbers, as names and as SQL.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"

#include "design/coded_fields.h"
#include "design/declared_keys.h"
#include "fields/field_sql.h"

/* Returns FieldNames. */
List *
coded_field_names(const CodedTable *table, const List *fields)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names =
			lappend(names, path_copy_name(encoder_field(table->encoder, lfirst_int(cell))->path));
	return names;
}

char *
coded_fields_text(const CodedTable *table, const List *fields)
{
	return join_names(field_names_format(coded_field_names(table, fields)));
}

/* The fields as an index or a statistics object reads them, with commas between. */
char *
coded_fields_sql(const CodedTable *table, const List *fields)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, fields)
		expressions =
			lappend(expressions,
					field_index_sql(encoder_field(table->encoder, lfirst_int(cell))->column,
									encoder_field_name(table->encoder, lfirst_int(cell)).steps));
	return join_names(expressions);
}

/* Leaves out the types that cannot be sorted, and documents that are one value. */
List *
coded_sortable_fields(const CodedTable *table, Relation rel)
{
	List *fields = NIL;

	for (int field = 0; field < table->columns.nfields; field++)
	{
		const ScopeColumn *column = encoder_field(table->encoder, field)->column;

		if (column_is_sortable(rel, column->attnum) &&
			(!column->is_document || encoder_field_name(table->encoder, field).steps != NIL))
			fields = lappend_int(fields, field);
	}
	return fields;
}

/* Does it hold fractions or moments, which name nothing and which nobody tests for equality? */
bool
coded_field_is_measured(const CodedTable *table, const CodedReading *reading, int field)
{
	Oid type = encoder_field(table->encoder, field)->column->type;
	HiddenType read_as = coded_reading_format(reading, field)->type;

	return read_as == HIDDEN_FLOAT || read_as == HIDDEN_TIMESTAMP ||
		   (TypeCategory(type) == TYPCATEGORY_DATETIME && type != DATEOID);
}
