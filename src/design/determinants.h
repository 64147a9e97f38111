/*
 * determinants.h
 *	  Shares out the fields of one table among the keys that determine them.
 */
#ifndef COD3_DETERMINANTS_H
#define COD3_DETERMINANTS_H

#include "design/lookup_rule.h"

typedef struct Determinant
{
	List *key;
	List *dependents;
	double merit;
	double share;	 /* its distinct values, as a share of the rows that have one */
	double repeats;	 /* the rows that have the key of an earlier one */
	bool is_row_key; /* does it determine all else, so that rows which repeat it are duplicates? */
} Determinant;

extern List *find_determinants(const LookupPlanner *planner, EntityTable *table, const List *fixed);

#endif
