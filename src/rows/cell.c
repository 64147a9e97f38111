/*
 * cell.c
 *	  A field with a coded value, as text and as SQL.
 */
#include "compat.h"

#include "utils/json.h"

#include "rows/cell.h"

Cell
cell_of(const Encoder *encoder, int field, Code code)
{
	const TableField *own = encoder_field(encoder, field);

	return (Cell){own->name, own->column, encoder_coder(encoder, field), code};
}

/* The keys that lead to the field within its column. */
List *
cell_steps(const Cell *cell)
{
	FieldName name;

	return cell->column->is_document && field_name_parse(cell->name, &name) ? name.steps : NIL;
}

/* NULL for a NULL.  A JSON string has no quotes. */
char *
cell_text(const Cell *cell)
{
	bool is_json;

	return cell->code != NULL_CODE ? coder_text(cell->coder, cell->code, &is_json) : NULL;
}

char *
cell_json(const Cell *cell)
{
	bool is_json = true;
	char *text = cell->code != NULL_CODE ? coder_text(cell->coder, cell->code, &is_json) : "null";
	StringInfoData json;

	if (is_json)
		return text;
	initStringInfo(&json);
	escape_json(&json, text);
	return json.data;
}

FieldValue
cell_value(const Cell *cell)
{
	bool is_json = cell->column->is_document && cell->code != NULL_CODE;

	return (FieldValue){cell->column, cell_steps(cell),
						is_json ? cell_json(cell) : cell_text(cell)};
}

/* What follows SET; see fields_assignment_sql. */
char *
cells_assignment_sql(const List *cells)
{
	List *values = NIL;
	ListCell *item;

	foreach(item, cells)
	{
		FieldValue *value = palloc(sizeof(FieldValue));

		*value = cell_value(lfirst(item));
		values = lappend(values, value);
	}
	return fields_assignment_sql(values);
}
