/*
 * column.h
 *	  A column of a scope, and which of its paths the scope keeps.
 */
#ifndef COD3_COLUMN_H
#define COD3_COLUMN_H

#include "access/attnum.h"
#include "nodes/pg_list.h"

typedef struct ScopeColumn
{
	AttrNumber attnum;
	int position; /* among the scope's columns, and so of its value in a row */
	char *name;
	Oid type;		 /* beneath any domain */
	bool has_domain; /* is the column declared with a domain over that type? */
	Oid collation;
	bool is_document; /* json or jsonb, whose paths are its fields */

	/* Paths, each a list of steps.  One that is kept or dropped covers all below it. */
	List *kept;
	List *dropped;
	List *each; /* the steps to the elements that are rows, if those are in this column */
} ScopeColumn;

typedef enum PathVerdict
{
	PATH_DROPPED, /* as is everything below it */
	PATH_PASSED,  /* not a field itself, but on the way to one that is kept */
	PATH_KEPT
} PathVerdict;

extern PathVerdict column_judge_path(const ScopeColumn *column, const List *steps);

#endif
