/*
 * filed_columns.c
 *	  Answers the search for identifiers from rows of codes in a temporary file.
 *
 * Rows that agree on a combination agree on each of its fields.  So if the rows are split by one
 * field, the counts of every combination with that field are the sums of those in the parts.  Each
 * combination goes with its field that has the most values, and one split serves all that go with
 * the same.  Most pass their limit within the first parts.
 *
 * A part that is still too large is treated as the whole was, but for the fields on which all of
 * its rows agree.  When a combination has no other, the part is one group and need not be read.
 */
#include "compat.h"

#include "miscadmin.h"

#include "rows/row_batch.h"
#include "rows/row_split.h"
#include "schema/filed_columns.h"
#include "support/progress.h"

#define UNKNOWN_PAIRS (-1)
#define BLOCK_SIZE ((Size) BLCKSZ)
#define MIN_BATCH_ROWS 64

/* A part this small stays in the processor's cache. */
#define CACHED_ROWS 65536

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

/* What is asked of some combinations, whose columns are here a file's fields in the order of
 * splitting. */
typedef struct Counting
{
	Budget *budget;
	int64 limit;
	int64 *agreeing_pairs; /* if wanted, for a single combination of one field */
} Counting;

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

/* How many rows can be loaded with these fields, and split by so many of them. */
static int64
count_rows_that_fit(const RowFile *file, const FieldWord *fields, int size)
{
	Size row_size =
		row_batch_row_size(set_size(SET_WORDS(file->nfields), fields)) + combination_row_size(size);

	return (int64) Max(budget_left(file->budget) / row_size, MIN_BATCH_ROWS);
}

static int
compare_sizes(const ListCell *a, const ListCell *b)
{
	int64 left = ((const RowFile *) lfirst(a))->nrows;
	int64 right = ((const RowFile *) lfirst(b))->nrows;

	return (left > right) - (left < right);
}

/* Parts vary in size.  Each holds a buffer while it waits, so those to be split again come last. */
static List *
split_rows(RowFile *file, RowSplit split, int64 rows_that_fit)
{
	List *parts;

	split.part_rows = Min(rows_that_fit / 2, CACHED_ROWS);
	parts = row_file_split(file, &split);
	list_sort(parts, compare_sizes);
	return parts;
}

/* Returns all of a file's rows.  The request has a column for each of its fields, and is in the
 * batch. */
static RowBatch *
load_rows(RowFile *file, const FieldWord *fields, UniqueRequest *request)
{
	RowBatch *batch =
		row_batch_create(file->budget, file->nfields, fields, false, (RowId) file->nrows);
	CodedColumn *columns = budget_zeroed(batch->budget, file->nfields * sizeof(CodedColumn));
	RowCursor cursor = row_file_start(file);
	const Columns *compact;

	row_batch_fill(batch, &cursor);
	compact = row_batch_compact(batch, NULL);
	foreach_field(field, SET_WORDS(file->nfields), fields)
	{
		columns[field] = (CodedColumn){compact->codes[field], (Code) compact->ncodes - 1};
		for (RowId row = 0; row < batch->nrows; row++)
			columns[field].nmissing += compact->codes[field][row] == NULL_CODE;
		budget_poll(file->budget);
	}
	*request = (UniqueRequest){batch->budget, columns, file->nfields, batch->nrows};
	return batch;
}

static void
count_in_memory(const Counting *counting, RowFile *file, const FieldWord *fields,
				Combination *const *combinations, int count)
{
	UniqueRequest request;
	RowBatch *batch = load_rows(file, fields, &request);
	CombinationCounter *counter = combination_counter_begin(&request);

	for (int i = 0; i < count; i++)
	{
		Combination *sum = combinations[i];
		Combination part = *sum;

		if (combination_count(counter, &part, counting->limit - sum->duplicates))
			sum->rows += part.rows;
		sum->duplicates += part.duplicates;
		budget_poll(counting->budget);
	}
	combination_counter_end(counter);
	if (counting->agreeing_pairs != NULL)
		*counting->agreeing_pairs +=
			count_agreeing_pairs(&request, &request.columns[combinations[0]->columns[0]]);
	row_batch_free(batch);
}

/* For rows that all agree on the combination. */
static void
count_group(const Counting *counting, const RowFile *file, Combination *combination)
{
	uint64 nrows = (uint64) file->nrows;

	for (int place = 0; place < combination->size; place++)
		if (row_file_max_code(file, combination->columns[place]) == NULL_CODE)
			return;
	combination->rows += file->nrows;
	combination->duplicates += file->nrows - 1;
	if (counting->agreeing_pairs != NULL)
		*counting->agreeing_pairs += (int64) (nrows * (nrows - 1) / 2);
}

/* Returns the first of its fields on which the rows differ, or -1. */
static int
field_to_split_by(const RowFile *file, const Combination *combination)
{
	for (int place = 0; place < combination->size; place++)
		if (!row_file_is_constant(file, combination->columns[place]))
			return combination->columns[place];
	return -1;
}

/* Finds the fields that any of the combinations has and that all have, and returns the greatest
 * size. */
static int
collect_fields(Combination *const *combinations, int count, FieldSet any, FieldSet all)
{
	int words = SET_WORDS(MAX_FIELDS);
	int size = 0;

	set_clear(words, any);
	memset(all, 0xFF, sizeof(FieldSet));
	for (int i = 0; i < count; i++)
	{
		FieldSet fields = {0};

		for (int place = 0; place < combinations[i]->size; place++)
			set_add(fields, combinations[i]->columns[place]);
		set_union(words, any, any, fields);
		set_intersect(words, all, all, fields);
		size = Max(size, combinations[i]->size);
		CHECK_FOR_INTERRUPTS();
	}
	return size;
}

/* For combinations that share a field on which the rows differ. */
static List *
split_for(RowFile *file, Combination *const *combinations, int count, int depth)
{
	FieldSet fields;
	FieldSet key;
	int size = collect_fields(combinations, count, fields, key);

	return split_rows(file, (RowSplit){key, fields, .depth = depth, .skip_nulls = true},
					  count_rows_that_fit(file, fields, size));
}

/* Returns false, and does nothing, if the rows do not fit. */
static bool
count_at_once(const Counting *counting, RowFile *file, Combination *const *combinations, int count)
{
	FieldSet fields;
	FieldSet shared;
	int size = collect_fields(combinations, count, fields, shared);

	if (file->nrows > count_rows_that_fit(file, fields, size))
		return false;
	count_in_memory(counting, file, fields, combinations, count);
	return true;
}

/*
 * Adds a file's rows to the counts of those combinations that are still within the limit.  A part
 * is closed as soon as it has been read for the last time, since one giant group can take many
 * splits to set apart.
 */
static void
count_rows(const Counting *counting, RowFile *file, Combination *const *combinations, int count,
		   int depth)
{
	Combination **live = budget_resize(counting->budget, NULL, count * sizeof(Combination *));
	int nlive = 0;
	int first = 0;

	check_stack_depth();
	for (int i = 0; i < count; i++)
		if (combinations[i]->duplicates <= counting->limit)
			live[nlive++] = combinations[i];
	if (nlive == 0 || count_at_once(counting, file, live, nlive))
	{
		first = nlive;
		if (depth > 0)
			row_file_close(file);
	}
	for (int end = first; first < nlive; first = end)
	{
		int field = field_to_split_by(file, live[end++]);
		List *parts = NIL;
		ListCell *cell;

		while (field >= 0 && end < nlive && field_to_split_by(file, live[end]) == field)
			end++;
		if (field >= 0)
			parts = split_for(file, live + first, end - first, depth);
		else
			count_group(counting, file, live[first]);
		if (depth > 0 && end == nlive)
			row_file_close(file);
		foreach(cell, parts)
			count_rows(counting, lfirst(cell), live + first, end - first, depth + 1);
		list_free(parts);
		progress_advance(depth == 0 ? end - first : 0);
	}
	pfree(live);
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
	count_rows(&(Counting){budget, limit}, request->columns[0].filed->rows->file, sorted, count, 0);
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
	RowFile *file = filed->rows->file;
	Combination *alone = &(Combination){1, {filed->field}};

	if (filed->agreeing_pairs == UNKNOWN_PAIRS)
	{
		filed->agreeing_pairs = 0;
		count_rows(&(Counting){file->budget, ANY_DUPLICATES, &filed->agreeing_pairs}, file, &alone,
				   1, 0);
	}
	return filed->agreeing_pairs;
}

/* Gathers one of each set of rows that agree on some fields. */
typedef struct DistinctFile
{
	const UniqueRequest *request; /* whose columns those are */
	FieldSet fields;
	CodedColumn *columns;
	RowFile *file;
	Code *row;
} DistinctFile;

static void
append_row(const DistinctFile *distinct, const RowBatch *batch, RowId row)
{
	for (int i = 0; i < distinct->request->ncolumns; i++)
	{
		distinct->row[i] = batch->codes[distinct->request->columns[i].filed->field][row];
		distinct->columns[i].nmissing += distinct->row[i] == NULL_CODE;
	}
	row_file_append(distinct->file, distinct->row);
}

static void
append_distinct_in_memory(const DistinctFile *distinct, RowFile *file)
{
	UniqueRequest request;
	RowBatch *batch = load_rows(file, distinct->fields, &request);
	CodedColumn *columns = budget_resize(batch->budget, NULL, file->nfields * sizeof(CodedColumn));
	bool *is_copy;

	request.ncolumns = 0;
	foreach_field(field, SET_WORDS(file->nfields), distinct->fields)
		columns[request.ncolumns++] = request.columns[field];
	request.columns = columns;
	is_copy = mark_copies(&request);
	for (RowId row = 0; row < batch->nrows; row++)
	{
		if (is_copy == NULL || !is_copy[row])
			append_row(distinct, batch, row);
		CHECK_FOR_INTERRUPTS();
	}
	row_batch_free(batch);
}

static void
append_distinct(const DistinctFile *distinct, RowFile *file, int depth)
{
	int64 rows_that_fit = count_rows_that_fit(file, distinct->fields, 2);
	bool is_one_group = true;
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach_field(field, SET_WORDS(file->nfields), distinct->fields)
		is_one_group &= row_file_is_constant(file, field);
	if (is_one_group)
	{
		RowBatch *batch = row_batch_create(file->budget, file->nfields, distinct->fields, false, 1);
		RowCursor cursor = row_file_start(file);

		if (row_batch_fill(batch, &cursor))
			append_row(distinct, batch, 0);
		row_batch_free(batch);
	}
	else if (file->nrows <= rows_that_fit)
		append_distinct_in_memory(distinct, file);
	else
		parts = split_rows(file, (RowSplit){distinct->fields, distinct->fields, .depth = depth},
						   rows_that_fit);
	if (depth > 0)
		row_file_close(file);
	foreach(cell, parts)
		append_distinct(distinct, lfirst(cell), depth + 1);
	list_free(parts);
}

static CodedColumn *
without_copies(const UniqueRequest *request, uint32 *nrows)
{
	DistinctFile distinct = {request, .columns = palloc0(request->ncolumns * sizeof(CodedColumn)),
							 .file = filed_rows_create(request->budget, request->ncolumns),
							 .row = palloc(request->ncolumns * sizeof(Code))};

	progress_phase("dropping copies in temporary files", UNKNOWN_TOTAL);
	for (int i = 0; i < request->ncolumns; i++)
		set_add(distinct.fields, request->columns[i].filed->field);
	append_distinct(&distinct, request->columns[0].filed->rows->file, 0);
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
