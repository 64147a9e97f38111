/*
 * row_locator.h
 *	  Names the row that a suggestion is for, and writes the UPDATE that makes the repair.
 */
#ifndef COD3_ROW_LOCATOR_H
#define COD3_ROW_LOCATOR_H

#include "repairs/repairer.h"
#include "rules/repair.h"

typedef struct RowLocator
{
	/* The primary key, or else the row's ctid.  With neither, a row is found by its values. */
	int ncolumns;
	ScopeColumn *columns;
	int first_position; /* of their values, which follow each other in a scope's row */
	bool by_ctid;

	List *conditions; /* SQL that holds in all rows in scope */
} RowLocator;

/* A row and the repairs that are suggested for it. */
typedef struct SuggestedRow
{
	const Encoder *encoder;
	const Code *row;
	const Datum *key; /* the values of the locator's columns */
	List *suggestions;
	Repairer *repairer; /* that made them */
	RowId number;		/* as it was given to the repairer */
	Pager *pager;		/* of the table, in a call */
} SuggestedRow;

extern Bitmapset *fixed_columns_of(Relation rel);
extern RowLocator *locator_create(Scope *scope, Relation rel, bool ctid_is_known);
extern void locator_check_key(RowLocator *locator, Oid relid);
extern List *describe_repairs(Budget *budget, const RowLocator *locator,
							  const SuggestedRow *target);
extern char *repair_statement(const Repair *repair, const char *table);

/* Must a statement find its row by the row's values, and so heed the conditions? */
static inline bool
locator_matches_values(const RowLocator *locator)
{
	return locator->by_ctid || locator->ncolumns == 0;
}

#endif
