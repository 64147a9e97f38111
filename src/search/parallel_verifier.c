/*
 * parallel_verifier.c
 *	  Shares the verifying of candidates against a file with parallel workers.
 *
 * The leader checks the first batch, and so divides the candidates into tasks: those that stream,
 * and one for each field that the file is to be split by.  A large task is cut into pieces, each of
 * which takes a slice of the keys, or some of the streaming candidates.  Each process claims one
 * piece after another, reads the leader's file, and splits it into files of its own.
 *
 * All slices of a task start from the same open candidates, and so split by the same key.  Only
 * agree sets come back.  Each closes one of its piece's right sides, which bounds their number.
 */
#include "compat.h"

#include <math.h>

#include "optimizer/optimizer.h"
#include "port/atomics.h"

#include "rows/engine_host.h"
#include "search/parallel_verifier.h"
#include "support/parallel_job.h"

/* A row's work, in about nanoseconds, for each field that is split and for each left side. */
#define FIELD_WORK 4
#define LHS_WORK 1

/* The default parallel_setup_cost then gives a process some twenty milliseconds at the least. */
#define WORK_PER_COST 20000

/* A process needs this much memory, besides the copies of its candidates. */
#define MIN_MEMORY ((Size) 2 << 20)

/* Smaller pieces even out the load, but each reads all of the file. */
#define PIECES_PER_PROCESS 2

typedef struct Piece
{
	VerifyTask task; /* its pointers are valid only in the leader */
	double work;
	Size sets;		/* the offset of its left and right sides, in turn */
	Size refuters;	/* and that of the room for its agree sets */
	Size nrefuters; /* once it is done */
} Piece;

typedef struct SharedVerification
{
	int nfields;
	bool distinct_nulls;
	Size file; /* the offset of its handle */
	pg_atomic_uint32 nclaimed;
	uint32 npieces;
	Piece pieces[FLEXIBLE_ARRAY_MEMBER];
} SharedVerification;

static inline void *
shared_at(SharedVerification *shared, Size offset)
{
	return (char *) shared + offset;
}

static void
verify_piece(SharedVerification *shared, Piece *piece, RowFile *rows)
{
	int words = SET_WORDS(shared->nfields);
	Budget *own = budget_within(rows->budget);
	Runtime runtime = {budget_engine_host(own)};
	SetList empty = set_list_empty(words);
	Candidates candidates = {&runtime, shared->nfields, shared->distinct_nulls,
							 empty,	   empty,			empty};
	const FieldWord *sets = shared_at(shared, piece->sets);
	VerifyTask task = piece->task;

	task.candidates = &candidates;
	task.file = rows;
	task.chosen = budget_resize(own, NULL, task.count * sizeof(size_t));
	for (size_t i = 0; i < task.count; i++)
	{
		set_list_append(&runtime, &candidates.lhs, sets + 2 * i * words);
		set_list_append(&runtime, &candidates.rhs, sets + (2 * i + 1) * words);
		task.chosen[i] = i;
	}
	verify_task_run(task);

	piece->nrefuters = candidates.refuters.count;
	if (piece->nrefuters > 0)
		memcpy(shared_at(shared, piece->refuters), candidates.refuters.sets,
			   piece->nrefuters * words * sizeof(FieldWord));
	budget_release(own);
}

static void
verify_pieces(SharedVerification *shared, RowFile *rows)
{
	uint32 number;

	while ((number = pg_atomic_fetch_add_u32(&shared->nclaimed, 1)) < shared->npieces)
		verify_piece(shared, &shared->pieces[number], rows);
}

static void
help_verify(ParallelJob *job)
{
	SharedVerification *shared = job->shared;
	RowFile *rows = row_file_open_shared(job->budget, shared_at(shared, shared->file));

	verify_pieces(shared, rows);
	row_file_close(rows);
}

PARALLEL_ENTRY(cod3_verify_worker, help_verify);

static double
work_of(const VerifyTask *task)
{
	return (double) task->file->nrows *
		   ((double) task->file->nfields * FIELD_WORK + (double) task->count * LHS_WORK);
}

/* How many workers so much work repays, and the memory has room for. */
static int
count_workers(const VerifyTask *all, double work)
{
	const Budget *budget = all->file->budget;
	Size memory = MIN_MEMORY + all->count * all->candidates->lhs.words * sizeof(FieldWord) * 8;
	double nprocesses = Min(work / Max(parallel_setup_cost * WORK_PER_COST, 1),
							(double) budget_left(budget) / (double) memory);

	return (int) Max(0, Min(nprocesses - 1, parallel_workers_allowed(budget)));
}

static int
compare_pieces(const ListCell *a, const ListCell *b)
{
	double first = ((const Piece *) lfirst(a))->work;
	double second = ((const Piece *) lfirst(b))->work;

	return (first < second) - (first > second);
}

static List *
cut_task(List *pieces, const VerifyTask *task, int count)
{
	for (int number = 0; number < count; number++)
	{
		Piece *piece = palloc(sizeof(Piece));

		*piece = (Piece){*task, work_of(task) / count};
		piece->task.share /= count;
		if (task->field != NO_SPLIT)
			piece->task.slice = (KeySlice){number, count};
		else
		{
			piece->task.chosen += task->count * number / count;
			piece->task.count = task->count * (number + 1) / count - task->count * number / count;
		}
		if (piece->task.count > 0)
			pieces = lappend(pieces, piece);
	}
	return pieces;
}

/* The largest come first. */
static List *
cut_tasks(const List *tasks, double work, int nprocesses)
{
	List *pieces = NIL;
	ListCell *cell;

	foreach(cell, tasks)
	{
		double count = round(work_of(lfirst(cell)) / work * nprocesses * PIECES_PER_PROCESS);

		pieces = cut_task(pieces, lfirst(cell), (int) Max(1, Min(count, nprocesses)));
	}
	list_sort(pieces, compare_pieces);
	return pieces;
}

/* Gives each piece its places in the shared memory, and returns where they end. */
static Size
place_pieces(const List *pieces, const Candidates *candidates)
{
	int words = candidates->lhs.words;
	Size size = offsetof(SharedVerification, pieces) + list_length(pieces) * sizeof(Piece);
	ListCell *cell;

	foreach(cell, pieces)
	{
		Piece *piece = lfirst(cell);

		piece->sets = size;
		size += 2 * piece->task.count * words * sizeof(FieldWord);
		piece->refuters = size;
		for (size_t i = 0; i < piece->task.count; i++)
			size += sizeof(FieldWord) * words *
					set_size(words, set_list_at(&candidates->rhs, piece->task.chosen[i]));
	}
	return size;
}

static void
publish_pieces(SharedVerification *shared, const List *pieces, const Candidates *candidates)
{
	int words = candidates->lhs.words;

	shared->nfields = candidates->nfields;
	shared->distinct_nulls = candidates->distinct_nulls;
	shared->npieces = list_length(pieces);
	pg_atomic_init_u32(&shared->nclaimed, 0);
	for (int number = 0; number < list_length(pieces); number++)
	{
		const Piece *piece = list_nth(pieces, number);
		FieldWord *sets = shared_at(shared, piece->sets);

		shared->pieces[number] = *piece;
		for (size_t i = 0; i < piece->task.count; i++)
		{
			size_t candidate = piece->task.chosen[i];

			set_copy(words, sets + 2 * i * words, set_list_at(&candidates->lhs, candidate));
			set_copy(words, sets + (2 * i + 1) * words, set_list_at(&candidates->rhs, candidate));
		}
	}
}

static void
gather_refuters(SharedVerification *shared, Candidates *candidates)
{
	for (const Piece *piece = shared->pieces; piece < shared->pieces + shared->npieces; piece++)
	{
		const FieldWord *sets = shared_at(shared, piece->refuters);

		for (Size i = 0; i < piece->nrefuters; i++)
			candidates_learn(candidates, sets + i * candidates->lhs.words);
	}
}

/* Returns false, having verified nothing, if there is no shared memory for it. */
static bool
run_job(const VerifyTask *all, const List *pieces, int nworkers)
{
	RowFile *rows = all->file;
	Size handle_offset = place_pieces(pieces, all->candidates);
	Size size = handle_offset + row_file_handle_size(rows);
	Size left = budget_left(rows->budget);
	ParallelJob *job = NULL;
	SharedVerification *shared;
	bool is_shared;

	if (left >= size + (nworkers + 1) * MIN_MEMORY * 3 / 4)
		job = parallel_job_create(rows->budget,
								  &(ParallelRequest){"cod3_verify_worker", nworkers, size,
													 (left - size) / (nworkers + 1)});
	if (job == NULL)
		return false;
	shared = job->shared;
	shared->file = handle_offset;
	is_shared = row_file_share(rows, shared_at(shared, handle_offset));
	if (is_shared)
	{
		publish_pieces(shared, pieces, all->candidates);
		parallel_job_launch(job);
		verify_pieces(shared, rows);
		parallel_job_wait(job);
		gather_refuters(shared, all->candidates);
	}
	parallel_job_end(job);
	return is_shared;
}

/*
 * Refutes every candidate that the rows break.  If workers take part, the file can only be read
 * from then on.
 */
void
parallel_verify(RowFile *rows, Candidates *candidates)
{
	VerifyTask all = verify_task_begin(rows, candidates);
	bool may_share = candidates->nwanted == 0 && count_workers(&all, 4 * work_of(&all)) > 0;
	List *tasks = verify_task_divide(all, !may_share);
	List *pieces = NIL;
	double work = 0;
	int nworkers;
	ListCell *cell;

	foreach(cell, tasks)
		work += work_of(lfirst(cell));
	nworkers = may_share ? count_workers(&all, work) : 0;
	if (nworkers > 0)
		pieces = cut_tasks(tasks, work, nworkers + 1);
	nworkers = Min(nworkers, list_length(pieces) - 1);
	if (nworkers <= 0 || !run_job(&all, pieces, nworkers))
		foreach(cell, tasks)
			verify_task_run(*(VerifyTask *) lfirst(cell));
	list_free_deep(pieces);
	list_free_deep(tasks);
	pfree(all.chosen);
}
