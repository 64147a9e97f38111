/*
 * decoder.c
 *	  A worker's temporary slot, and the logical decoding that it runs on it.
 *
 * The decoding context lasts as long as the slot, so no WAL is read twice.  Since monitors can
 * be rebuilt, the answer to any trouble is to drop both; that begins a new epoch, by which the
 * captures know that they have missed changes.
 */
#include "compat.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/xact.h"
#include "access/xlog_internal.h"
#include "access/xlogutils.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "replication/decode.h"
#include "replication/logical.h"
#include "replication/slot.h"
#include "replication/snapbuild.h"
#include "storage/procarray.h"
#include "storage/standby.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "capture/capture_poll.h"
#include "capture/decoded_ddl.h"
#include "capture/decoder.h"
#include "settings.h"
#include "support/pinned_settings.h"

#define MOVES_PER_LIMIT 8

static MemoryContext decoder_context; /* NULL while there is no slot */
static LogicalDecodingContext *decoding;
static DecodedDdl *ddl;
static uint64 epoch;
static bool broken; /* did an error leave decoding half way through a record? */
static bool in_decoding;

/* While the slot is being created, the record last read may be waiting for this transaction. */
static TransactionId awaited;

static char *
slot_prefix(void)
{
	return psprintf("cod3_%u_", MyDatabaseId);
}

/* Is a slot free, or already this database's? */
bool
decoder_can_have_slot(void)
{
	const char *prefix = slot_prefix();
	bool found = false;

	LWLockAcquire(ReplicationSlotControlLock, LW_SHARED);
	for (int i = 0; i < max_replication_slots && !found; i++)
	{
		const ReplicationSlot *slot = &ReplicationSlotCtl->replication_slots[i];

		found = !slot->in_use || (slot->data.persistency == RS_TEMPORARY &&
								  strncmp(NameStr(slot->data.name), prefix, strlen(prefix)) == 0);
	}
	LWLockRelease(ReplicationSlotControlLock);
	return found;
}

/* Does this process have the slot, or is it creating it? */
bool
decoder_is_running(void)
{
	return decoder_context != NULL;
}

/* Is the caller running within decoding, from capture_poll?  It must not stop the decoder then. */
bool
decoder_is_decoding(void)
{
	return in_decoding;
}

/* Changes are decoded without a gap for as long as this stays the same. */
uint64
decoder_epoch(void)
{
	return epoch + broken;
}

/* Enough for a process that exits, which it may do in the middle of decoding. */
void
decoder_drop_slot(void)
{
	if (MyReplicationSlot != NULL)
		ReplicationSlotRelease();
	drop_temporary_slots();
}

void
decoder_stop(void)
{
	LogicalDecodingContext *ended = decoding;
	DecodedDdl *ended_ddl = ddl;

	Assert(!in_decoding);
	if (decoder_context == NULL)
		return;
	epoch++;
	decoding = NULL;
	ddl = NULL;
	broken = true;
	awaited = InvalidTransactionId;
	if (ended_ddl != NULL)
		decoded_ddl_destroy(ended_ddl);
	if (ended != NULL)
		FreeDecodingContext(ended);
	decoder_drop_slot();
	MemoryContextDelete(decoder_context);
	decoder_context = NULL;
	broken = false;
}

/*
 * Outside a transaction, the server would flag the process as one whose snapshots a vacuum may
 * ignore.  The slot is of no use until it has become consistent.
 */
void
decoder_start(void)
{
	MemoryContext caller = CurrentMemoryContext;

	Assert(IsTransactionState());
	if (decoder_context != NULL)
		return;
	decoder_context = AllocSetContextCreate(TopMemoryContext, "cod3 decoder", ALLOCSET_SMALL_SIZES);
	epoch++;
	broken = true;
	CheckLogicalDecodingRequirements();
	create_temporary_slot(psprintf("%s%d", slot_prefix(), MyProcPid));
	MemoryContextSwitchTo(decoder_context);
	decoding = CreateInitDecodingContext(PLUGIN_NAME, NIL, false, InvalidXLogRecPtr,
										 XL_ROUTINE(.page_read = read_local_xlog_page,
													.segment_open = wal_segment_open,
													.segment_close = wal_segment_close),
										 NULL, NULL, NULL);
	ddl = decoded_ddl_create(decoding);
	XLogBeginRead(decoding->reader, MyReplicationSlot->data.restart_lsn);
	MemoryContextSwitchTo(caller);
	broken = false;
}

/* Where the last record ends.  The insert position lies past the header of an empty page. */
static XLogRecPtr
end_of_wal(void)
{
	XLogRecPtr position = GetXLogInsertRecPtr();
	Size header = XLogSegmentOffset(position, wal_segment_size) < XLOG_BLCKSZ ? SizeOfXLogLongPHD
																			  : SizeOfXLogShortPHD;

	return position % XLOG_BLCKSZ == header ? position - header : position;
}

/*
 * A slot moves on only at a record of the running transactions.  The server writes one every 15
 * seconds, which under heavy writing would let even a slot that keeps up pass the limit.
 */
static void
let_slot_move(void)
{
	static XLogRecPtr logged_at = InvalidXLogRecPtr;
	XLogRecPtr since = Max(logged_at, MyReplicationSlot->data.restart_lsn);

	if (end_of_wal() - since >= ((uint64) cod3_max_retained_wal << 20) / MOVES_PER_LIMIT)
		logged_at = LogStandbySnapshot();
}

/* Where WAL must not reach while the slot stays where it is. */
static XLogRecPtr
limit_of_wal(void)
{
	return MyReplicationSlot->data.restart_lsn + ((uint64) cod3_max_retained_wal << 20);
}

/*
 * For a signal handler, which cannot take the spinlock on the end of WAL.  It looks on disk
 * instead, for the first segment past the limit.  A recycled file has another address in its first
 * page.
 */
bool
decoder_is_past_limit(void)
{
	XLogPageHeaderData header;
	char path[MAXPGPATH];
	XLogSegNo segment;
	bool written;
	int file;

	if (decoding == NULL)
		return false;
	segment = limit_of_wal() / wal_segment_size + 1;
	XLogFilePath(path, GetWALInsertionTimeLine(), segment, wal_segment_size);
	if ((file = open(path, O_RDONLY | PG_BINARY, 0)) < 0)
		return false;
	written = read(file, &header, sizeof(header)) == sizeof(header) &&
			  header.xlp_pageaddr == segment * wal_segment_size;
	close(file);
	return written;
}

/* Drops a slot that holds back too much, behind an open transaction or a busy worker. */
void
decoder_enforce_limit(void)
{
	if (decoding == NULL || end_of_wal() < limit_of_wal())
		return;
	ereport(
		WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		errmsg("cod3 drops its replication slot, and logical monitors must rebuild"),
		errdetail("The slot held back more than %d MB of WAL.", cod3_max_retained_wal),
		errhint("End long transactions that have written, or raise \"cod3.max_retained_wal\"."));
	decoder_stop();
}

/*
 * To reach a consistent state, the snapshot builder sleeps on the transactions that a record
 * lists as running.  So that the worker stays responsive, the record is kept from it until none
 * is.  Returns one that still is.
 */
static TransactionId
transaction_to_await(XLogReaderState *reader)
{
	const xl_running_xacts *running = (const xl_running_xacts *) XLogRecGetData(reader);

	if (SnapBuildCurrentState(decoding->snapshot_builder) < SNAPBUILD_FULL_SNAPSHOT &&
		XLogRecGetRmid(reader) == RM_STANDBY_ID &&
		(XLogRecGetInfo(reader) & ~XLR_INFO_MASK) == XLOG_RUNNING_XACTS)
		for (int i = 0; i < running->xcnt; i++)
			if (TransactionIdIsInProgress(running->xids[i]))
				return running->xids[i];
	return InvalidTransactionId;
}

/* The reader allocates its buffers in the current context, as it comes to need them. */
static void
read_record(XLogReaderState *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(decoder_context);
	char *error = NULL;

	if (XLogReadRecord(reader, &error) == NULL)
		elog(ERROR, "could not read WAL for cod3: %s", error != NULL ? error : "no record");
	MemoryContextSwitchTo(caller);
}

/*
 * A commit is decoded with the catalogs as they then were.  Unless the caches suit that, they must
 * be emptied before the first one.  *caches_historic tells the caller to do so again afterwards.
 */
static void
decode_up_to(XLogRecPtr end, volatile bool *caches_historic)
{
	XLogReaderState *reader = decoding->reader;
	bool caches_suit = caches_suit_wal_up_to(ddl, end);

	while (TransactionIdIsValid(awaited) || reader->EndRecPtr < end)
	{
		capture_poll();
		if (!TransactionIdIsValid(awaited))
			read_record(reader);
		awaited = transaction_to_await(reader);
		if (TransactionIdIsValid(awaited))
			return;
		if (XLogRecGetRmid(reader) == RM_XACT_ID && !caches_suit && !*caches_historic)
		{
			*caches_historic = true;
			InvalidateSystemCaches();
		}
		decoded_ddl_note_record(ddl);
		LogicalDecodingProcessRecord(decoding, reader);

		/* Each confirmation moves the slot by only one record of the running transactions. */
		if (DecodingContextReady(decoding) &&
			(XLogRecGetRmid(reader) == RM_STANDBY_ID || reader->EndRecPtr >= end))
			LogicalConfirmReceivedLocation(reader->EndRecPtr);
	}
}

/* Flushing makes asynchronous commits readable; they are visible already. */
static void
decode_all_wal(void)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	int settings_level = NewGUCNestLevel();
	volatile bool caches_historic = false;
	XLogRecPtr end;

	decoded_ddl_begin(ddl);
	end = end_of_wal();
	pgstat_report_activity(STATE_RUNNING, "cod3: decoding WAL");
	set_nested_option("lock_timeout", "0");
	XLogFlush(end);
	broken = in_decoding = true;
	PG_TRY();
	{
		decode_up_to(end, &caches_historic);
	}
	PG_FINALLY();
	{
		in_decoding = false;

		/* Each decoded commit has run in a subtransaction, which leaves these two changed. */
		MemoryContextSwitchTo(caller);
		CurrentResourceOwner = owner;
		if (caches_historic || !caches_suit_present(ddl))
			InvalidateSystemCaches();
	}
	PG_END_TRY();
	broken = false;
	AtEOXact_GUC(true, settings_level);
}

bool
decoder_has_work(void)
{
	return broken || (decoding != NULL && (TransactionIdIsValid(awaited) ||
										   decoding->reader->EndRecPtr < end_of_wal()));
}

/*
 * Hands the output plugin every transaction whose commit is in WAL, which includes all that an
 * earlier snapshot sees.  One commit may take any time and cannot be left half way, so the caller
 * must hold no lock on a user's table.
 */
void
decoder_catch_up(void)
{
	if (broken)
		decoder_stop();
	if (decoder_has_work())
	{
		if (DecodingContextReady(decoding))
			let_slot_move();
		decode_all_wal();
		decoder_enforce_limit();
	}
}

/* False if there is no slot, or it has yet to reach a point from which it sees all changes. */
bool
decoder_is_consistent(void)
{
	return decoding != NULL && !broken && DecodingContextReady(decoding);
}

/* The process that keeps the slot from becoming consistent, or 0. */
pid_t
decoder_blocker(void)
{
	return TransactionIdIsValid(awaited) ? BackendXidGetPid(awaited) : 0;
}
