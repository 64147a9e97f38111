/*
 * proposed_references.h
 *	  Proposes the keys that flat tables may have, and the foreign keys between them.
 */
#ifndef COD3_PROPOSED_REFERENCES_H
#define COD3_PROPOSED_REFERENCES_H

#include "flatten/flat_relation.h"

/* Some columns of one table. */
typedef struct TableColumns
{
	FlatRelation *table;
	int place; /* of the table, among the statements */
	int size;
	Operand columns[INDEX_MAX_KEYS]; /* each a quoted name */
	Oid collations[INDEX_MAX_KEYS]; /* InvalidOid but for a column of the source that has its own */
	const FlatColumn *last;			/* NULL if that is a column of the source */
} TableColumns;

typedef struct ProposedReference
{
	const TableColumns *from;
	const TableColumns *to;
	const char *prefix; /* that a single text column has before the key, or NULL */
	bool is_plausible;	/* private to proposed_references.c */
} ProposedReference;

extern bool table_columns_add(TableColumns *columns, const PathNode *path);
extern List *propose_keys(const FlatPlan *plan);
extern List *propose_references(const FlatPlan *plan, const List *keys);

#endif
