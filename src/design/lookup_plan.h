/*
 * lookup_plan.h
 *	  Decides which fields belong in lookup tables, and under which keys.
 */
#ifndef COD3_LOOKUP_PLAN_H
#define COD3_LOOKUP_PLAN_H

#include "design/lookup_rule.h"

/* Fields are given by their numbers in the coded table. */
typedef struct Lookup
{
	List *key;
	List *dependents; /* in no other Lookup, except in the key of one that it is parent of */
	const struct Lookup *parent; /* that has the fields of its key; NULL for the main table */
	double merit;				 /* of the best of its rules, from 0 to 1 */
	int64 nvalues;				 /* of its key */
	int64 nrows;				 /* of the parent, that have the key */

	/* These are only for a lossless plan. */
	int64 exceptions;  /* coded rows that differ from their key's commonest values */
	List *near_misses; /* the main table's fields that the key determines, but for their dirt */
} Lookup;

/* Advice plans with this too, and then keeps the rules that are exact. */
#define DEFAULT_LOOKUP_ERROR 0.01

extern List *plan_lookups(const CodedTable *table, KeyJudge *judge, const LookupOptions *options);

#endif
