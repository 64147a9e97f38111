/*
 * changes.c
 *	  Turns captured tuples into a scope's rows.
 *
 * A tuple has the columns of the partition that it came from, in that partition's order, and
 * lacks virtual columns.  The filter is applied here, never in the writer.
 *
 * Extras, such as a window's key and the filters of watches, often read a document that the sink
 * will read too.  In them a parameter takes the place of the document, and fetching it decodes the
 * document into the row, so that it is detoasted and parsed only once.
 */
#include "compat.h"

#include "access/attmap.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "utils/memutils.h"

#include "capture/changes.h"
#include "extension.h"

#define CHANGES_PER_POLL 1024

/* How to read one partition's tuples. */
typedef struct LeafReader
{
	Oid leaf;			  /* the hash key */
	TupleTableSlot *slot; /* NULL if the leaf is not a member */
	AttrMap *map;		  /* to its columns from those of the monitored table */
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

	/* The row that is being made.  Until it is projected, it has only the documents fetched. */
	Row row;
	Datum *documents;
	bool *null_documents;
};

/* The columns that captured tuples must have, for a scope's rows to be made from them. */
Bitmapset *
changes_stored_columns(const Scope *scope, Relation rel)
{
	Node *expressions = (Node *) lappend(scope_expressions(scope, rel), scope->filter);

	return expression_attnums(NULL, expand_virtual_columns(expressions, rel));
}

/* A parameter's number is one more than the position of its column. */
static ParamExternData *
fetch_document(ParamListInfo parameters, int number, bool speculative, ParamExternData *result)
{
	ChangeStream *stream = parameters->paramFetchArg;
	const ScopeColumn *column = &stream->scope->columns[number - 1];
	const LeafReader *reader = stream->last;
	bool *is_null = &stream->null_documents[column->position];

	stream->documents[column->position] =
		slot_getattr(reader->slot, reader->map->attnums[column->attnum - 1], is_null);
	*result = (ParamExternData){.isnull = *is_null, .ptype = JSONBOID};
	if (!*is_null)
		result->value = JsonbPGetDatum(row_document(&stream->row, column));
	return result;
}

/* The scope's column, if an expression is a document column as jsonb; or else NULL. */
static const ScopeColumn *
document_column_of(const Scope *scope, Node *node)
{
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == extension_json_cast())
		node = linitial(((FuncExpr *) node)->args);
	else if (!(IsA(node, Var) || IsA(node, RelabelType) || IsA(node, CoerceViaIO)) ||
			 exprType(node) != JSONBOID)
		return NULL;
	else if (IsA(node, CoerceViaIO))
		node = (Node *) ((CoerceViaIO *) node)->arg;
	if (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	for (int i = 0; IsA(node, Var) && i < scope->ncolumns; i++)
		if (scope->columns[i].is_document && scope->columns[i].attnum == ((Var *) node)->varattno)
			return &scope->columns[i];
	return NULL;
}

static Node *
replace_documents(Node *node, void *scope)
{
	const ScopeColumn *column = node != NULL ? document_column_of(scope, node) : NULL;
	Param *parameter;

	if (column == NULL)
		return expression_tree_mutator(node, replace_documents, scope);
	parameter = makeNode(Param);
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = column->position + 1;
	parameter->paramtype = JSONBOID;
	parameter->paramtypmod = -1;
	parameter->location = -1;
	return (Node *) parameter;
}

static void
offer_documents(ChangeStream *stream)
{
	MemoryContext caller = MemoryContextSwitchTo(stream->executor->es_query_cxt);
	int ncolumns = stream->scope->ncolumns;
	ParamListInfo parameters = makeParamList(ncolumns);

	parameters->paramFetch = fetch_document;
	parameters->paramFetchArg = stream;
	GetPerTupleExprContext(stream->executor)->ecxt_param_list_info = parameters;
	stream->documents = palloc(ncolumns * sizeof(Datum));
	stream->null_documents = palloc(ncolumns * sizeof(bool));
	MemoryContextSwitchTo(caller);
}

/*
 * The table, and the partitions that have changes, must be locked.  The sink runs as it does under
 * scan_rows.
 */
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
	offer_documents(stream);
	return stream;
}

/*
 * Rewrites an expression on the monitored table into one on a leaf's stored columns.  As in a
 * query on that table, it is the table's own definition of a virtual column that counts.  If a
 * scope is given, its documents become parameters.
 */
static Expr *
translate(Expr *expression, Relation root, const AttrMap *map, const Scope *scope)
{
	Node *stored = expand_virtual_columns((Node *) expression, root);
	bool whole_row;

	if (scope != NULL)
		stored = replace_documents(stored, unconstify(Scope *, scope));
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
	{
		int position = foreach_current_index(cell);
		Expr *value =
			translate(lfirst(cell), root, map, position >= scope->ncolumns ? scope : NULL);

		targets =
			lappend(targets, makeTargetEntry(value, (AttrNumber) (position + 1), NULL, false));
	}
	reader->map = map;
	reader->slot = ExecInitExtraTupleSlot(
		stream->executor, CreateTupleDescCopyConstr(RelationGetDescr(leaf)), &TTSOpsHeapTuple);
	reader->projection = ExecBuildProjectionInfo(
		targets, GetPerTupleExprContext(stream->executor),
		ExecInitExtraTupleSlot(stream->executor, ExecTypeFromTL(targets), &TTSOpsVirtual), NULL,
		NULL);
	if (scope->filter != NULL)
		reader->filter = ExecInitQual(list_make1(translate(scope->filter, root, map, NULL)), NULL);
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
		MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		const TupleTableSlot *projected;

		stream->row = (Row){stream->documents, stream->null_documents};
		projected = ExecProject(reader->projection);
		stream->row.values = projected->tts_values;
		stream->row.nulls = projected->tts_isnull;
		sink_accept(stream->sink, &stream->row, copies);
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
