/*
 * locator.h
 *	  Names the row that a suggestion is for, and words the UPDATE that makes the repair.
 */
#ifndef COD3_LOCATOR_H
#define COD3_LOCATOR_H

#include "repairs/judge.h"
#include "repairs/repair.h"

typedef struct Locator
{
	/* The primary key, or else the row's place; with neither, a row goes by its values. */
	int ncolumns;
	ScopeColumn *columns;
	int first_position; /* of their values, which follow each other in a scope's row */
	bool by_place;

	List *conditions; /* SQL that holds in all rows in scope */
} Locator;

/* One row that is to be repaired. */
typedef struct Patient
{
	const Encoder *encoder;
	const Code *row;
	const Datum *key; /* the values of the locator's columns */
	List *suggestions;
	Judge *judge; /* that made them */
	RowId number; /* as the judge was told */
} Patient;

extern Bitmapset *fixed_columns_of(Relation rel);
extern Locator *locator_create(Scope *scope, Relation rel, bool place_is_known);
extern void locator_check_key(Locator *locator, Oid relid);
extern List *describe_repairs(Budget *budget, const Locator *locator, const Patient *patient);
extern char *repair_statement(const Repair *repair, const char *table);

/* Must a statement find its row by the row's values, and so heed the conditions? */
static inline bool
locator_matches_values(const Locator *locator)
{
	return locator->by_place || locator->ncolumns == 0;
}

#endif
