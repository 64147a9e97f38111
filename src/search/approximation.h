/*
 * approximation.h
 *	  The minimal approximate dependencies or keys of a file's rows, in order.
 */
#ifndef COD3_APPROXIMATION_H
#define COD3_APPROXIMATION_H

#include "coded/row_file.h"
#include "rows/discovery.h"

typedef struct Approximation
{
	Size lhs; /* its place among the left sides */
	int size;
	int rhs;
	double error;
} Approximation;

typedef struct Approximations
{
	SetList left_sides;
	Approximation *items; /* by the left side's size, its fields, and the right side */
	Size count;
} Approximations;

extern Approximations *approximations_find(Budget *budget, RowFile *rows,
										   const DiscoveryOptions *options);

#endif
