/*
 * removal_changes.h
 *	  Counts by how much some changes have moved the removals of many dependencies at once.
 */
#ifndef COD3_REMOVAL_CHANGES_H
#define COD3_REMOVAL_CHANGES_H

#include "changed_rows.h"
#include "removal_bounds.h"

typedef struct BoundedRule
{
	const FieldWord *lhs;
	int rhs; /* one past the last field for a key */
	RemovalBound *bound;
} BoundedRule;

extern void add_removal_changes(const ValidationGraph *graph, const ChangedRows *rows,
								BoundedRule *rules, size_t nrules);

#endif
