/*
 * backlog.c
 *	  Decoded changes that wait in a worker: in memory, and past a size in a temporary file.
 *
 * A record is a RowChange, whose pointers mean nothing, and then its key and its tuple, each
 * MAXALIGNed.  The file holds chunks of whole records, each after its length.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/resowner.h"

#include "capture/backlog.h"

#define CHUNK_SIZE (256 * 1024)

static Size
record_size(const RowChange *change)
{
	return MAXALIGN(sizeof(RowChange)) + MAXALIGN(change->key.length) +
		   MAXALIGN(change->tuple.length);
}

static void
spill_tail(Backlog *backlog)
{
	if (backlog->file == NULL)
	{
		ResourceOwner owner = CurrentResourceOwner;

		/* The file would remember an owner that it is to outlive. */
		CurrentResourceOwner = NULL;
		backlog->file = BufFileCreateTemp(true);
		CurrentResourceOwner = owner;
	}
	BufFileWrite(backlog->file, &backlog->tail.len, sizeof(int));
	BufFileWrite(backlog->file, backlog->tail.data, backlog->tail.len);
	resetStringInfo(&backlog->tail);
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
backlog_append(Backlog *backlog, const RowChange *change)
{
	MemoryContext caller = MemoryContextSwitchTo(backlog->context);
	int size = (int) record_size(change);
	char *record;

	if (backlog->tail.data == NULL)
		initStringInfo(&backlog->tail);
	if (backlog->tail.len > 0 && backlog->tail.len + size >= CHUNK_SIZE)
		spill_tail(backlog);
	enlargeStringInfo(&backlog->tail, size);
	record = put_padded(backlog->tail.data + backlog->tail.len, change, sizeof(RowChange));
	record = put_padded(record, change->key.bytes, change->key.length);
	put_padded(record, change->tuple.bytes, change->tuple.length);
	backlog->tail.len += size;
	backlog->bytes += size;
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
	}
	CHECK_FOR_INTERRUPTS();
}

static bool
read_chunk(BufFile *file, StringInfo chunk)
{
	int length;

	if (BufFileRead(file, &length, sizeof(length)) == 0)
		return false;
	resetStringInfo(chunk);
	enlargeStringInfo(chunk, length);
	chunk->len = (int) BufFileRead(file, chunk->data, length);
	if (chunk->len != length)
		elog(ERROR, "temporary file of decoded changes is cut short");
	return true;
}

/* Visits the changes in order.  After an error in that, nothing more may be appended. */
void
backlog_read(Backlog *backlog, void (*visit)(void *arg, const RowChange *change), void *arg)
{
	if (backlog->file != NULL)
	{
		StringInfoData chunk;

		if (BufFileSeek(backlog->file, 0, 0, SEEK_SET) != 0)
			elog(ERROR, "could not rewind temporary file of decoded changes");
		initStringInfo(&chunk);
		while (read_chunk(backlog->file, &chunk))
			visit_chunk(&chunk, visit, arg);
		pfree(chunk.data);
	}
	visit_chunk(&backlog->tail, visit, arg);
}

void
backlog_clear(Backlog *backlog)
{
	Backlog old = *backlog;

	/* Closing writes, and so may fail, but must not be tried twice. */
	*backlog = (Backlog){old.context};
	if (old.tail.data != NULL)
		pfree(old.tail.data);
	if (old.file != NULL)
		BufFileClose(old.file);
}
