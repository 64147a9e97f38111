/*
 * edges.h
 *	  The validation graph's edges: indexes from a group of nodes to the paths through them.
 *
 * COD3 joins the nodes of every two fields.  Here an edge set joins any group of fields,
 * and exists only if it pays: together the groups are chosen so that every left side holds one.
 * A new row can then break a dependency only with a path that it meets on an edge.
 */
#ifndef COD3_EDGES_H
#define COD3_EDGES_H

#include "edge_plan.h"
#include "positive_cover.h"

/* The edges of one group, as hash chains of paths, youngest first. */
typedef struct EdgeSet
{
	EdgeGroup group;
	size_t served; /* dependencies that no earlier edge set serves */
	uint32_t *multipliers;
	uint32_t *heads; /* these and older hold a path's id plus one, or 0 at a chain's end */
	size_t nheads;
	uint32_t *older;
	size_t older_capacity;
	PathId indexed; /* the paths before this one are in the chains */
} EdgeSet;

typedef struct Edges
{
	ValidationGraph *graph;
	PositiveCover *cover;
	EdgeSet *sets;
	int count;
	PathStore multipliers;		   /* those of each set, as a row */
	PathId numbers[MAX_EDGE_SETS]; /* of those rows */
	bool usable;				   /* if not, rows are compared with all paths */
	bool recount; /* are the served counts unknown, or is some left side not served? */
	AgreeCounts agree_counts;

	/* Work spent on finding paths since the groups were chosen, and the cost of choosing. */
	Work spent;
	Work planning_work;
} Edges;

extern void edges_init(Edges *edges, ValidationGraph *graph, PositiveCover *cover);
extern void edges_free(Edges *edges);
extern bool edges_prepare(Edges *edges, size_t rows_ahead, bool forced);
extern void edges_forget_paths(Edges *edges);
extern void edges_expect(const Edges *edges, const Code *row);
extern void edges_find_chains(Edges *edges, PathId path, uint32_t **chains);

/* Puts a path, the youngest so far, at the head of the chain that edges_find_chains gave. */
static inline void
edge_set_push(EdgeSet *set, uint32_t *chain, PathId path)
{
	set->older[path] = *chain;
	*chain = path + 1;
	set->indexed = path + 1;
}

#endif
