/*
 * conflict_map.h
 *	  Counts the rows to remove for some clusters to agree on a field.
 */
#ifndef COD3_CONFLICT_MAP_H
#define COD3_CONFLICT_MAP_H

#include "clusters.h"

/* Each array has a bit for each place in the clusters' rows. */
typedef struct ConflictMap
{
	const Clusters *clusters;
	uint64_t *begins;  /* where a cluster begins, and where the last one ends */
	uint64_t *changes; /* where a row differs from the one before it in its cluster */
	size_t begins_capacity;
	size_t changes_capacity;
} ConflictMap;

extern void conflict_map_load(Splitter *splitter, ConflictMap *map, const Clusters *clusters);
extern size_t conflict_map_count(Splitter *splitter, ConflictMap *map, int rhs, size_t limit);
extern void conflict_map_free(Splitter *splitter, ConflictMap *map);

#endif
