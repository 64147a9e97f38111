/*
 * decoded_ddl.c
 *	  Follows the DDL in WAL, to tell when decoding needs no caches of its own.
 *
 * A commit is decoded with the catalogs as they then were, and the rest of a worker needs them as
 * they are.  Both use the process's caches.  Emptying those in between costs ten times as much as a
 * small round, since each query must be planned again.  It is needless if both would read the same
 * from the catalogs, and that is so unless one of these holds:
 *
 * - The WAL to be decoded has a commit of DDL, which the caches may know of too early.  A second
 *   reader looks ahead for that.
 * - DDL that was decoded earlier has yet to send its invalidations, as when it waits for a standby.
 *   The caches may then not know of it.  It keeps the lock on its ID until it has sent them.
 * - A transaction that is still open wrote before some DDL, and so its first changes will be
 *   decoded with the catalogs from before that.
 * - DDL commits after the end of that WAL, and its invalidations arrive during decoding.  They
 *   would be spent on entries that decoding then loads again as they were.  This shows only
 *   afterwards, and harms only the present.  Invalidations that arrive later work as usual.
 *
 * DDL here is any transaction with invalidations, in any database, since some catalogs are shared.
 */
#include "compat.h"

#include "access/xact.h"
#include "replication/reorderbuffer.h"
#include "storage/lock.h"
#include "storage/sinval.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "capture/decoded_ddl.h"

/* Reading more WAL twice would cost as much as filling the caches again. */
#define MAX_LOOKAHEAD (2 << 20)

struct DecodedDdl
{
	LogicalDecodingContext *decoding;
	XLogReaderState *lookahead;
	XLogRecPtr last_commit;
	List *unfinished; /* transaction IDs, as integers */
	uint64 messages;  /* how many invalidations had arrived as decoding began */
};

/* It lasts as long as the current memory context, and has a file open until it is destroyed. */
DecodedDdl *
decoded_ddl_create(LogicalDecodingContext *decoding)
{
	DecodedDdl *ddl = palloc(sizeof(DecodedDdl));

	*ddl = (DecodedDdl){
		decoding, XLogReaderAllocate(wal_segment_size, NULL, &decoding->reader->routine, NULL)};
	if (ddl->lookahead == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return ddl;
}

void
decoded_ddl_destroy(DecodedDdl *ddl)
{
	XLogReaderFree(ddl->lookahead);
}

/* The transaction, if the reader's record is a commit of DDL; or else InvalidTransactionId. */
static TransactionId
committed_ddl(XLogReaderState *reader)
{
	uint8 kind = XLogRecGetInfo(reader) & XLOG_XACT_OPMASK;
	xl_xact_parsed_commit commit;

	if (XLogRecGetRmid(reader) != RM_XACT_ID ||
		(kind != XLOG_XACT_COMMIT && kind != XLOG_XACT_COMMIT_PREPARED))
		return InvalidTransactionId;
	ParseCommitRecord(XLogRecGetInfo(reader), (xl_xact_commit *) XLogRecGetData(reader), &commit);
	if (commit.nmsgs == 0)
		return InvalidTransactionId;
	return kind == XLOG_XACT_COMMIT ? XLogRecGetXid(reader) : commit.twophase_xid;
}

static bool
has_finished(TransactionId xid)
{
	LOCKTAG tag;

	SET_LOCKTAG_TRANSACTION(tag, xid);
	if (LockAcquire(&tag, ShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	LockRelease(&tag, ShareLock, false);
	return true;
}

/* All DDL that the caches then know of has its commit before the end of WAL. */
void
decoded_ddl_begin(DecodedDdl *ddl)
{
	ListCell *cell;

	foreach(cell, ddl->unfinished)
		if (has_finished((TransactionId) lfirst_int(cell)))
			ddl->unfinished = foreach_delete_current(ddl->unfinished, cell);
	AcceptInvalidationMessages();
	ddl->messages = SharedInvalidMessageCounter;
}

/* A record that cannot be read is left for decoding to report. */
static bool
may_have_ddl(DecodedDdl *ddl, XLogRecPtr start, XLogRecPtr end)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(ddl));
	XLogReaderState *reader = ddl->lookahead;
	bool found = false;
	char *error;

	XLogBeginRead(reader, start);
	while (!found && reader->EndRecPtr < end)
		found =
			XLogReadRecord(reader, &error) == NULL || TransactionIdIsValid(committed_ddl(reader));
	MemoryContextSwitchTo(caller);
	return found;
}

/* The WAL must have been flushed. */
bool
caches_suit_wal_up_to(DecodedDdl *ddl, XLogRecPtr end)
{
	const ReorderBufferTXN *oldest = ReorderBufferGetOldestTXN(ddl->decoding->reorder);
	XLogRecPtr start = ddl->decoding->reader->EndRecPtr;

	return DecodingContextReady(ddl->decoding) && ddl->unfinished == NIL &&
		   (oldest == NULL || oldest->first_lsn > ddl->last_commit) &&
		   end <= start + MAX_LOOKAHEAD && !may_have_ddl(ddl, start, end);
}

/* For each record that is decoded. */
void
decoded_ddl_note_record(DecodedDdl *ddl)
{
	TransactionId xid = committed_ddl(ddl->decoding->reader);
	MemoryContext caller;

	if (!TransactionIdIsValid(xid))
		return;
	ddl->last_commit = ddl->decoding->reader->ReadRecPtr;
	if (has_finished(xid))
		return;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(ddl));
	ddl->unfinished = lappend_int(ddl->unfinished, (int) xid);
	MemoryContextSwitchTo(caller);
}

/* After decoding with caches that suited it. */
bool
caches_suit_present(const DecodedDdl *ddl)
{
	return SharedInvalidMessageCounter == ddl->messages;
}
