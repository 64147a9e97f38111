/*
 * hash_batches.c
 *	  Records that do not fit in memory, split by their hashes into temporary files.
 *
 * It is used as a hash aggregate uses its batches.  The caller keeps the groups that fit, and adds
 * the records of all others.  It then takes one batch after another, and treats each as it did the
 * input: what it adds while reading a batch is split again, and those batches come next.
 *
 * Records with one hash always share a batch, and a batch has them in the order in which they were
 * added.  No split parts equal hashes, so the caller must finish at least one group of each batch.
 *
 * The files are the server's own.  They count against temp_file_limit, and the resource owner
 * removes them after an error.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "nodes/pg_list.h"

#include "spill/hash_batches.h"
#include "spill/temporary_file.h"

/* Each file has a buffer, and those of one split take at most this part of the memory limit. */
#define BUFFER_SHARE 32
#define MIN_FILES 4
#define MAX_FILES 128

/* A record may take this many times its size once the caller has it in a hash table. */
#define GROWTH_IN_MEMORY 8

#define RECORDS_PER_POLL 1024

typedef struct Batch
{
	BufFile *file; /* NULL until it has a record */
	BatchSize size;
	int depth; /* how many splits its records have been through */
} Batch;

typedef struct RecordHeader
{
	uint32 hash;
	uint32 size;
} RecordHeader;

struct HashBatches
{
	Budget *budget;
	Batch current; /* the one being read; at first it stands for the input */
	Batch *split;  /* receives what is added */
	int nsplit;
	List *waiting; /* a stack, which keeps few files open */
	void *buffer;
	Size buffer_capacity;
	uint64 nread;
};

static void
begin_split(HashBatches *batches)
{
	Size limit = budget_limit(batches->budget);
	int64 count = (int64) (limit / BUFFER_SHARE / BLCKSZ);
	const BatchSize *size = &batches->current.size;

	if (batches->current.file != NULL)
		count = Min(count, (size->bytes + size->records * (int64) sizeof(RecordHeader)) *
							   GROWTH_IN_MEMORY / (int64) limit);
	batches->nsplit = (int) Max(MIN_FILES, Min(count, MAX_FILES));
	batches->split =
		MemoryContextAllocZero(batches->budget->context, batches->nsplit * sizeof(Batch));
}

/* Unless an error comes first, the result must be closed before the budget is released. */
HashBatches *
hash_batches_create(Budget *budget)
{
	Budget *own = budget_within(budget);
	HashBatches *batches = MemoryContextAllocZero(own->context, sizeof(HashBatches));

	batches->budget = own;
	return batches;
}

/* The hashes of one batch have much in common, so each depth mixes them in a way of its own. */
static Batch *
batch_for(const HashBatches *batches, uint32 hash)
{
	uint32 mixed = murmurhash32(hash_combine((uint32) batches->current.depth, hash));

	return &batches->split[((uint64) mixed * batches->nsplit) >> 32];
}

void
hash_batches_add(HashBatches *batches, uint32 hash, const void *data, Size size)
{
	RecordHeader header = {hash, (uint32) size};
	Batch *batch;

	if (size > PG_UINT32_MAX)
		elog(ERROR, "record of %zu bytes is too large for a batch", size);
	if (batches->split == NULL)
		begin_split(batches);
	batch = batch_for(batches, hash);
	if (batch->file == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(batches->budget->context);

		batch->file = BufFileCreateTemp(false);
		batch->depth = batches->current.depth + 1;
		MemoryContextSwitchTo(caller);
	}
	BufFileWrite(batch->file, &header, sizeof(header));
	BufFileWrite(batch->file, unconstify(void *, data), size);
	batch->size.records++;
	batch->size.bytes += (int64) size;
}

/* Ends the current batch, and lets those that were split from it wait for their turn. */
static void
end_batch(HashBatches *batches)
{
	MemoryContext caller = MemoryContextSwitchTo(batches->budget->context);

	for (int i = 0; i < batches->nsplit; i++)
		if (batches->split[i].file != NULL)
			batches->waiting = lappend(
				batches->waiting, memcpy(palloc(sizeof(Batch)), &batches->split[i], sizeof(Batch)));
	MemoryContextSwitchTo(caller);
	batches->split = budget_resize(batches->budget, batches->split, 0);
	batches->nsplit = 0;
	if (batches->current.file != NULL)
		BufFileClose(batches->current.file);
	batches->current = (Batch){0};
}

/* Discards the current batch and moves to another, which is never empty.  False if none is left. */
bool
hash_batches_next(HashBatches *batches)
{
	Batch *next;

	end_batch(batches);
	if (batches->waiting == NIL)
		return false;
	next = llast(batches->waiting);
	batches->waiting = list_delete_last(batches->waiting);
	batches->current = *next;
	pfree(next);
	temporary_file_seek(batches->current.file, 0);
	return true;
}

/* Of the current batch. */
BatchSize
hash_batches_size(const HashBatches *batches)
{
	return batches->current.size;
}

/* Returns false at the end of the current batch.  It polls the budget, so the caller need not. */
bool
hash_batches_read(HashBatches *batches, BatchRecord *record)
{
	BufFile *file = batches->current.file;
	RecordHeader header;

	if (++batches->nread % RECORDS_PER_POLL == 0)
		budget_poll(batches->budget);
	if (!temporary_file_read(file, &header, sizeof(header), true))
		return false;
	if (header.size >= batches->buffer_capacity)
		batches->buffer = budget_reserve(batches->budget, batches->buffer,
										 &batches->buffer_capacity, (Size) header.size + 1, 1);
	temporary_file_read(file, batches->buffer, header.size, false);
	*record = (BatchRecord){header.hash, header.size, batches->buffer};
	return true;
}

/* Removes the files that are left. */
void
hash_batches_close(HashBatches *batches)
{
	ListCell *cell;

	end_batch(batches);
	foreach(cell, batches->waiting)
		BufFileClose(((Batch *) lfirst(cell))->file);
	budget_release(batches->budget);
}
