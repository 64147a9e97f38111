/*
 * pairing.h
 *	  Finds the pairs of paths that agree on some fields, by hashing.
 */
#ifndef COD3_PAIRING_H
#define COD3_PAIRING_H

#include "negative_cover.h"

/* Linked paths, youngest first. */
typedef struct PathList
{
	PathId *paths;
	size_t count;
} PathList;

/* Each of these two returns a list whose paths the caller frees. */
extern PathList paths_that_may_pair(const ValidationGraph *graph, PathList list,
									const FieldWord *fields);
extern PathList youngest_paths_that_may_pair(const ValidationGraph *graph, size_t limit,
											 const FieldWord *fields);

extern void find_witnesses_among(NegativeCover *negative, PathList list, const FieldWord *fields,
								 FieldWord *rhs);

#endif
