/*
 * projection.h
 *	  Spools the values of both ends of each reference, in the second scan of a table.
 */
#ifndef COD3_PROJECTION_H
#define COD3_PROJECTION_H

#include "references/comparison.h"

/* How one field of a projection is read. */
typedef struct ProjectedField
{
	Attribute *attribute;
	Comparison comparison;
	Coder *coder; /* for COMPARE_BY_TYPE */
} ProjectedField;

/* Some fields of a table, and each combination of their values in which none is NULL. */
typedef struct Projection
{
	int size;
	ProjectedField fields[MAX_KEY_SIZE];
	ValueSpool *spool;
} Projection;

extern void spool_projections(Collection *collection, const List *projections);

#endif
