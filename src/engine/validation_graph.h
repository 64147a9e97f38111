/*
 * validation_graph.h
 *	  The rows: a level for each field, a counted node for each value, and a counted path for
 *	  each distinct row.
 *
 * Paths are only appended, so a greater PathId is a younger path.  A change of rows alters
 * nothing but a path's count of copies.  What follows from that waits until the engine settles:
 * a new path is then linked to its nodes, and a path with no copies left is unlinked, keeping its
 * place until the graph is compacted.
 */
#ifndef COD3_VALIDATION_GRAPH_H
#define COD3_VALIDATION_GRAPH_H

#include "kernels.h"

#define PATH_LINKED 0x01  /* counted in its nodes, and known to the covers */
#define PATH_TOUCHED 0x02 /* listed in graph->touched */
#define PATH_WITNESS 0x04 /* the negative cover may name it */

/* COD3's four outcomes of validating one dependency against one new row. */
typedef enum ValidationCase
{
	CASE_NEW_LEFT,	/* 1: holds, since a node or an edge on the left is new */
	CASE_NEW_RIGHT, /* 2: broken, by a new node on the right */
	CASE_NEW_LINK,	/* 3: broken, by an old node that the left side never led to */
	CASE_PATHS,		/* 4: holds, as comparing paths showed */
	NUM_CASES
} ValidationCase;

typedef struct Level
{
	uint32_t *nodes; /* by code, the number of linked paths with that value */
	size_t ncodes;	 /* the length of nodes */
	uint64_t pairs;	 /* ordered pairs of linked paths that share a node */
} Level;

typedef struct PathSlot
{
	uint32_t hash;
	uint32_t path_plus_one; /* 0 in a free slot */
} PathSlot;

/* Adds an entry to an open-addressed table whose size is a power of two. */
static inline void
path_slot_place(PathSlot *slots, size_t nslots, PathSlot slot)
{
	size_t at = slot.hash & (nslots - 1);

	while (slots[at].path_plus_one != 0)
		at = (at + 1) & (nslots - 1);
	slots[at] = slot;
}

typedef struct ValidationGraph
{
	Runtime *runtime;
	const Kernels *kernels;
	PathStore store;
	bool distinct_nulls;
	FieldSet all_fields;
	Level *levels;

	/* By path.  Copies are negative while a delete waits for its insert. */
	int64_t *copies;
	uint8_t *flags;
	size_t capacity;
	PathId npaths;
	PathId oldest;	  /* no path before this one is linked */
	PathId first_new; /* from here on, paths wait to be linked */

	int64_t nrows;
	size_t nlinked;
	size_t nempty;	  /* paths with no copies */
	size_t ndropped;  /* such paths that left without their nodes, when the fields changed */
	size_t nnegative; /* paths with fewer than none */
	size_t nrepeated; /* paths with more than one */

	/* Linked paths whose copies have changed since the engine last settled. */
	PathId *touched;
	size_t ntouched;
	size_t touched_capacity;

	/* Finds a row's path. */
	PathSlot *slots;
	size_t nslots;
	uint32_t *multipliers;
} ValidationGraph;

/*
 * Tells the owner of a field's values that compaction has renumbered them.  new_codes is indexed
 * by old code, and holds NULL_CODE for a value that no row has any more, as is also true of
 * codes from ncodes on.  The surviving values keep their order.
 */
typedef void (*RecodeCallback)(void *arg, int field, const Code *new_codes, size_t ncodes);

extern void graph_init(ValidationGraph *graph, Runtime *runtime, const Kernels *kernels,
					   int nfields, bool distinct_nulls);
extern void graph_reserve(ValidationGraph *graph, size_t count);
extern PathId graph_change(ValidationGraph *graph, const Code *row, int64_t copies);
extern void graph_expect(const ValidationGraph *graph, const Code *row);
extern void graph_change_path(ValidationGraph *graph, PathId path, int64_t copies);
extern void graph_change_many(ValidationGraph *graph, const Code *rows, const int64_t *copies,
							  size_t count);
extern void graph_link_next(ValidationGraph *graph);
extern void graph_link_all(ValidationGraph *graph);
extern bool graph_unlink_empty(ValidationGraph *graph);
extern void graph_forget_touched(ValidationGraph *graph);
extern PathId *graph_compact(ValidationGraph *graph, RecodeCallback recode, void *arg);
extern PathId *graph_set_fields(ValidationGraph *graph, int nfields, const int *sources);
extern size_t graph_linked_before(const ValidationGraph *graph, PathId *end, PathId *paths,
								  size_t limit);
extern void graph_comparable(const ValidationGraph *graph, PathId path, FieldWord *fields);
extern void graph_agree(const ValidationGraph *graph, PathId a, PathId b, FieldWord *set);
extern uint32_t *graph_multipliers(const ValidationGraph *graph, const FieldWord *fields);

static inline Code *
graph_row(const ValidationGraph *graph, PathId path)
{
	return graph->store.codes + (size_t) path * graph->store.nfields;
}

static inline bool
graph_is_linked(const ValidationGraph *graph, PathId path)
{
	return (graph->flags[path] & PATH_LINKED) != 0;
}

/* Could the path agree with another on all these fields? */
static inline bool
graph_can_agree(const ValidationGraph *graph, PathId path, const FieldWord *fields)
{
	if (graph->distinct_nulls)
		foreach_field(field, graph->store.words, fields)
			if (graph_row(graph, path)[field] == NULL_CODE)
				return false;
	return true;
}

/* The work of comparing or hashing one path. */
static inline Work
graph_row_work(const ValidationGraph *graph)
{
	return 1 + graph->store.nfields / 16;
}

/* The work of reaching a path at random, which grows as the paths outgrow the caches. */
static inline Work
graph_jump_work(const ValidationGraph *graph)
{
	size_t megabytes = graph->nlinked * graph->store.nfields * sizeof(Code) >> 20;

	return LESSER(5 + 2 * megabytes, 50);
}

#endif
