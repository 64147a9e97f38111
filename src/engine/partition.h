/*
 * partition.h
 *	  Partitions the graph's paths by some fields, and finds the pairs that conflict on another.
 */
#ifndef COD3_PARTITION_H
#define COD3_PARTITION_H

#include "clusters.h"
#include "negative_cover.h"

/* One field's codes by path: a view of the graph's rows, or a narrow copy that caches better. */
typedef struct CodeView
{
	void *codes;
	size_t stride;
	int bytes;
	size_t ncodes; /* above every code */
} CodeView;

/* What refining needs besides the partitions. */
typedef struct Refiner
{
	Runtime *runtime;
	ValidationGraph *graph; /* NULL in a search's helper, which has only the columns */
	int nfields;
	PathId npaths;
	PathId first_unproven; /* pairs of paths before this one are known to refute nothing */
	CodeView *columns;
	bool owns_codes; /* of the columns */
	Splitter splitter;
	Code *codes;	 /* of the paths being refined */
	size_t capacity; /* of codes */
} Refiner;

extern void code_view_gather(Runtime *runtime, CodeView column, const PathId *paths, size_t npaths,
							 Code *codes);

extern void refiner_init(Refiner *refiner, ValidationGraph *graph, PathId first_unproven);
extern void refiner_copy_columns(Refiner *refiner);
extern size_t refiner_shared_size(const Refiner *refiner);
extern void refiner_share(Refiner *refiner, void *block);
extern void refiner_init_shared(Refiner *refiner, Runtime *runtime, void *block);
extern void refiner_agree(const Refiner *refiner, const Witness *pairs, SetList *sets);
extern const Code *refiner_gather(Refiner *refiner, const Clusters *source, int field);
extern void refiner_free(Refiner *refiner);

extern void partition_all(Refiner *refiner, Clusters *result);
extern void partition_of_paths(Refiner *refiner, const PathId *paths, size_t count,
							   Clusters *result);
extern void partition_refine(Refiner *refiner, const Clusters *source, int field, int rhs,
							 Clusters *result);
extern size_t partition_find_conflicts(Refiner *refiner, const Clusters *partition, int rhs,
									   Witness *pairs, size_t limit);

#endif
