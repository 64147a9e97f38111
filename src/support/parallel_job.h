/*
 * parallel_job.h
 *	  Work that a call shares with the server's parallel workers.
 *
 * A worker may start late or never.  So work is claimed from shared memory, never assigned, and the
 * leader must be able to do all of it alone.
 */
#ifndef COD3_PARALLEL_JOB_H
#define COD3_PARALLEL_JOB_H

#include "storage/dsm.h"
#include "storage/shm_toc.h"

#include "support/budget.h"

typedef struct ParallelRequest
{
	const char *entry;	/* the name given to PARALLEL_ENTRY */
	int nworkers;		/* from 1 to parallel_workers_allowed() */
	Size shared_size;	/* in bytes */
	Size worker_memory; /* the limit of each worker's budget, in bytes */
} ParallelRequest;

/* A job as one of its processes sees it. */
typedef struct ParallelJob
{
	void *shared;		  /* not initialized, and at a different address in each process */
	dsm_segment *segment; /* which holds that */
	int number;			  /* 0 for the leader, and from 1 to nworkers for a worker */
	int nworkers;		  /* that were asked for */
	Budget *budget;		  /* a worker's share; in the leader, it is freed when the job ends */

	/* Private to parallel_job.c. */
	struct JobHeader *header;
	struct ParallelContext *context;
} ParallelJob;

/* Defines where a job's workers start.  "work" is a void function of a ParallelJob *. */
#define PARALLEL_ENTRY(name, work) \
	extern PGDLLEXPORT void name(dsm_segment *segment, shm_toc *toc); \
	void name(dsm_segment *segment, shm_toc *toc) \
	{ \
		parallel_job_serve(toc, work); \
	} \
	extern int no_such_variable

/* The leader calls these in this order, and takes part in the work after the launch. */
extern int parallel_workers_allowed(const Budget *budget);
extern ParallelJob *parallel_job_create(Budget *budget, const ParallelRequest *request);
extern int parallel_job_launch(ParallelJob *job);
extern void parallel_job_wait(ParallelJob *job); /* optional */
extern void parallel_job_end(ParallelJob *job);

extern void parallel_job_serve(shm_toc *toc, void (*work)(ParallelJob *job));

#endif
