/*
 * scanned_columns.c
 *	  Lays out the codes that distinct_values.c has kept as columns, in memory or else in a file.
 *
 * A column has a code for each row, or for each member of a group.  The group is the field's own,
 * or one inside that, whose members repeat the value of what holds them.  A placeholder has no
 * code, just as a null has none.
 */
#include "compat.h"

#include "schema/distinct_values.h"
#include "schema/filed_columns.h"
#include "schema/scanned_columns.h"
#include "schema/unique.h"
#include "support/progress.h"

#define ROWS_PER_POLL 4096

/* Gives a column's codes in their order. */
typedef struct ColumnCursor
{
	OccurrenceCursor own;		/* the field's values, or else the group's owners */
	struct ColumnCursor *above; /* for the group that holds those owners; or NULL */
} ColumnCursor;

static ColumnCursor *
begin_column(Budget *budget, const Field *field, const Field *group)
{
	ColumnCursor *cursor = budget_zeroed(budget, sizeof(ColumnCursor));

	if (group == field->group)
		cursor->own = occurrence_cursor_begin(&distinct_values_of(field)->coded.occurrences);
	else
	{
		cursor->own = occurrence_cursor_begin(&distinct_values_of(group)->owners);
		cursor->above = begin_column(budget, field, group->outer_group);
	}
	return cursor;
}

static inline Code
code_at(ColumnCursor *cursor, uint32 position)
{
	Code code = occurrence_cursor_find(&cursor->own, position);

	while (cursor->above != NULL && code != NULL_CODE)
	{
		cursor = cursor->above;
		code = occurrence_cursor_find(&cursor->own, code - 1);
	}
	return code;
}

static void
end_column(ColumnCursor *cursor)
{
	if (cursor->above != NULL)
		end_column(cursor->above);
	occurrence_cursor_end(&cursor->own);
	pfree(cursor);
}

static CodedColumn
column_in_memory(const UniqueRequest *request, const Field *field, const Field *group)
{
	ColumnCursor *cursor = begin_column(request->budget, field, group);
	CodedColumn column = {
		budget_resize(request->budget, NULL, ((Size) request->nrows + 1) * sizeof(Code)),
		distinct_values_of(field)->coded.distinct};

	for (uint32 row = 0; row < request->nrows; row++)
	{
		column.codes[row] = code_at(cursor, row);
		column.nmissing += column.codes[row] == NULL_CODE;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(request->budget);
	}
	end_column(cursor);
	return column;
}

static void
file_columns(const UniqueRequest *request, CodedColumn *columns, const List *fields,
			 const Field *group)
{
	int ncolumns = request->ncolumns;
	RowFile *file = filed_rows_create(request->budget, ncolumns);
	ColumnCursor **cursors = palloc(ncolumns * sizeof(ColumnCursor *));
	Code *codes = palloc(ncolumns * sizeof(Code));

	progress_phase("writing codes to a temporary file", request->nrows);
	for (int i = 0; i < ncolumns; i++)
	{
		cursors[i] = begin_column(request->budget, list_nth(fields, i), group);
		columns[i] = (CodedColumn){NULL, distinct_values_of(list_nth(fields, i))->coded.distinct};
	}
	for (uint32 row = 0; row < request->nrows; row++)
	{
		for (int i = 0; i < ncolumns; i++)
		{
			codes[i] = code_at(cursors[i], row);
			columns[i].nmissing += codes[i] == NULL_CODE;
		}
		row_file_append(file, codes);
		if (row % ROWS_PER_POLL == 0)
		{
			progress_set(row);
			budget_poll(request->budget);
		}
	}
	filed_columns_attach(columns, file);
	for (int i = 0; i < ncolumns; i++)
	{
		const Field *field = list_nth(fields, i);

		if (field->group == group)
			filed_column_know(&columns[i], distinct_values_of(field)->coded.agreeing_pairs);
		end_column(cursors[i]);
	}
	pfree(cursors);
	pfree(codes);
}

/* The search may make a second set of columns, without the copies of rows. */
static bool
fits_in_memory(const UniqueRequest *request, const List *fields)
{
	Size row_size = 2 * sizeof(Code) * request->ncolumns +
					combination_row_size(Min(request->ncolumns, MAX_KEY_SIZE));
	ListCell *cell;

	foreach(cell, fields)
		if (coded_values_have_gaps(&distinct_values_of(lfirst(cell))->coded))
			return false;
	return fields == NIL || request->nrows * row_size <= budget_left(request->budget);
}

/* A FieldCoder for a shape from distinct_values_count, which has kept its codes. */
UniqueRequest
code_scanned_fields(const Shape *shape, const List *fields, const Field *group)
{
	CodedColumn *columns = palloc((list_length(fields) + 1) * sizeof(CodedColumn));
	UniqueRequest request = {shape->budget, columns, list_length(fields),
							 (uint32) (shape_position(shape, group) + 1)};
	ListCell *cell;

	if (fits_in_memory(&request, fields))
		foreach(cell, fields)
			columns[foreach_current_index(cell)] = column_in_memory(&request, lfirst(cell), group);
	else
	{
		file_columns(&request, columns, fields, group);
		request.keeper = &filed_keeper;
	}
	progress_phase("searching for identifiers", UNKNOWN_TOTAL);
	return request;
}
