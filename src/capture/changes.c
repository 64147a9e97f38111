/*
 * changes.c
 *	  Turns captured tuples into a scope's rows.
 *
 * A tuple has the columns of the partition that it came from, in that partition's order, and
 * lacks virtual columns.  The filter is applied here, never in the writer.
 */
#include "compat.h"

#include "access/attmap.h"
#include "access/table.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "utils/memutils.h"

#include "capture/changes.h"

#define CHANGES_PER_POLL 1024

/* How to read one partition's tuples. */
typedef struct LeafReader
{
	Oid leaf;			  /* the hash key */
	TupleTableSlot *slot; /* NULL if the leaf is not a member */
	ExprState *filter;
	ProjectionInfo *projection;
} LeafReader;

struct ChangeStream
{
	const Layout *layout;
	const Scope *scope;
	Budget *budget;
	RowSink sink;
	EState *executor;
	HTAB *readers;
	LeafReader *last;
	int64 nread;
	int64 naccepted;
};

/* The columns that captured tuples must have, for a scope's rows to be made from them. */
Bitmapset *
changes_stored_columns(const Scope *scope, Relation rel)
{
	Node *expressions = (Node *) lappend(scope_expressions(scope, rel), scope->filter);

	return expression_attnums(NULL, expand_virtual_columns(expressions, rel));
}

/* The layout's tables must be locked.  The sink runs as it does under scan_rows. */
ChangeStream *
changes_begin(const Layout *layout, const Scope *scope, Budget *budget, RowSink sink)
{
	ChangeStream *stream = palloc(sizeof(ChangeStream));
	HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(LeafReader)};

	*stream = (ChangeStream){layout, scope, budget, sink, CreateExecutorState()};

	/* The work on one row can take much memory, which must count. */
	MemoryContextSetParent(stream->executor->es_query_cxt, budget->context);
	options.hcxt = stream->executor->es_query_cxt;
	stream->readers =
		hash_create("cod3 leaves", 4, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	return stream;
}

/*
 * Rewrites an expression on the monitored table into one on a leaf's stored columns.  As in a
 * query on that table, it is the table's own definition of a virtual column that counts.
 */
static Expr *
translate(Expr *expression, Relation root, const AttrMap *map)
{
	Node *stored = expand_virtual_columns((Node *) expression, root);
	bool whole_row;

	return expression_planner(
		(Expr *) map_variable_attnos(stored, 1, 0, map, InvalidOid, &whole_row));
}

static void
prepare_reader(const ChangeStream *stream, LeafReader *reader)
{
	const Scope *scope = stream->scope;
	Relation root = table_open(scope->relid, NoLock);
	Relation leaf = table_open(reader->leaf, NoLock);
	AttrMap *map = map_attributes_by_name(RelationGetDescr(leaf), RelationGetDescr(root));
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, scope_expressions(scope, root))
		targets =
			lappend(targets, makeTargetEntry(translate(lfirst(cell), root, map),
											 (AttrNumber) (list_length(targets) + 1), NULL, false));
	reader->slot = ExecInitExtraTupleSlot(
		stream->executor, CreateTupleDescCopyConstr(RelationGetDescr(leaf)), &TTSOpsHeapTuple);
	reader->projection = ExecBuildProjectionInfo(
		targets, GetPerTupleExprContext(stream->executor),
		ExecInitExtraTupleSlot(stream->executor, ExecTypeFromTL(targets), &TTSOpsVirtual), NULL,
		NULL);
	if (scope->filter != NULL)
		reader->filter = ExecInitQual(list_make1(translate(scope->filter, root, map)), NULL);
	table_close(leaf, NoLock);
	table_close(root, NoLock);
}

static LeafReader *
reader_for(ChangeStream *stream, Oid leaf)
{
	bool found;

	if (stream->last != NULL && stream->last->leaf == leaf)
		return stream->last;
	stream->last = hash_search(stream->readers, &leaf, HASH_ENTER, &found);
	if (!found)
	{
		MemoryContext caller = MemoryContextSwitchTo(stream->executor->es_query_cxt);

		/* A table that was attached and detached between two rounds adds up to nothing. */
		*stream->last = (LeafReader){.leaf = leaf};
		if (list_member_oid(stream->layout->members, leaf))
			prepare_reader(stream, stream->last);
		MemoryContextSwitchTo(caller);
	}
	return stream->last;
}

/* A ChangeVisitor. */
void
changes_accept(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	ChangeStream *stream = arg;
	const LeafReader *reader = reader_for(stream, leaf);
	ExprContext *context = GetPerTupleExprContext(stream->executor);

	if (++stream->nread % CHANGES_PER_POLL == 0)
		budget_poll(stream->budget);
	if (reader->slot == NULL)
		return;

	ResetExprContext(context);
	context->ecxt_scantuple = ExecStoreHeapTuple(tuple, reader->slot, false);
	if (ExecQual(reader->filter, context))
	{
		TupleTableSlot *row = ExecProject(reader->projection);
		MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

		sink_accept(stream->sink, &(Row){row->tts_values, row->tts_isnull}, copies);
		MemoryContextSwitchTo(caller);
		stream->naccepted++;
	}
}

/* Returns how many rows the sink got. */
int64
changes_end(ChangeStream *stream)
{
	ExecResetTupleTable(stream->executor->es_tupleTable, false);
	FreeExecutorState(stream->executor);
	return stream->naccepted;
}
