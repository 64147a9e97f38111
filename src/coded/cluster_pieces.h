/*
 * cluster_pieces.h
 *	  Brings paged clusters into memory a few at a time, with their codes in one field.
 */
#ifndef COD3_CLUSTER_PIECES_H
#define COD3_CLUSTER_PIECES_H

#include "engine/clusters.h"
#include "spill/paged_sort.h"

/* The store of a paged Splitter.  It reads one set of clusters at a time. */
typedef struct ClusterPieces
{
	ClusterStore store;
	Budget *budget; /* its own */
	Pager *pager;
	Size capacity; /* the most rows of a piece, which is also its highest code */

	/* The present piece, as places in the source.  A giant is one cluster that does not fit. */
	Size start;
	Size end;
	bool is_giant;

	/*
	 * Any other is here.  Its rows count from 0, and "splitter" is for its one column.  If the
	 * codes were too high, they have been replaced, and "originals" has them by their replacements.
	 */
	Clusters clusters;
	Splitter splitter;
	Code *codes;
	const Code *originals;

	/* The rest is private. */
	Columns column;
	Code *replaced;
	const Clusters *source;
	PagedArray *field_codes;
	Size max_rows;
	Size next_cluster;
	Size wanted_rows;
	PagedArray *gathered;
	Size gathered_start;
	Size gathered_end;
	Size span;
} ClusterPieces;

extern ClusterPieces *cluster_pieces_create(Pager *pager, const Splitter *splitter);
extern void cluster_pieces_start(ClusterPieces *pieces, const Clusters *source, Size max_rows,
								 PagedArray *field_codes);
extern bool cluster_pieces_next(ClusterPieces *pieces);
extern void cluster_pieces_free(ClusterPieces *pieces);

/* The code at a place in a giant. */
static inline Code
giant_code(const ClusterPieces *pieces, Size place)
{
	return paged_word(pieces->gathered, place - pieces->gathered_start);
}

#endif
