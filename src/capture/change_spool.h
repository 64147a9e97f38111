/*
 * change_spool.h
 *	  Decoded changes that wait in a worker: in memory, and past a size in a temporary file.
 */
#ifndef COD3_CHANGE_SPOOL_H
#define COD3_CHANGE_SPOOL_H

#include "access/htup.h"
#include "lib/stringinfo.h"
#include "storage/buffile.h"

#include "fields/dictionary.h"
#include "settings.h"

/* A row that a leaf gained or lost.  It has a key, a tuple or both; one it lacks is empty. */
typedef struct RowChange
{
	TransactionId xid; /* of the top transaction */
	Oid leaf;
	Oid identity; /* the index that the key is for; InvalidOid under REPLICA IDENTITY FULL */
	int copies;	  /* 1 or -1 */
	Image key;
	Image tuple;
} RowChange;

/* It outlasts transactions.  All zero but the context is an empty one. */
typedef struct ChangeSpool
{
	MemoryContext context;
	BufFile *file;
	StringInfoData tail;
	int64 bytes;
} ChangeSpool;

extern void change_spool_append(ChangeSpool *spool, const RowChange *change);
extern void change_spool_read(ChangeSpool *spool, void (*visit)(void *arg, const RowChange *change),
							  void *arg);
extern void change_spool_clear(ChangeSpool *spool);
extern void change_spool_move(ChangeSpool *to, ChangeSpool *from);

/* A table's changes may take as much space as one transaction's part of the queue. */
static inline bool
change_spool_is_too_large(int64 bytes)
{
	return bytes / 1024 > cod3_max_queue_size / 2;
}

static inline Image
tuple_image(const HeapTupleData *tuple)
{
	return (Image){(const char *) tuple->t_data, tuple->t_len};
}

#endif
