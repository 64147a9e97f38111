/*
 * change_spool.c
 *	  Decoded changes that wait in a worker: in memory, and past a size in a temporary file.
 *
 * A record is a RowChange, whose pointers mean nothing, and then its key and its tuple, each
 * MAXALIGNed.  The file holds chunks of whole records, each after its length.
 */
#include "compat.h"

#include "utils/resowner.h"

#include "capture/capture_poll.h"
#include "capture/change_spool.h"
#include "spill/temporary_file.h"

#define CHUNK_SIZE (256 * 1024)

static Size
record_size(const RowChange *change)
{
	return MAXALIGN(sizeof(RowChange)) + MAXALIGN(change->key.length) +
		   MAXALIGN(change->tuple.length);
}

static void
spill_tail(ChangeSpool *spool)
{
	if (spool->file == NULL)
	{
		ResourceOwner owner = CurrentResourceOwner;

		/* The file would remember an owner that it is to outlive. */
		CurrentResourceOwner = NULL;
		spool->file = BufFileCreateTemp(true);
		CurrentResourceOwner = owner;
	}
	BufFileWrite(spool->file, &spool->tail.len, sizeof(int));
	BufFileWrite(spool->file, spool->tail.data, spool->tail.len);
	resetStringInfo(&spool->tail);
}

static char *
put_padded(char *to, const void *from, Size length)
{
	if (length == 0)
		return to;
	memset(to + MAXALIGN(length) - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
	return (char *) memcpy(to, from, length) + MAXALIGN(length);
}

void
change_spool_append(ChangeSpool *spool, const RowChange *change)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);
	int size = (int) record_size(change);
	char *record;

	if (spool->tail.data == NULL)
		initStringInfo(&spool->tail);
	if (spool->tail.len > 0 && spool->tail.len + size >= CHUNK_SIZE)
		spill_tail(spool);
	enlargeStringInfo(&spool->tail, size);
	record = put_padded(spool->tail.data + spool->tail.len, change, sizeof(RowChange));
	record = put_padded(record, change->key.bytes, change->key.length);
	put_padded(record, change->tuple.bytes, change->tuple.length);
	spool->tail.len += size;
	spool->bytes += size;
	MemoryContextSwitchTo(caller);
}

static void
visit_chunk(const StringInfoData *chunk, void (*visit)(void *arg, const RowChange *change),
			void *arg)
{
	for (int at = 0; at < chunk->len;)
	{
		RowChange change = *(const RowChange *) (chunk->data + at);

		change.key.bytes = chunk->data + at + MAXALIGN(sizeof(RowChange));
		change.tuple.bytes = change.key.bytes + MAXALIGN(change.key.length);
		visit(arg, &change);
		at += (int) record_size(&change);
		capture_poll();
	}
}

static bool
read_chunk(BufFile *file, StringInfo chunk)
{
	int length;

	if (!temporary_file_read(file, &length, sizeof(length), true))
		return false;
	resetStringInfo(chunk);
	enlargeStringInfo(chunk, length);
	temporary_file_read(file, chunk->data, length, false);
	chunk->len = length;
	return true;
}

/* Visits the changes in order.  After an error in that, nothing more may be appended. */
void
change_spool_read(ChangeSpool *spool, void (*visit)(void *arg, const RowChange *change), void *arg)
{
	if (spool->file != NULL)
	{
		StringInfoData chunk;

		temporary_file_seek(spool->file, 0);
		initStringInfo(&chunk);
		while (read_chunk(spool->file, &chunk))
			visit_chunk(&chunk, visit, arg);
		pfree(chunk.data);
	}
	visit_chunk(&spool->tail, visit, arg);
}

void
change_spool_clear(ChangeSpool *spool)
{
	ChangeSpool old = *spool;

	/* Closing writes, and so may fail, but must not be tried twice. */
	*spool = (ChangeSpool){old.context};
	if (old.tail.data != NULL)
		pfree(old.tail.data);
	if (old.file != NULL)
		BufFileClose(old.file);
}

/* Puts the changes of one spool in place of another's, and leaves the first empty. */
void
change_spool_move(ChangeSpool *to, ChangeSpool *from)
{
	change_spool_clear(to);
	*to = *from;
	*from = (ChangeSpool){to->context};
}
