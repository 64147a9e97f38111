/*
 * file_verifier.c
 *	  Checks candidates against all rows of a file, within the limit on memory.
 *
 * The rows first stream through a batch.  A left side that has held so far needs only the first row
 * of each of its groups, so those stay in the batch while the others make way.  That settles all
 * left sides if the file fits the batch, and otherwise those with few groups, however large.
 *
 * The others are put off.  Rows that agree on a left side agree on each of its fields, so the file
 * is split by a field that many of them have, and each part is treated as the file was.  That is
 * repeated with other fields until no left side remains.  A left side that was put off has several
 * groups, and so a field that is not constant: its parts keep shrinking, however skewed it is.
 *
 * A part needs nothing but the candidates, and gives nothing but agree sets.  The parts may be
 * verified in any order, and the answer does not depend on which agree sets are found.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "coded/row_batch.h"
#include "coded/row_split.h"
#include "search/file_verifier.h"
#include "support/flat_copy.h"
#include "support/progress.h"

/*
 * Large batches miss the processor's cache, but a file that is not too long is spared a split.  The
 * first batch of any other is wasted on the left sides that get put off, and so is smaller.
 */
#define MAX_BATCH_ROWS (1 << 19)
#define MAX_STREAM_ROWS (1 << 16)
#define MAX_PART_ROWS (1 << 15)
#define MIN_BATCH_ROWS 16

/* If the candidates leave less than this part of the memory, to refuse is better than to crawl. */
#define MIN_MEMORY_SHARE 4

/* Fields are compared on a sample of so many runs of rows. */
#define SAMPLE_RUNS 128
#define SAMPLE_RUN 4

#define PROGRESS_UNITS 1e12

typedef struct Stream
{
	RowBatch *batch;
	bool *stays; /* by row of the batch */
	RowId nstaying;
	bool *repeats; /* likewise; all false between candidates */
	size_t *put_off;
	size_t nput_off;
	size_t *going_on;
	size_t ngoing_on;
} Stream;

static inline const FieldWord *
lhs_of(const VerifyTask *task, size_t index)
{
	return set_list_at(&task->candidates->lhs, task->chosen[index]);
}

/* Drops the candidates that have failed, and those on whose left side no two rows can agree. */
static void
keep_open(VerifyTask *task)
{
	const Candidates *candidates = task->candidates;
	FieldSet never_equal = {0};
	size_t count = 0;

	for (int field = 0; candidates->distinct_nulls && field < candidates->nfields; field++)
		if (row_file_max_code(task->file, field) == NULL_CODE)
			set_add(never_equal, field);
	for (size_t i = 0; i < task->count; i++)
		if (candidate_is_open(candidates, task->chosen[i]) &&
			!set_overlaps(candidates->lhs.words, lhs_of(task, i), never_equal))
			task->chosen[count++] = task->chosen[i];
	task->count = count;
}

/* How many rows the task can have in a batch.  Also tells which fields its left sides have. */
static RowId
batch_capacity(const VerifyTask *task, FieldWord *fields)
{
	int words = task->candidates->lhs.words;
	int longest = 0;
	Size row_size;

	set_clear(words, fields);
	for (size_t i = 0; i < task->count; i++)
	{
		set_union(words, fields, fields, lhs_of(task, i));
		longest = Max(longest, set_size(words, lhs_of(task, i)));
	}

	/* Besides the batch, there are the splitter, and clusters for each field of a left side. */
	row_size = row_batch_row_size(task->file->nfields) + 10 + 8 * ((Size) longest + 1);
	return Max(MIN_BATCH_ROWS,
			   Min(MAX_BATCH_ROWS, budget_left(task->file->budget) / 4 * 3 / row_size));
}

/* Lets the first row of each group stay, unless that would leave too little room for new rows. */
static bool
keep_groups(Stream *stream, const Clusters *clusters)
{
	RowId nrows = stream->batch->nrows;
	RowId nstaying = stream->nstaying;
	bool fits;

	if (nrows - (clusters->nrows - clusters->count) > nrows / 3)
		return false;
	for (size_t i = 0; i < clusters->nrows; i++)
		stream->repeats[clusters->rows[i]] = true;
	for (size_t i = 0; i < clusters->count; i++)
		stream->repeats[clusters->rows[i > 0 ? clusters->ends[i - 1] : 0]] = false;
	for (RowId row = 0; row < nrows; row++)
		nstaying += !stream->stays[row] & !stream->repeats[row];

	/* A single group always fits, since its first row is also the first of any other left side. */
	fits = nstaying <= nrows / 2;
	for (RowId row = 0; fits && row < nrows; row++)
		stream->stays[row] |= !stream->repeats[row];
	stream->nstaying = fits ? nstaying : stream->nstaying;
	memset(stream->repeats, false, nrows);
	return fits;
}

static void
visit_groups(void *arg, size_t candidate, const Clusters *clusters)
{
	Stream *stream = arg;

	if (keep_groups(stream, clusters))
		stream->going_on[stream->ngoing_on++] = candidate;
	else
		stream->put_off[stream->nput_off++] = candidate;
}

/*
 * Leaves the task with the candidates that were put off.  Unless it is to read "to_end", it stops
 * after one batch, and returns how many candidates would stream on.  Those follow in the list.
 */
static size_t
stream_rows(VerifyTask *task, const FieldWord *fields, RowId capacity, bool to_end)
{
	RowFile *file = task->file;
	RowBatch *batch =
		row_batch_create(file->budget, file->nfields, NULL, false,
						 file->nrows <= capacity ? file->nrows : Min(capacity, MAX_STREAM_ROWS));
	Stream stream = {batch, .stays = budget_zeroed(batch->budget, batch->capacity),
					 .repeats = budget_zeroed(batch->budget, batch->capacity),
					 .put_off = task->chosen,
					 .going_on = budget_resize(batch->budget, NULL, task->count * sizeof(size_t))};
	RowCursor cursor = row_file_start(file);
	size_t *checked = budget_resize(batch->budget, NULL, task->count * sizeof(size_t));
	size_t count = task->count;

	memcpy(checked, task->chosen, count * sizeof(size_t));
	while (count > 0 && (to_end || cursor.row == 0) && row_batch_fill(batch, &cursor))
	{
		stream.ngoing_on = stream.nstaying = 0;
		memset(stream.stays, false, batch->capacity);
		candidates_check(task->candidates, checked, count, row_batch_compact(batch, fields),
						 cursor.row < file->nrows ? visit_groups : NULL, &stream);
		count = stream.ngoing_on;
		memcpy(checked, stream.going_on, count * sizeof(size_t));
		if (count > 0)
			row_batch_keep(batch, stream.stays);
	}
	task->count = stream.nput_off;
	memcpy(task->chosen + task->count, checked, count * sizeof(size_t));
	row_batch_free(batch);
	return count;
}

/* The share of the pairs of rows that agree on a field.  The codes get sorted. */
static double
share_of_pairs(Code *codes, RowId nrows, bool distinct_nulls)
{
	double pairs = 1;

	qsort(codes, nrows, sizeof(Code), oid_cmp);
	for (RowId start = 0, end = 0; start < nrows; start = end)
	{
		while (end < nrows && codes[end] == codes[start])
			end++;
		if (codes[start] != NULL_CODE || !distinct_nulls)
			pairs += (double) (end - start) * (end - start - 1);
	}
	return pairs / ((double) nrows * (nrows - 1) + 1);
}

/*
 * Weighs the fields by how much of the way to parts that fit one split would go.  What is left of
 * the way takes further splits by several fields, so it counts heavily.  Only a constant weighs 0.
 */
static double *
weigh_fields(const VerifyTask *task, const FieldWord *fields, RowId capacity)
{
	RowFile *file = task->file;
	double *weights = budget_zeroed(file->budget, file->nfields * sizeof(double));
	RowBatch *sample = row_batch_create(file->budget, file->nfields, fields, false,
										Min(capacity, SAMPLE_RUNS * SAMPLE_RUN));
	double needed = log(Min(1.5 * (double) file->nrows / capacity, SAMPLE_RUNS));

	row_batch_sample(sample, file, SAMPLE_RUN);
	foreach_field(field, SET_WORDS(file->nfields), fields)
	{
		double gained = -log(
			share_of_pairs(sample->codes[field], sample->nrows, task->candidates->distinct_nulls));

		if (!row_file_is_constant(file, field))
			weights[field] = pow(Min(gained / needed, 1), 3) + 1e-9;
	}
	row_batch_free(sample);
	return weights;
}

/* The field that does the most for the task's left sides. */
static int
choose_field(const VerifyTask *task, const double *weights)
{
	int nfields = task->file->nfields;
	double *scores = budget_zeroed(task->file->budget, nfields * sizeof(double));
	int best = 0;

	for (size_t i = 0; i < task->count; i++)
		foreach_field(field, SET_WORDS(nfields), lhs_of(task, i))
			scores[field] += weights[field];
	for (int field = 1; field < nfields; field++)
		best = scores[field] > scores[best] ? field : best;
	if (scores[best] == 0)
		elog(ERROR, "a left side with many groups has only constant fields");
	spend(task->candidates->runtime, 10 * task->count);
	pfree(scores);
	return best;
}

/* All of the task's left sides have its field, and any others that they all have help to split. */
static void
verify_parts(VerifyTask task)
{
	RowFile *file = task.file;
	int words = task.candidates->lhs.words;
	FieldSet key;
	RowId capacity = batch_capacity(&task, key);
	int64 nrows = 0;
	List *parts;
	ListCell *cell;

	for (size_t i = 0; i < task.count; i++)
		set_intersect(words, key, key, lhs_of(&task, i));
	parts = row_file_split(
		file, &(RowSplit){key, .part_rows = Min(capacity / 2, MAX_PART_ROWS), .depth = task.depth,
						  .skip_nulls = task.candidates->distinct_nulls,
						  .skip_lone = set_size(words, key) > 1 ||
									   row_file_max_code(file, task.field) > file->nrows / 4,
						  .slice = task.slice});
	foreach(cell, parts)
		nrows += ((RowFile *) lfirst(cell))->nrows;
	if (nrows == 0)
		progress_advance((int64) task.share);
	foreach(cell, parts)
	{
		RowFile *part = lfirst(cell);
		Size size = task.count * sizeof(size_t);
		size_t *chosen = memcpy(budget_resize(file->budget, NULL, size), task.chosen, size);

		verify_task_run((VerifyTask){task.candidates, part, chosen, task.count, task.depth + 1,
									 task.share * (double) part->nrows / (double) nrows, NO_SPLIT});
		row_file_close(part);
		pfree(chosen);
	}
	list_free(parts);
}

/* Moves the first candidates of a task, with their share of its progress, to a new one. */
static VerifyTask *
take_candidates(VerifyTask *from, size_t count, int field)
{
	VerifyTask *task = flat_copy(from);

	task->count = count;
	task->share = from->share * (double) count / (double) from->count;
	task->field = field;
	from->chosen += count;
	from->count -= count;
	from->share -= task->share;
	return task;
}

/*
 * Streams the rows, either "to_end" or for one batch, and returns the tasks that remain.  They
 * point into this one's list of candidates, which it overwrites.
 */
List *
verify_task_divide(VerifyTask task, bool to_end)
{
	List *tasks = NIL;
	size_t nstreaming = 0;
	FieldSet fields;
	RowId capacity;

	keep_open(&task);
	capacity = batch_capacity(&task, fields);
	if (task.count > 0)
		nstreaming = stream_rows(&task, fields, capacity, to_end);
	if (task.count > 0)
	{
		double *weights = weigh_fields(&task, fields, capacity);

		while (task.count > 0)
		{
			int field = choose_field(&task, weights);
			size_t count = candidates_select(task.candidates, task.chosen, task.count, field);

			task.count += nstreaming;
			tasks = lappend(tasks, take_candidates(&task, count, field));
			task.count -= nstreaming;
		}
		pfree(weights);
	}
	task.count = nstreaming;
	if (nstreaming > 0)
		tasks = lappend(tasks, take_candidates(&task, nstreaming, NO_SPLIT));
	progress_advance((int64) task.share);
	return tasks;
}

/* Refutes whatever the file breaks of the task's candidates.  It overwrites their list. */
void
verify_task_run(VerifyTask task)
{
	List *tasks;
	ListCell *cell;

	check_stack_depth();
	keep_open(&task);
	if (task.field != NO_SPLIT && task.count > 0)
	{
		verify_parts(task);
		return;
	}
	tasks = verify_task_divide(task, true);
	foreach(cell, tasks)
		verify_task_run(*(VerifyTask *) lfirst(cell));
	list_free_deep(tasks);
}

/* The task for all candidates, whose list the caller frees. */
VerifyTask
verify_task_begin(RowFile *rows, Candidates *candidates)
{
	size_t count = candidates->lhs.count;
	size_t *chosen = budget_resize(rows->budget, NULL, (count + 1) * sizeof(size_t));

	budget_check(rows->budget, budget_limit(rows->budget) / MIN_MEMORY_SHARE);
	for (size_t i = 0; i < count; i++)
		chosen[i] = i;
	progress_phase("verifying candidates", (int64) PROGRESS_UNITS);
	return (VerifyTask){candidates, rows, chosen, count, .share = PROGRESS_UNITS, NO_SPLIT};
}
