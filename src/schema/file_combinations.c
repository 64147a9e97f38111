/*
 * file_combinations.c
 *	  Counts duplicates in a file of rows, and lists its distinct rows.
 *
 * Rows that agree on a combination agree on each of its fields.  So if the rows are split by one
 * field, the counts of every combination with that field are the sums of those in the parts.  Each
 * combination goes with its first field, and one split serves all that go with the same.  Most pass
 * their limit within the first parts.
 *
 * A part that is still too large is treated as the whole was, but for the fields on which all of
 * its rows agree.  When a combination has no other, the part is one group and need not be read.
 */
#include "compat.h"

#include "miscadmin.h"

#include "coded/row_batch.h"
#include "coded/row_split.h"
#include "schema/file_combinations.h"
#include "support/progress.h"

#define MIN_BATCH_ROWS 64

/* A part this small stays in the processor's cache. */
#define CACHED_ROWS 65536

typedef struct Counting
{
	Budget *budget;
	int64 limit;
	int64 *agreeing_pairs; /* if wanted, for a single combination of one field */
} Counting;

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

/*
 * Returns all of a file's rows.  The request has a column for each of its fields, and is in the
 * batch.
 */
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

/*
 * Finds the fields that any of the combinations has and that all have, and returns the greatest
 * size.
 */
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

/*
 * Adds to the rows and duplicates of some combinations, as far as the limit.  Their columns are the
 * file's fields, those with most values first, and those that begin alike should be neighbours.
 */
void
file_count_combinations(RowFile *file, Combination *const *combinations, int count, int64 limit)
{
	count_rows(&(Counting){file->budget, limit}, file, combinations, count, 0);
}

/* Of rows that have the same value in the field. */
int64
file_count_agreeing_pairs(RowFile *file, int field)
{
	Combination *alone = &(Combination){1, {field}};
	int64 pairs = 0;

	count_rows(&(Counting){file->budget, ANY_DUPLICATES, &pairs}, file, &alone, 1, 0);
	return pairs;
}

static void
list_distinct_in_memory(const DistinctRowSink *sink, RowFile *file)
{
	UniqueRequest request;
	RowBatch *batch = load_rows(file, sink->fields, &request);
	CodedColumn *columns = budget_resize(batch->budget, NULL, file->nfields * sizeof(CodedColumn));
	bool *is_copy;

	request.ncolumns = 0;
	foreach_field(field, SET_WORDS(file->nfields), sink->fields)
		columns[request.ncolumns++] = request.columns[field];
	request.columns = columns;
	is_copy = mark_copies(&request);
	for (RowId row = 0; row < batch->nrows; row++)
	{
		if (is_copy == NULL || !is_copy[row])
			sink->accept(sink->arg, batch->codes, row);
		CHECK_FOR_INTERRUPTS();
	}
	row_batch_free(batch);
}

static void
list_distinct(const DistinctRowSink *sink, RowFile *file, int depth)
{
	int64 rows_that_fit = count_rows_that_fit(file, sink->fields, 2);
	bool is_one_group = true;
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach_field(field, SET_WORDS(file->nfields), sink->fields)
		is_one_group &= row_file_is_constant(file, field);
	if (is_one_group)
	{
		RowBatch *batch = row_batch_create(file->budget, file->nfields, sink->fields, false, 1);
		RowCursor cursor = row_file_start(file);

		if (row_batch_fill(batch, &cursor))
			sink->accept(sink->arg, batch->codes, 0);
		row_batch_free(batch);
	}
	else if (file->nrows <= rows_that_fit)
		list_distinct_in_memory(sink, file);
	else
		parts =
			split_rows(file, (RowSplit){sink->fields, sink->fields, .depth = depth}, rows_that_fit);
	if (depth > 0)
		row_file_close(file);
	foreach(cell, parts)
		list_distinct(sink, lfirst(cell), depth + 1);
	list_free(parts);
}

void
file_list_distinct_rows(RowFile *file, const DistinctRowSink *sink)
{
	list_distinct(sink, file, 0);
}
