/*
 * trigger.c
 *	  The row trigger, which runs in writers and only appends to the queue.
 *
 * A write passes through four phases:
 *
 * 1. Once a statement, the trigger looks up its table's slot in shared memory.  It reads no
 *    monitor's definition, so the transaction's snapshot does not matter.  The slot says whether
 *    capture is on, and for which trigger.  Any other trigger that calls this function captures
 *    nothing.
 * 2. Each old and new row is appended to a buffer for its table, under the ID of the current
 *    subtransaction.  A TOASTed value that the write removes is copied to the queue at once.
 * 3. The buffer is written to the queue when it is large, and before the transaction commits or is
 *    prepared.  Rows keep their subtransaction's ID there, so a rollback removes them from the
 *    queue exactly when it removes them from the user's table.
 * 4. After the commit, pool/commit_wakeup.c wakes the worker.
 *
 * The writer holds RowExclusiveLock on its table before the trigger fires, which is how a worker
 * that turns capture on finds it (capture_state.c).  The trigger reads and clears the slot's token
 * without a lock.  It takes RowExclusiveLock on the queue and its indexes until the transaction
 * ends, but never waits in line for that, and so can be no part of a deadlock there.
 *
 * The invariant is that a change which commits while capture is on is in the queue, or else the
 * worker learns that it is missing.  Rather than wait or fail, a writer that cannot queue a change
 * turns capture off before it commits, and the monitors rebuild.
 *
 * A backend may be unable to turn capture off, because it has no shared memory, or because its
 * library is not that of the installed version, whose workers have shared memory of their own.  It
 * leaves a gap in the queue instead, which the worker sees together with the commit.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "capture/capture_state.h"
#include "capture/queue.h"
#include "extension.h"
#include "pool/commit_wakeup.h"
#include "pool/pool.h"
#include "pool/release_0_1.h"
#include "support/catalog_scan.h"

SQL_FUNCTION(cod3_capture);

/* A buffer is written once it has this many bytes. */
#define BUFFER_SIZE (4 * BLCKSZ)

/* The monitored table that a trigger feeds: its own, or the one it was cloned from. */
typedef struct TriggerTarget
{
	Oid trigger;
	Oid relid;
	SharedTable *shared; /* NULL if the table has no worker */
} TriggerTarget;

typedef struct ChangeBuffer
{
	TriggerTarget target;
	ChangeLog log;
	int64 written;
	bool has_dropped; /* is any of the transaction's changes missing from the queue? */
} ChangeBuffer;

static List *buffers; /* in TopTransactionContext */
static bool committing;

static bool
is_capturing(const TriggerTarget *target)
{
	return target->shared != NULL && pg_atomic_read_u32(&target->shared->token) == target->trigger;
}

/* Turns capture off, unless it has been turned on for another trigger meanwhile. */
static void
note_loss(ChangeBuffer *buffer, Loss loss)
{
	uint32 expected = buffer->target.trigger;

	Assert(buffer->target.shared != NULL);
	if (loss == LOSS_NONE)
		return;
	buffer->has_dropped = true;
	buffer->target.shared->loss = loss;
	pg_atomic_compare_exchange_u32(&buffer->target.shared->token, &expected, InvalidOid);
}

/* No one transaction may take more than half of the queue, which other tables need too. */
static bool
may_write(ChangeBuffer *buffer, Size size)
{
	if (!is_capturing(&buffer->target))
	{
		buffer->has_dropped = true;
		return false;
	}
	buffer->written += (int64) size;
	if (size > MAX_CAPTURED_BYTES || buffer->written / 1024 > cod3_max_queue_size / 2)
	{
		note_loss(buffer, LOSS_LARGE_TRANSACTION);
		return false;
	}

	/* The worker stored the queue's OID before the token that we have just read. */
	pg_read_barrier();
	return true;
}

/*
 * Reports dropped changes to a worker that does not share our memory.  While release 0.1.0 is still
 * installed, which may be for long, a gap is left only if one of its workers may read it.
 */
static void
leave_gap_if_worker_unreachable(const TriggerTarget *target)
{
	Extension extension;
	bool has_own_version = extension_find(&extension);

	if (!OidIsValid(extension.queue) || !IsUnderPostmaster || IsBinaryUpgrade ||
		(has_own_version && cod3_shared != NULL))
		return;
	if (strcmp(extension.version, OLD_VERSION) != 0 || old_worker_may_follow(target->relid))
		queue_write_gap(extension.queue, target->relid);
}

static void
flush_buffer(ChangeBuffer *buffer)
{
	const TriggerTarget *target = &buffer->target;

	if (buffer->log.records.len > 0 && may_write(buffer, buffer->log.records.len))
		note_loss(buffer, queue_write_changes(target->shared->queue, target->relid, &buffer->log));
	change_log_reset(&buffer->log);
	if (committing && buffer->has_dropped)
		leave_gap_if_worker_unreachable(target);
}

static void
at_transaction_end(XactEvent event, void *arg)
{
	ListCell *cell;

	/* Another extension's callback may still write rows after this one has run. */
	committing = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
	if (!committing)
		buffers = NIL;
	foreach(cell, buffers)
		flush_buffer(lfirst(cell));
}

static ChangeBuffer *
buffer_for(const TriggerTarget *target)
{
	static bool registered = false;
	MemoryContext caller;
	ChangeBuffer *buffer;
	ListCell *cell;

	foreach(cell, buffers)
	{
		buffer = lfirst(cell);
		if (buffer->target.trigger == target->trigger && buffer->target.shared == target->shared)
			return buffer;
	}

	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
	caller = MemoryContextSwitchTo(TopTransactionContext);
	buffer = palloc(sizeof(ChangeBuffer));
	*buffer = (ChangeBuffer){*target};
	change_log_init(&buffer->log);
	buffers = lappend(buffers, buffer);
	MemoryContextSwitchTo(caller);
	return buffer;
}

/* An update keeps a TOASTed value if the new row has the same pointer. */
static bool
keeps_value(HeapTuple new_row, TupleDesc descriptor, int attnum, Datum external)
{
	bool is_null = true;
	Datum value = new_row != NULL ? heap_getattr(new_row, attnum, descriptor, &is_null) : (Datum) 0;

	return !is_null && datumIsEqual(value, external, false, -1);
}

/* Queues the TOASTed values that go with a row's old version, which VACUUM may soon remove. */
static void
copy_lost_values(ChangeBuffer *buffer, Relation leaf, HeapTuple old_row, HeapTuple new_row)
{
	const TriggerTarget *target = &buffer->target;
	TupleDesc descriptor = RelationGetDescr(leaf);

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		bool is_null = column->attlen != -1;
		Datum value = is_null ? (Datum) 0 : heap_getattr(old_row, i + 1, descriptor, &is_null);

		if (!is_null && VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)) &&
			!keeps_value(new_row, descriptor, i + 1, value) &&
			capture_needs_column(target->shared, leaf, column) &&
			may_write(buffer, toast_datum_size(value)))
			note_loss(buffer, queue_write_value(target->shared->queue, target->relid, value));
	}
}

/* Either row may be NULL. */
static void
capture_change(ChangeBuffer *buffer, Relation leaf, HeapTuple old_row, HeapTuple new_row)
{
	if (old_row != NULL && HeapTupleHasExternal(old_row))
		copy_lost_values(buffer, leaf, old_row, new_row);
	if (old_row != NULL)
		change_log_append(&buffer->log, RelationGetRelid(leaf), old_row, -1);
	if (new_row != NULL)
		change_log_append(&buffer->log, RelationGetRelid(leaf), new_row, 1);
}

/* Follows a partition's trigger up to the one that was created on the monitored table. */
static void
find_original_trigger(TriggerTarget *target)
{
	Relation triggers = table_open(TriggerRelationId, AccessShareLock);

	for (Oid next = target->trigger; OidIsValid(next);)
	{
		SysScanDesc scan;
		HeapTuple row;

		scan = scan_by_oid(triggers, TriggerOidIndexId, Anum_pg_trigger_oid, next, NULL);
		row = systable_getnext(scan);
		next = InvalidOid;
		if (row != NULL)
		{
			Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT(row);

			target->trigger = trigger->oid;
			target->relid = trigger->tgrelid;
			next = trigger->tgparentid;
		}
		systable_endscan(scan);
	}
	table_close(triggers, AccessShareLock);
}

/*
 * Finds the target once a statement.  The writer has its lock on the table by now, so if capture
 * is turned on after this look, the worker will wait for the transaction to end.
 */
static const TriggerTarget *
target_of(FmgrInfo *function, const TriggerData *data)
{
	TriggerTarget *target = function->fn_extra;

	if (target != NULL)
		return target;
	Assert(CheckRelationLockedByMe(data->tg_relation, RowExclusiveLock, true));
	target = MemoryContextAlloc(function->fn_mcxt, sizeof(TriggerTarget));
	*target = (TriggerTarget){data->tg_trigger->tgoid, RelationGetRelid(data->tg_relation)};
	if (data->tg_trigger->tgisclone)
		find_original_trigger(target);
	if (pool_is_available())
	{
		target->shared = pool_find_table((Channel){target->relid});
		commit_wakeup_note_write(target->relid);
	}
	function->fn_extra = target;
	return target;
}

Datum
cod3_capture(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;
	ChangeBuffer *buffer;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		!TRIGGER_FIRED_AFTER(data->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("cod3_capture() can only run as an AFTER trigger for each row"),
				errhint("cod3_attach() creates that trigger."));

	/* The server fires all of a statement's triggers without a check of its own. */
	CHECK_FOR_INTERRUPTS();
	buffer = buffer_for(target_of(fcinfo->flinfo, data));
	if (!is_capturing(&buffer->target))
		buffer->has_dropped = true;
	else if (TRIGGER_FIRED_BY_INSERT(data->tg_event))
		capture_change(buffer, data->tg_relation, NULL, data->tg_trigtuple);
	else
		capture_change(buffer, data->tg_relation, data->tg_trigtuple,
					   TRIGGER_FIRED_BY_UPDATE(data->tg_event) ? data->tg_newtuple : NULL);
	if (buffer->log.records.len >= BUFFER_SIZE || committing)
		flush_buffer(buffer);
	return PointerGetDatum(NULL);
}
