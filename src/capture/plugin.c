/*
 * plugin.c
 *	  The output plugin, which hands each decoded change to the captures of its tables.
 *
 * It runs only in a cod3 worker, and writes no output.  It ignores TRUNCATE, which shows in the
 * table's layout.
 */
#include "compat.h"

#include "catalog/partition.h"
#include "replication/logical.h"
#include "replication/output_plugin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/capture_poll.h"
#include "capture/decoder.h"
#include "capture/flatten.h"
#include "capture/logical_capture.h"
#include "capture/row_key.h"

/* What is known of the relation of the last change.  It holds until DDL or a new transaction. */
typedef struct Route
{
	Oid leaf;
	CommandId command; /* of the catalogs as they were read */
	List *captures;
	KeyShape identity;
} Route;

typedef struct Plugin
{
	MemoryContext row_context;
	MemoryContext route_context;
	Route route;
} Plugin;

PGDLLEXPORT void _PG_output_plugin_init(OutputPluginCallbacks *callbacks);

static void
start_up(LogicalDecodingContext *context, OutputPluginOptions *options, bool is_init)
{
	Plugin *plugin = MemoryContextAllocZero(context->context, sizeof(Plugin));

	if (!decoder_is_running())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("only cod3's own workers can use its output plugin"),
				errhint("Call cod3_attach() with capture => 'logical'."));
	plugin->row_context =
		AllocSetContextCreate(context->context, "cod3 change", ALLOCSET_DEFAULT_SIZES);
	plugin->route_context =
		AllocSetContextCreate(context->context, "cod3 route", ALLOCSET_SMALL_SIZES);
	context->output_plugin_private = plugin;
	options->output_type = OUTPUT_PLUGIN_BINARY_OUTPUT;
}

static void
begin_transaction(LogicalDecodingContext *context, ReorderBufferTXN *transaction)
{
	((Plugin *) context->output_plugin_private)->route.leaf = InvalidOid;
}

static void
commit_transaction(LogicalDecodingContext *context, ReorderBufferTXN *transaction, XLogRecPtr lsn)
{
}

/* Grows as the transaction being decoded changes the catalogs. */
static CommandId
catalog_command(void)
{
	return GetCatalogSnapshot(RelationRelationId)->curcid;
}

/* A partition feeds the monitors of all the tables above it. */
static void
find_route(Plugin *plugin, Relation leaf)
{
	Oid relid = RelationGetRelid(leaf);
	List *tables =
		lcons_oid(relid, leaf->rd_rel->relispartition ? get_partition_ancestors(relid) : NIL);
	MemoryContext caller = MemoryContextSwitchTo(plugin->route_context);

	MemoryContextReset(plugin->route_context);
	plugin->route = (Route){relid, catalog_command(), logical_captures_of(tables)};
	MemoryContextSwitchTo(caller);
	if (plugin->route.captures != NIL && leaf->rd_rel->relreplident != REPLICA_IDENTITY_FULL)
		plugin->route.identity = row_key_shape(RelationGetReplicaIndex(leaf));
}

/* A decoded change, either of whose rows may be NULL. */
typedef struct DecodedChange
{
	const KeyShape *identity;
	Relation leaf;
	TransactionId xid;
	HeapTuple old_row;
	HeapTuple new_row;
} DecodedChange;

static void
pass_on(LogicalCapture *capture, const DecodedChange *event, HeapTuple row, int copies, bool whole)
{
	HeapTuple former = copies > 0 ? event->old_row : NULL;
	RowChange change = {event->xid, RelationGetRelid(event->leaf), event->identity->index, copies};

	if (OidIsValid(change.identity))
		change.key = row_key_of(event->identity, RelationGetDescr(event->leaf), row, former);
	if (whole && HeapTupleHasExternal(row))
		row = flatten_tuple(logical_capture_table(capture), event->leaf, row, former);
	if (row == NULL)
		logical_capture_lose(capture);
	else
	{
		if (whole)
			change.tuple = tuple_image(row);
		logical_capture_accept(capture, &change);
	}
}

/* Short of REPLICA IDENTITY FULL, an update or a delete is passed on as keys alone. */
static void
pass_event(LogicalCapture *capture, const DecodedChange *event, bool is_insert)
{
	bool keyed = OidIsValid(event->identity->index);

	/* An update that leaves the key alone does not log it twice. */
	HeapTuple old_row = keyed && event->old_row == NULL ? event->new_row : event->old_row;

	/* A writer may still have logged the key of an index that was being dropped concurrently. */
	bool identified = keyed || event->leaf->rd_rel->relreplident == REPLICA_IDENTITY_FULL;

	if (!is_insert && (old_row == NULL || !identified))
	{
		logical_capture_lose(capture);
		return;
	}
	if (!is_insert)
		pass_on(capture, event, old_row, -1, !keyed);
	if (event->new_row != NULL)
		pass_on(capture, event, event->new_row, 1, is_insert || !keyed);
}

static void
accept_change(LogicalDecodingContext *context, ReorderBufferTXN *transaction, Relation leaf,
			  ReorderBufferChange *change)
{
	Plugin *plugin = context->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(plugin->row_context);
	DecodedChange event = {&plugin->route.identity, leaf, transaction->xid,
						   decoded_tuple(change->data.tp.oldtuple),
						   decoded_tuple(change->data.tp.newtuple)};
	ListCell *cell;

	capture_poll();
	if (plugin->route.leaf != RelationGetRelid(leaf) || plugin->route.command != catalog_command())
		find_route(plugin, leaf);
	foreach(cell, plugin->route.captures)
	{
		pass_event(lfirst(cell), &event, change->action == REORDER_BUFFER_CHANGE_INSERT);
		logical_capture_note_commit(lfirst(cell), transaction->xact_time.commit_time);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(plugin->row_context);
}

void
_PG_output_plugin_init(OutputPluginCallbacks *callbacks)
{
	callbacks->startup_cb = start_up;
	callbacks->begin_cb = begin_transaction;
	callbacks->change_cb = accept_change;
	callbacks->commit_cb = commit_transaction;
}
