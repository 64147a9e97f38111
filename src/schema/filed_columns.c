/*
 * filed_columns.c
 *	  Answers the search for identifiers from rows of codes in a temporary file.
 */
#include "compat.h"

#include "miscadmin.h"

#include "schema/file_combinations.h"
#include "schema/filed_columns.h"
#include "support/progress.h"

#define UNKNOWN_PAIRS (-1)
#define BLOCK_SIZE ((Size) BLCKSZ)

typedef struct FiledRows
{
	RowFile *file;
	int ncolumns; /* that have not been freed */
} FiledRows;

typedef struct FiledColumn
{
	FiledRows *rows;
	int field;
	bool has_every_value; /* are there as many distinct values in it as its "ncodes" says? */
	int64 agreeing_pairs;
} FiledColumn;

RowFile *
filed_rows_create(Budget *budget, int ncolumns)
{
	if (ncolumns > MAX_FIELDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot look for identifiers among more than %d fields in so many rows",
					   MAX_FIELDS),
				hint_ways_out(budget->function, "Narrow the search with",
							  "min_support, filter, sample_rows", budget->memory_setting));
	return row_file_create(budget, ncolumns, false,
						   Max(BLOCK_SIZE, Min(budget_left(budget) / 16, ncolumns * BLOCK_SIZE)),
						   0);
}

/* Finishes the file, which has a field for each column.  It is closed when the last is freed. */
void
filed_columns_attach(CodedColumn *columns, RowFile *file)
{
	FiledRows *rows = budget_resize(file->budget, NULL, sizeof(FiledRows));

	*rows = (FiledRows){file, file->nfields};
	row_file_finish(file);
	for (int field = 0; field < file->nfields; field++)
	{
		columns[field].filed = budget_resize(file->budget, NULL, sizeof(FiledColumn));
		*columns[field].filed = (FiledColumn){rows, field, false, UNKNOWN_PAIRS};
	}
}

/* Promises that each of the column's values occurs in it.  Alone, it then need never be read. */
void
filed_column_know(const CodedColumn *column, int64 agreeing_pairs)
{
	column->filed->has_every_value = true;
	column->filed->agreeing_pairs = agreeing_pairs;
}

static void
free_column(const CodedColumn *column)
{
	FiledRows *rows = column->filed->rows;

	pfree(column->filed);
	if (--rows->ncolumns > 0)
		return;
	row_file_close(rows->file);
	pfree(rows);
}

static int
compare_columns(const void *a, const void *b, void *request)
{
	const CodedColumn *left = &((const UniqueRequest *) request)->columns[*(const int *) a];
	const CodedColumn *right = &((const UniqueRequest *) request)->columns[*(const int *) b];

	if (left->ncodes != right->ncodes)
		return left->ncodes > right->ncodes ? -1 : 1;
	return left->filed->field - right->filed->field;
}

/* Any order will do in which those that begin alike are neighbours. */
static int
compare_combinations(const void *a, const void *b, void *arg)
{
	CHECK_FOR_INTERRUPTS();
	return memcmp((*(Combination *const *) a)->columns, (*(Combination *const *) b)->columns,
				  sizeof(((Combination *) NULL)->columns));
}

static Combination
combination_of_fields(const UniqueRequest *request, const Combination *of_columns)
{
	Combination combination = {of_columns->size};

	memcpy(combination.columns, of_columns->columns, combination.size * sizeof(int));
	qsort_arg(combination.columns, combination.size, sizeof(int), compare_columns,
			  unconstify(UniqueRequest *, request));
	for (int place = 0; place < combination.size; place++)
		combination.columns[place] = request->columns[combination.columns[place]].filed->field;
	return combination;
}

static void
count_together(const UniqueRequest *request, Combination *combinations, int count, int64 limit)
{
	Budget *budget = request->budget;
	Combination *sums = budget_resize(budget, NULL, count * sizeof(Combination));
	Combination **sorted = budget_resize(budget, NULL, count * sizeof(Combination *));

	progress_phase("counting combinations in temporary files", count);
	for (int i = 0; i < count; i++)
	{
		sums[i] = combination_of_fields(request, &combinations[i]);
		sorted[i] = &sums[i];
		CHECK_FOR_INTERRUPTS();
	}
	qsort_arg(sorted, count, sizeof(Combination *), compare_combinations, NULL);
	file_count_combinations(request->columns[0].filed->rows->file, sorted, count, limit);
	for (int i = 0; i < count; i++)
	{
		combinations[i].rows = sums[i].rows;
		combinations[i].duplicates = sums[i].duplicates;
	}
	pfree(sorted);
	pfree(sums);
}

static bool
count_combination(const UniqueRequest *request, Combination *combination, int64 limit)
{
	const CodedColumn *first = &request->columns[combination->columns[0]];

	if (combination->size == 1 && first->filed->has_every_value)
	{
		combination->rows = request->nrows - first->nmissing;
		combination->duplicates = combination->rows - first->ncodes;
	}
	else
		count_together(request, combination, 1, limit);
	return combination->duplicates <= limit;
}

static int64
agreeing_pairs(const CodedColumn *column)
{
	FiledColumn *filed = column->filed;

	if (filed->agreeing_pairs == UNKNOWN_PAIRS)
		filed->agreeing_pairs = file_count_agreeing_pairs(filed->rows->file, filed->field);
	return filed->agreeing_pairs;
}

/* Gathers the distinct rows of a request's columns. */
typedef struct DistinctFile
{
	const UniqueRequest *request;
	CodedColumn *columns;
	RowFile *file;
	Code *row;
} DistinctFile;

static void
append_row(void *arg, Code *const *codes, RowId row)
{
	const DistinctFile *distinct = arg;

	for (int i = 0; i < distinct->request->ncolumns; i++)
	{
		distinct->row[i] = codes[distinct->request->columns[i].filed->field][row];
		distinct->columns[i].nmissing += distinct->row[i] == NULL_CODE;
	}
	row_file_append(distinct->file, distinct->row);
}

static CodedColumn *
without_copies(const UniqueRequest *request, uint32 *nrows)
{
	DistinctFile distinct = {request, .columns = palloc0(request->ncolumns * sizeof(CodedColumn)),
							 .file = filed_rows_create(request->budget, request->ncolumns),
							 .row = palloc(request->ncolumns * sizeof(Code))};
	DistinctRowSink sink = {.accept = append_row, .arg = &distinct};

	progress_phase("dropping copies in temporary files", UNKNOWN_TOTAL);
	for (int i = 0; i < request->ncolumns; i++)
		set_add(sink.fields, request->columns[i].filed->field);
	file_list_distinct_rows(request->columns[0].filed->rows->file, &sink);
	pfree(distinct.row);
	if (distinct.file->nrows == request->nrows)
	{
		row_file_close(distinct.file);
		pfree(distinct.columns);
		return NULL;
	}
	*nrows = (uint32) distinct.file->nrows;
	filed_columns_attach(distinct.columns, distinct.file);
	for (int i = 0; i < request->ncolumns; i++)
	{
		distinct.columns[i].ncodes = request->columns[i].ncodes;
		distinct.columns[i].filed->has_every_value = request->columns[i].filed->has_every_value;
	}
	return distinct.columns;
}

const CountKeeper filed_keeper = {count_combination, agreeing_pairs, without_copies, count_together,
								  free_column};
