/*
 * field_constraints.h
 *	  Tells what a table's declared checks already promise.
 */
#ifndef COD3_FIELD_CONSTRAINTS_H
#define COD3_FIELD_CONSTRAINTS_H

#include "utils/rel.h"

typedef struct DeclaredChecks
{
	Relation rel;
	List *conjuncts;		 /* what the prover can use of them */
	Bitmapset *lone_columns; /* those that some check reads alone, by attribute number */
} DeclaredChecks;

extern DeclaredChecks *declared_checks_read(Relation rel);
extern bool declared_checks_imply(const DeclaredChecks *declared, const char *predicate);
extern bool column_is_not_null(Relation rel, AttrNumber attnum);

#endif
