/*
 * clusters.h
 *	  Splits clusters of rows by a field, and counts what keeps them from agreeing on another.
 */
#ifndef COD3_CLUSTERS_H
#define COD3_CLUSTERS_H

#include "kernels.h"

typedef uint32_t RowId;

#define MAX_ROWS (UINT32_MAX - 1)
#define ALL_ROWS SIZE_MAX

#define PREFETCH_ROWS 32

/* Rows, duplicates included, stored a field at a time. */
typedef struct Columns
{
	int nfields;
	RowId nrows;
	Code **codes;  /* by field, then by row */
	size_t ncodes; /* above every code */

	/* The host may have them as arrays of its own too, or only so, and "codes" is then NULL. */
	struct PagedArray **arrays;
} Columns;

/* Clusters of two or more rows, laid end to end.  Rows keep their order within a cluster. */
typedef struct Clusters
{
	RowId *rows;
	size_t nrows;
	size_t rows_capacity;
	uint32_t *ends; /* where in rows each cluster ends */
	size_t count;
	size_t ends_capacity;

	/* Under a ClusterStore, these take the place of "rows" and "ends". */
	struct PagedArray *paged_rows;
	struct PagedArray *paged_ends;
} Clusters;

/* Scratch space for one set of columns. */
typedef struct Splitter
{
	Runtime *runtime;
	const Columns *columns;
	bool distinct_nulls; /* does NULL_CODE equal nothing? */
	uint32_t *tally;	 /* by code; all zero between clusters */
	Code *distinct;
	struct ClusterStore *store; /* NULL if the clusters are in memory */
} Splitter;

/*
 * How the host keeps clusters that may not fit in memory.  Each does the work of its namesake,
 * which for count_removals is conflict_map_count.
 */
typedef struct ClusterStore
{
	void (*of_all)(Splitter *splitter, Clusters *result);
	void (*split)(Splitter *splitter, const Clusters *source, size_t max_rows, int field,
				  Clusters *result);
	size_t (*keep_conflicts)(Splitter *splitter, Clusters *clusters, int rhs);
	size_t (*count_removals)(Splitter *splitter, const Clusters *clusters, int rhs, size_t limit);
	size_t (*count_repeats)(Splitter *splitter, const Clusters *clusters, int field, size_t limit);
	uint64_t (*count_pairs)(Splitter *splitter, const Clusters *clusters, int field);
	void (*free)(Splitter *splitter, Clusters *clusters);
	void (*free_splitter)(Splitter *splitter);
} ClusterStore;

extern void splitter_init(Splitter *splitter, Runtime *runtime, const Columns *columns,
						  bool distinct_nulls);
extern void splitter_init_gathered(Splitter *splitter, Runtime *runtime, size_t ncodes,
								   bool distinct_nulls);
extern void splitter_free(Splitter *splitter);
extern size_t splitter_tally(Splitter *splitter, const RowId *rows, size_t nrows, int field);
extern size_t splitter_take_most(Splitter *splitter, size_t ndistinct);

extern void clusters_reset(Splitter *splitter, Clusters *clusters, size_t max_rows,
						   size_t max_clusters);
extern void clusters_of_all(Splitter *splitter, Clusters *result);
extern void clusters_split(Splitter *splitter, const Clusters *source, size_t max_rows, int field,
						   Clusters *result);
extern void clusters_split_gathered(Splitter *splitter, const Clusters *source, const Code *codes,
									size_t ncodes, Clusters *result);
extern size_t clusters_count_repeats(Splitter *splitter, const Clusters *clusters, int field,
									 size_t limit);
extern uint64_t clusters_count_pairs(Splitter *splitter, const Clusters *clusters, int field);
extern size_t clusters_keep_conflicts(Splitter *splitter, Clusters *clusters, int rhs);
extern void clusters_free(Splitter *splitter, Clusters *clusters);

/*
 * A loop over one small cluster ends in a mispredicted branch, so it waits for its cache misses
 * alone.  Called before each, with the place where it ends, this asks for the codes of later rows.
 * "fetched" starts at 0.
 */
static inline void
clusters_prefetch(const Clusters *clusters, const Code *codes, size_t end, size_t *fetched)
{
	size_t start = GREATER(*fetched, end);

	if (start >= end + PREFETCH_ROWS || start + PREFETCH_ROWS > clusters->nrows)
		return;
	for (int i = 0; i < PREFETCH_ROWS; i++)
		__builtin_prefetch(&codes[clusters->rows[start + i]]);
	*fetched = start + PREFETCH_ROWS;
}

/* The one code that equals nothing, not even itself; or else one that never occurs. */
static inline Code
splitter_unequal_code(const Splitter *splitter)
{
	return splitter->distinct_nulls ? NULL_CODE : UINT32_MAX;
}

#endif
