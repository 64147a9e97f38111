/*
 * trigger.c
 *	  The row trigger, which runs in writers and only appends to the queue.
 *
 * It reads no definition, so the transaction's snapshot does not matter: shared memory says
 * whether capture is on, and for which trigger.  Any other trigger that calls this function is
 * inert.  Rather than wait or fail, a writer that cannot queue a change turns capture off before
 * it commits, and the worker then rebuilds.
 *
 * Rows gather in a buffer for each table and subtransaction.  A buffer is written only by the
 * subtransaction that filled it, so its rows are rolled back exactly when the user's are.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "capture/flatten.h"
#include "capture/queue.h"
#include "extension.h"
#include "pool/pool.h"

SQL_FUNCTION(cod3_capture);

/* The monitored table that a trigger feeds: its own, or the one it was cloned from. */
typedef struct Target
{
	Oid trigger;
	Oid relid;
	SharedTable *shared; /* NULL if the table has no worker */
} Target;

typedef struct ChangeBuffer
{
	Target target;
	SubTransactionId owner;
	StringInfoData chunk;
	int64 written;
} ChangeBuffer;

static List *buffers; /* in TopTransactionContext */
static bool committing;

static bool
is_capturing(const Target *target)
{
	return target->shared != NULL && pg_atomic_read_u32(&target->shared->token) == target->trigger;
}

static void
stop_capturing(const Target *target)
{
	uint32 expected = target->trigger;

	pg_atomic_compare_exchange_u32(&target->shared->token, &expected, InvalidOid);
}

/* No one transaction may take more than half of the queue, which other tables need too. */
static void
flush_buffer(ChangeBuffer *buffer)
{
	const Target *target = &buffer->target;

	buffer->written += buffer->chunk.len;
	if (buffer->chunk.len > 0 && is_capturing(target))
	{
		pg_read_barrier();
		if (buffer->written / 1024 > cod3_max_queue_size / 2 ||
			!queue_write(target->shared->queue, target->relid, &buffer->chunk))
			stop_capturing(target);
	}
	resetStringInfo(&buffer->chunk);
}

static void
close_buffers(SubTransactionId owner, bool flush)
{
	ListCell *cell;

	foreach(cell, buffers)
	{
		ChangeBuffer *buffer = lfirst(cell);

		if (buffer->owner != owner)
			continue;
		if (flush)
			flush_buffer(buffer);
		buffers = foreach_delete_current(buffers, cell);
		pfree(buffer->chunk.data);
		pfree(buffer);
	}
}

static void
at_transaction_end(XactEvent event, void *arg)
{
	/* Another extension's callback may still write rows after this one has run. */
	committing = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
	if (committing)
		close_buffers(TopSubTransactionId, true);
	else
		buffers = NIL;
}

static void
at_subtransaction_end(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_PRE_COMMIT_SUB || event == SUBXACT_EVENT_ABORT_SUB)
		close_buffers(own, event == SUBXACT_EVENT_PRE_COMMIT_SUB);
}

static ChangeBuffer *
buffer_for(const Target *target)
{
	static bool registered = false;
	SubTransactionId owner = GetCurrentSubTransactionId();
	MemoryContext caller;
	ChangeBuffer *buffer;

	for (int i = list_length(buffers) - 1; i >= 0; i--)
	{
		buffer = list_nth(buffers, i);
		if (buffer->owner == owner && buffer->target.trigger == target->trigger &&
			buffer->target.shared == target->shared)
			return buffer;
	}

	if (!registered)
	{
		RegisterXactCallback(at_transaction_end, NULL);
		RegisterSubXactCallback(at_subtransaction_end, NULL);
		registered = true;
	}
	caller = MemoryContextSwitchTo(TopTransactionContext);
	buffer = palloc(sizeof(ChangeBuffer));
	*buffer = (ChangeBuffer){*target, owner};
	initStringInfo(&buffer->chunk);
	buffers = lappend(buffers, buffer);
	MemoryContextSwitchTo(caller);
	return buffer;
}

static void
capture_tuple(const Target *target, Relation leaf, HeapTuple tuple, int copies)
{
	ChangeBuffer *buffer = buffer_for(target);

	if (HeapTupleHasExternal(tuple))
		tuple = flatten_tuple(target->shared, leaf, tuple, NULL);
	if (tuple == NULL)
	{
		stop_capturing(target);
		return;
	}
	if (buffer->chunk.len + queue_record_size(tuple) > QUEUE_CHUNK_SIZE)
		flush_buffer(buffer);
	queue_append_record(&buffer->chunk, RelationGetRelid(leaf), tuple, copies);
	if (buffer->chunk.len > QUEUE_CHUNK_SIZE || committing)
		flush_buffer(buffer);
}

/* Follows a partition's trigger up to the one that was created on the monitored table. */
static void
find_original_trigger(Target *target)
{
	Relation triggers = table_open(TriggerRelationId, AccessShareLock);

	for (Oid next = target->trigger; OidIsValid(next);)
	{
		ScanKeyData key;
		SysScanDesc scan;
		HeapTuple row;

		ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(next));
		scan = systable_beginscan(triggers, TriggerOidIndexId, true, NULL, 1, &key);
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
static const Target *
target_of(FmgrInfo *function, const TriggerData *data)
{
	Target *target = function->fn_extra;
	Extension extension;

	if (target != NULL)
		return target;
	target = MemoryContextAlloc(function->fn_mcxt, sizeof(Target));
	*target = (Target){data->tg_trigger->tgoid, RelationGetRelid(data->tg_relation)};
	if (data->tg_trigger->tgisclone)
		find_original_trigger(target);
	if (pool_is_available())
	{
		target->shared = pool_find_table((Channel){target->relid});
		pool_note_write(target->relid);
	}
	else if (IsUnderPostmaster && extension_find(&extension))
	{
		/* Others may have the shared memory that this backend lacks, and be counting on it. */
		queue_write(extension.queue, target->relid, &(StringInfoData){.data = ""});
	}
	function->fn_extra = target;
	return target;
}

Datum
cod3_capture(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;
	const Target *target;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		!TRIGGER_FIRED_AFTER(data->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("cod3_capture() can only run as an AFTER trigger for each row"),
				errhint("cod3_attach() creates that trigger."));

	target = target_of(fcinfo->flinfo, data);
	if (is_capturing(target))
	{
		capture_tuple(target, data->tg_relation, data->tg_trigtuple,
					  TRIGGER_FIRED_BY_INSERT(data->tg_event) ? 1 : -1);
		if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
			capture_tuple(target, data->tg_relation, data->tg_newtuple, 1);
	}
	return PointerGetDatum(NULL);
}
