/*
 * chunk_scan.c
 *	  Runs a scan's plan one range of blocks at a time.
 *
 * The plan is the very one that a serial scan runs, with its filter, policies and checks of
 * privileges, so the chunks in their order give the same rows in the same order.  The server's own
 * parallel scan would not tell where a process's rows belong, and a scan of a range of TIDs would
 * need a privilege on ctid and push the whole table through shared buffers.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"

#include "rows/chunk_scan.h"
#include "rows/column_reader.h"

/* What lies in a TOAST table is mostly compressed. */
#define TOAST_WEIGHT 3

struct ChunkScan
{
	EState *estate;
	const ChunkMap *map;
	ScanState **nodes; /* by scanrelid */
	int table;		   /* that has the present chunk */
	ScanState *node;   /* and reads it */
};

static bool
workers_can_run(const PlanState *node)
{
	Relation rel;

	if (!IsA(node, SeqScanState) && !IsA(node, IndexScanState) && !IsA(node, IndexOnlyScanState) &&
		!IsA(node, BitmapHeapScanState))
		return false;
	rel = ((const ScanState *) node)->ss_currentRelation;
	return rel->rd_tableam == GetHeapamTableAmRoutine() && !RelationUsesLocalBuffers(rel);
}

static BlockNumber
count_toast_blocks(Relation rel)
{
	Relation toast;
	BlockNumber nblocks;

	if (!OidIsValid(rel->rd_rel->reltoastrelid))
		return 0;
	toast = relation_open(rel->rd_rel->reltoastrelid, AccessShareLock);
	nblocks = RelationGetNumberOfBlocks(toast);
	relation_close(toast, AccessShareLock);
	return nblocks;
}

static bool
gives_varlena(const PlanState *node)
{
	TupleDesc descriptor = node->ps_ResultTupleDesc;

	for (int i = 0; i < descriptor->natts; i++)
		if (TupleDescAttr(descriptor, i)->attlen == -1)
			return true;
	return false;
}

/*
 * Blocks that are added later hold no row that the snapshot sees.  They are never read, so a
 * serializable transaction learns of their rows only by a lock that it has taken before.
 */
static void
add_table(ChunkMap *map, const ScanState *node)
{
	Relation rel = node->ss_currentRelation;
	ChunkedTable table = {((const Scan *) node->ps.plan)->scanrelid, .weight = 1};

	if (IsA(node, SeqScanState))
	{
		PredicateLockRelation(rel, node->ps.state->es_snapshot);
		table.nblocks = RelationGetNumberOfBlocks(rel);
		if (table.nblocks == 0)
			return;
		if (gives_varlena(&node->ps))
			table.weight += TOAST_WEIGHT * (double) count_toast_blocks(rel) / table.nblocks;
	}
	map->weight += table.nblocks * table.weight;
	map->max_workers = Min(map->max_workers, RelationGetParallelWorkers(rel, INT_MAX));
	map->tables[map->ntables++] = table;
}

Size
chunk_map_size(int ntables)
{
	return offsetof(ChunkMap, tables) + ntables * sizeof(ChunkedTable);
}

/* Takes a query that has been started.  Returns NULL unless it only scans tables, one by one. */
ChunkMap *
chunk_map_create(QueryDesc *query)
{
	PlanState **nodes;
	int nnodes = query_top_nodes(query, &nodes);
	ChunkMap *map;

	if (query->plannedstmt->subplans != NIL)
		return NULL;
	for (int i = 0; i < nnodes; i++)
		if (!workers_can_run(nodes[i]))
			return NULL;
	map = palloc0(chunk_map_size(nnodes));
	map->max_workers = INT_MAX;
	for (int i = 0; i < nnodes; i++)
		add_table(map, (ScanState *) nodes[i]);
	return map;
}

void
chunk_map_divide(ChunkMap *map, double chunk_weight)
{
	map->nchunks = 0;
	for (ChunkedTable *table = map->tables; table < map->tables + map->ntables; table++)
	{
		table->chunk_blocks = (BlockNumber) Max(chunk_weight / table->weight, 1);
		table->first_chunk = map->nchunks;
		map->nchunks += table->nblocks > 0 ? (table->nblocks - 1) / table->chunk_blocks + 1 : 1;
	}
}

/* The query has been started from the plan that the map was made for, and is not run otherwise. */
ChunkScan *
chunk_scan_create(QueryDesc *query, const ChunkMap *map)
{
	ChunkScan *scan = palloc(sizeof(ChunkScan));
	PlanState **nodes;
	int nnodes = query_top_nodes(query, &nodes);

	*scan =
		(ChunkScan){query->estate, map,
					palloc0((list_length(query->plannedstmt->rtable) + 1) * sizeof(ScanState *))};
	for (int i = 0; i < nnodes; i++)
		scan->nodes[((Scan *) nodes[i]->plan)->scanrelid] = (ScanState *) nodes[i];
	return scan;
}

static void
limit_blocks(ScanState *node, BlockNumber first, BlockNumber count)
{
	if (node->ss_currentScanDesc != NULL)
		table_rescan(node->ss_currentScanDesc, NULL);
	else
	{
		node->ss_currentScanDesc = table_beginscan_strat(
			node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL, true, false);

		/* The table's statistics would otherwise count each chunk as a scan. */
		node->ss_currentScanDesc->rs_flags &= ~SO_TYPE_SEQSCAN;
	}
	heap_setscanlimits(node->ss_currentScanDesc, first, count);
}

/* A process must take its chunks in ascending order, but need not finish one.  Returns its node. */
ScanState *
chunk_scan_seek(ChunkScan *scan, int64 chunk)
{
	const ChunkMap *map = scan->map;
	const ChunkedTable *table;

	while (scan->table + 1 < map->ntables && map->tables[scan->table + 1].first_chunk <= chunk)
		scan->table++;
	table = &map->tables[scan->table];
	scan->node = scan->nodes[table->scanrelid];
	if (scan->node == NULL)
		elog(ERROR, "a parallel worker pruned a partition that its leader did not");
	if (table->nblocks > 0)
	{
		BlockNumber first = (BlockNumber) (chunk - table->first_chunk) * table->chunk_blocks;
		MemoryContext caller = MemoryContextSwitchTo(scan->estate->es_query_cxt);

		limit_blocks(scan->node, first, Min(table->chunk_blocks, table->nblocks - first));
		MemoryContextSwitchTo(caller);
	}
	return scan->node;
}

/* Returns the chunk's next row, or NULL at its end. */
TupleTableSlot *
chunk_scan_next(ChunkScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->estate->es_query_cxt);
	TupleTableSlot *slot = ExecProcNode(&scan->node->ps);

	MemoryContextSwitchTo(caller);
	return TupIsNull(slot) ? NULL : slot;
}
