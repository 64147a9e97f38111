/*
 * projection.h
 *	  Spools the values of both ends of each reference, in the second scan of a table.
 */
#ifndef COD3_PROJECTION_H
#define COD3_PROJECTION_H

#include "references/comparison.h"

/* Some fields of a table, and each combination of their values in which none is missing. */
typedef struct Projection
{
	int size;
	ComparedField *fields;
	Subset subset; /* its field is in the group of the others, or in none */
	ValueSpool *spool;
} Projection;

extern bool projections_equal(const Projection *a, const Projection *b);
extern void spool_projections(Collection *collection, const List *projections);

#endif
