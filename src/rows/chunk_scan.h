/*
 * chunk_scan.h
 *	  Runs a scan's plan one range of blocks at a time.
 */
#ifndef COD3_CHUNK_SCAN_H
#define COD3_CHUNK_SCAN_H

#include "executor/execdesc.h"

/* A table or partition that the plan reads, and how it is divided. */
typedef struct ChunkedTable
{
	Index scanrelid;
	BlockNumber nblocks; /* 0 if it is not read in sequence, and so is one chunk */
	double weight;		 /* the work of reading a block, where one without TOAST is 1 */
	BlockNumber chunk_blocks;
	int64 first_chunk;
} ChunkedTable;

/* The chunks, in the order in which the plan gives their rows.  It holds no pointer. */
typedef struct ChunkMap
{
	double weight;	 /* of all blocks */
	int max_workers; /* as the tables' parameter parallel_workers has it */
	int64 nchunks;
	int ntables;
	ChunkedTable tables[FLEXIBLE_ARRAY_MEMBER];
} ChunkMap;

typedef struct ChunkScan ChunkScan;

extern ChunkMap *chunk_map_create(QueryDesc *query);
extern void chunk_map_divide(ChunkMap *map, double chunk_weight);
extern Size chunk_map_size(int ntables);

extern ChunkScan *chunk_scan_create(QueryDesc *query, const ChunkMap *map);
extern ScanState *chunk_scan_seek(ChunkScan *scan, int64 chunk);
extern TupleTableSlot *chunk_scan_next(ChunkScan *scan);

#endif
