/*
 * parallel_job.c
 *	  Work that a call shares with the server's parallel workers.
 *
 * The server gives a worker the leader's role, settings, locks and active snapshot.  It raises a
 * worker's error in the leader, and stops the workers after an error there.  From the start to the
 * end of a job the leader is in parallel mode: it may not write, nor start a subtransaction.
 *
 * The shared memory and each worker's share are set aside in the caller's budget, so its limit is
 * that of all the processes together.  The shared memory is a segment of its own, which is made
 * before parallel mode begins, while a failure can still be caught.
 */
#include "compat.h"

#include <time.h>

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "settings.h"
#include "support/parallel_job.h"
#include "support/subtransaction.h"

#define HEADER_KEY 1

/* More than the server takes of shared memory to start workers, at first and for each. */
#define LAUNCH_SPACE ((Size) 512 * 1024)
#define LAUNCH_SPACE_PER_WORKER ((Size) 32 * 1024)

typedef struct JobHeader
{
	char version[NAMEDATALEN]; /* of the leader's library; this must stay first in all releases */
	dsm_handle handle;
	int nworkers;
	Size worker_memory;
	Oid function;
	char entry[NAMEDATALEN];
	clock_t started; /* the leader's processor time */
} JobHeader;

typedef struct Reservation
{
	const ParallelRequest *request;
	dsm_segment *segment;
} Reservation;

/*
 * How many workers may help with work under this budget; often none.  A monitor has none, since it
 * must be able to give way at any time, and it searches outside a transaction.
 */
int
parallel_workers_allowed(const Budget *budget)
{
	if (!IsUnderPostmaster || IsInParallelMode() || !IsTransactionState() || !ActiveSnapshotSet() ||
		!INTERRUPTS_CAN_BE_PROCESSED() || budget->max_memory != &cod3_max_memory ||
		budget->poll != NULL)
		return 0;
	return Min(max_parallel_workers_per_gather, max_parallel_workers);
}

/* The first segment only shows that there is room for the server's own besides the job's. */
static void
reserve_segment(void *arg)
{
	Reservation *reservation = arg;
	dsm_segment *trial =
		dsm_create(LAUNCH_SPACE + reservation->request->nworkers * LAUNCH_SPACE_PER_WORKER,
				   DSM_CREATE_NULL_IF_MAXSEGMENTS);

	if (trial == NULL)
		return;
	reservation->segment =
		dsm_create(reservation->request->shared_size, DSM_CREATE_NULL_IF_MAXSEGMENTS);
	dsm_detach(trial);
	if (reservation->segment != NULL)
		dsm_pin_mapping(reservation->segment);
}

/* Returns NULL if the system has too little shared memory, as a container often does. */
static dsm_segment *
try_create_segment(const ParallelRequest *request)
{
	Reservation reservation = {request};
	ErrorData *error = subtransaction_try(reserve_segment, &reservation, CurrentMemoryContext);

	if (reservation.segment != NULL)
		dsm_unpin_mapping(reservation.segment);
	if (error != NULL && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INSUFFICIENT_RESOURCES)
		ReThrowError(error);
	return reservation.segment;
}

/*
 * Returns NULL if the budget or the system lacks the memory.  Otherwise the caller fills in the
 * shared memory, and launches the job.
 */
ParallelJob *
parallel_job_create(Budget *budget, const ParallelRequest *request)
{
	Size needed = request->shared_size + request->nworkers * request->worker_memory;
	dsm_segment *segment;
	ParallelJob *job;
	Budget *own;

	Assert(request->nworkers > 0 && request->nworkers <= parallel_workers_allowed(budget));
	if (needed + ALLOCSET_DEFAULT_INITSIZE > budget_left(budget) ||
		(segment = try_create_segment(request)) == NULL)
		return NULL;
	own = budget_within(budget);
	budget_set_aside(own, (int64) needed);
	job = MemoryContextAlloc(own->context, sizeof(ParallelJob));
	*job = (ParallelJob){dsm_segment_address(segment), segment, 0, request->nworkers, own};

	EnterParallelMode();
	job->context = CreateParallelContext("cod3", request->entry, request->nworkers);
	shm_toc_estimate_chunk(&job->context->estimator, sizeof(JobHeader));
	shm_toc_estimate_keys(&job->context->estimator, 1);
	InitializeParallelDSM(job->context);
	job->header = shm_toc_allocate(job->context->toc, sizeof(JobHeader));
	*job->header = (JobHeader){COD3_VERSION,	  dsm_segment_handle(segment),
							   request->nworkers, request->worker_memory,
							   budget->function,  .started = clock()};
	strlcpy(job->header->entry, request->entry, NAMEDATALEN);
	shm_toc_insert(job->context->toc, HEADER_KEY, job->header);
	return job;
}

/* Returns how many workers are on their way, which may be none.  It does not wait for them. */
int
parallel_job_launch(ParallelJob *job)
{
	int nlaunched;

	LaunchParallelWorkers(job->context);
	nlaunched = job->context->nworkers_launched;
	budget_set_aside(job->budget,
					 -(int64) ((job->nworkers - nlaunched) * job->header->worker_memory));
	ereport(DEBUG1, errmsg_internal("%s: launched %d of %d workers", job->context->function_name,
									nlaunched, job->nworkers));
	return nlaunched;
}

/* For test/bench/parallel. */
static void
report_time(const char *entry, int number, clock_t time)
{
	ereport(DEBUG1, errmsg_internal("%s: process %d took %.1f ms of processor time", entry, number,
									1000.0 * (double) time / CLOCKS_PER_SEC));
}

/* Waits for the workers to return, so that what they have left in the shared memory can be read. */
void
parallel_job_wait(ParallelJob *job)
{
	WaitForParallelWorkersToFinish(job->context);
}

/* Waits for the workers to return, which the caller must have let them, and frees the job. */
void
parallel_job_end(ParallelJob *job)
{
	WaitForParallelWorkersToFinish(job->context);
	report_time(job->header->entry, 0, clock() - job->header->started);
	DestroyParallelContext(job->context);
	ExitParallelMode();
	dsm_detach(job->segment);
	budget_release(job->budget);
}

/* A worker takes no part if another release was installed after the leader loaded its library. */
void
parallel_job_serve(shm_toc *toc, void (*work)(ParallelJob *job))
{
	JobHeader *header = shm_toc_lookup(toc, HEADER_KEY, false);
	ParallelJob job = {.number = ParallelWorkerNumber + 1, .header = header};

	if (strcmp(header->version, COD3_VERSION) != 0 ||
		(job.segment = dsm_attach(header->handle)) == NULL)
		return;
	job.shared = dsm_segment_address(job.segment);
	job.nworkers = header->nworkers;

	/* All but its share counts as used, so that an error names the limit that the user has set. */
	hint_note_call(header->function);
	job.budget = budget_for_call();
	if (budget_left(job.budget) > header->worker_memory)
		budget_set_aside(job.budget, (int64) (budget_left(job.budget) - header->worker_memory));
	work(&job);
	report_time(header->entry, job.number, clock());
	dsm_detach(job.segment);
}
