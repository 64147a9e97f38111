/*
 * footprint.h
 *	  Shows from a sample that some stages cannot fit, before they read the table.
 */
#ifndef COD3_FOOTPRINT_H
#define COD3_FOOTPRINT_H

#include "rows/scope.h"
#include "support/budget.h"

/* A stage takes at least so many bytes for each distinct combination of some fields. */
typedef struct Footprint
{
	List *fields; /* FieldNames */
	Size bytes;
	bool keeps_values; /* does it take their length too? */

	/* Only these rows count. */
	const List *required; /* FieldNames that must have a value */
	Expr *filter;		  /* or NULL */
} Footprint;

/* With its partitions.  The rows are the planner's guess. */
typedef struct TableSize
{
	double rows;
	double pages;
} TableSize;

extern List *add_footprint(List *footprints, Footprint footprint);
extern void require_room_for(const List *footprints, const Scope *scope, Budget *budget,
							 TableSize size);

#endif
