/*
 * counted_columns.c
 *	  Hands columns of any length to the counting of unique combinations.
 */
#include "compat.h"

#include "miscadmin.h"

#include "design/counted_columns.h"
#include "schema/filed_columns.h"
#include "spill/paged_array.h"

static CodedColumn
survey_column(const Columns *columns, int field)
{
	CodedColumn coded = {0};

	for (RowId row = 0; row < columns->nrows; row++)
	{
		Code code = paged_word(columns->arrays[field], row);

		coded.ncodes = Max(coded.ncodes, code);
		coded.nmissing += code == NULL_CODE;
	}
	CHECK_FOR_INTERRUPTS();
	return coded;
}

RowId
count_nulls(const Columns *columns, int field)
{
	return (RowId) survey_column(columns, field).nmissing;
}

static RowFile *
file_rows(Budget *budget, const Columns *columns, const List *fields)
{
	RowFile *file = filed_rows_create(budget, list_length(fields));
	Code codes[INDEX_MAX_KEYS];
	ListCell *cell;

	for (RowId row = 0; row < columns->nrows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		foreach(cell, fields)
			codes[foreach_current_index(cell)] = paged_word(columns->arrays[lfirst_int(cell)], row);
		row_file_append(file, codes);
	}
	return file;
}

/* The request has a column for each of at most INDEX_MAX_KEYS fields, and a budget of its own. */
UniqueRequest
counted_columns_begin(Pager *pager, const Columns *columns, const List *fields, int max_size)
{
	Budget *budget = budget_within(pager->budget);
	CodedColumn *coded = budget_resize(budget, NULL, list_length(fields) * sizeof(CodedColumn));
	UniqueRequest request = {budget, coded, list_length(fields), columns->nrows, max_size};
	bool fits =
		columns->codes != NULL && pager_make_room(pager, Max(columns->nrows, columns->ncodes) *
															 combination_row_size(max_size));
	ListCell *cell;

	foreach(cell, fields)
	{
		coded[foreach_current_index(cell)] = survey_column(columns, lfirst_int(cell));
		coded[foreach_current_index(cell)].codes = fits ? columns->codes[lfirst_int(cell)] : NULL;
	}
	if (fits)
		return request;
	filed_columns_attach(coded, file_rows(budget, columns, fields));
	request.keeper = &filed_keeper;
	pager_give_way(pager, SIZE_MAX);
	return request;
}

void
counted_columns_end(const UniqueRequest *request)
{
	if (request->keeper != NULL)
		unique_request_free_columns(request);
	budget_release(request->budget);
}
