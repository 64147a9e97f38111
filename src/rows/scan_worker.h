/*
 * scan_worker.h
 *	  A parallel worker's side of a scan: it reads chunks, and sends their rows on in parts.
 */
#ifndef COD3_SCAN_WORKER_H
#define COD3_SCAN_WORKER_H

#include "port/atomics.h"

#include "fields/image.h"
#include "rows/chunk_scan.h"
#include "rows/column_reader.h"
#include "rows/scope.h"
#include "support/parallel_job.h"

/* Within a part, so few rows have no more values than this can number. */
typedef uint16 PartCode;

#define MAX_PART_ROWS PG_UINT16_MAX

/* What a worker makes of some successive rows. */
typedef struct ScanPart
{
	Budget *budget;
	char *bytes;
	Size size;
	Size capacity;
} ScanPart;

/* One form of parts. */
typedef struct PartWriterKind
{
	/* The writer is freed with the budget, and is created anew when it has grown too large. */
	void *(*create)(Budget *budget, const Scope *scope, TupleDesc descriptor, ScanPart *part);
	void (*accept)(void *writer, Row *row, int64 copies);

	/* Completes the part, and forgets its rows. */
	void (*finish)(void *writer);

	/* If set, it takes plain batches of a scope without documents. */
	void (*accept_batch)(void *writer, const ColumnBatch *batch);
} PartWriterKind;

/* The map, the text of the plan and the scope, and the workers' queues follow. */
typedef struct SharedScan
{
	pg_atomic_uint64 next_chunk;
	Size worker_memory;
	Size queue_size;
	Size text_offset;
	Size queues_offset;
} SharedScan;

typedef enum ScanMessageKind
{
	MESSAGE_PART,	  /* a part follows, and is aligned */
	MESSAGE_FINISHED, /* the chunk has no more rows */
	MESSAGE_STOPPED	  /* its other rows are for the leader to read */
} ScanMessageKind;

typedef struct ScanMessage
{
	int64 chunk;
	int64 nrows; /* of the chunk that have been read */
	ScanMessageKind kind;
} ScanMessage;

extern Size scan_worker_min_memory(const Scope *scope);
extern void scan_worker_run(ParallelJob *job, const PartWriterKind *kind);

static inline ChunkMap *
shared_scan_map(SharedScan *shared)
{
	return (ChunkMap *) ((char *) shared + MAXALIGN(sizeof(SharedScan)));
}

/* Workers count from 1. */
static inline void *
shared_scan_queue(SharedScan *shared, int worker)
{
	return (char *) shared + shared->queues_offset + (worker - 1) * shared->queue_size;
}

static inline bool
shared_scan_claim(SharedScan *shared, int64 *chunk)
{
	*chunk = (int64) pg_atomic_fetch_add_u64(&shared->next_chunk, 1);
	return *chunk < shared_scan_map(shared)->nchunks;
}

/* The result lasts until the part is next extended. */
static inline void *
part_extend(ScanPart *part, Size size)
{
	part->size += size;
	if (unlikely(part->size > part->capacity))
		part->bytes = budget_reserve(part->budget, part->bytes, &part->capacity, part->size, 1);
	return part->bytes + part->size - size;
}

/* These two write and read a piece that keeps the next one aligned. */
static inline void
part_put(ScanPart *part, const void *data, Size size)
{
	memcpy(part_extend(part, MAXALIGN(size)), data, size);
}

static inline const void *
part_take(const char **at, Size size)
{
	const char *piece = *at;

	*at += MAXALIGN(size);
	return piece;
}

#endif
