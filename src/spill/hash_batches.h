/*
 * hash_batches.h
 *	  Records that do not fit in memory, split by their hashes into temporary files.
 */
#ifndef COD3_HASH_BATCHES_H
#define COD3_HASH_BATCHES_H

#include "support/budget.h"

typedef struct HashBatches HashBatches;

typedef struct BatchRecord
{
	uint32 hash;
	uint32 size;
	void *data; /* maximally aligned; lasts until the next record is read */
} BatchRecord;

typedef struct BatchSize
{
	int64 records;
	int64 bytes; /* of their data */
} BatchSize;

extern HashBatches *hash_batches_create(Budget *budget);
extern void hash_batches_add(HashBatches *batches, uint32 hash, const void *data, Size size);
extern bool hash_batches_next(HashBatches *batches);
extern BatchSize hash_batches_size(const HashBatches *batches);
extern bool hash_batches_read(HashBatches *batches, BatchRecord *record);
extern void hash_batches_close(HashBatches *batches);

#endif
