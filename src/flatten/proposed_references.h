/*
 * proposed_references.h
 *	  Proposes the keys that flat tables may have, and the foreign keys between them.
 */
#ifndef COD3_PROPOSED_REFERENCES_H
#define COD3_PROPOSED_REFERENCES_H

#include "flatten/flat_relation.h"

/* A column of a table, which can be part of a key. */
typedef struct KeyPart
{
	const char *name;
	Oid type;
	const ScopeColumn *source;
	const FlatColumn *path; /* NULL if it is that column of the source itself */
} KeyPart;

/* Some columns of one table. */
typedef struct TableColumns
{
	FlatRelation *table;
	int place; /* of the table, among the statements */
	int size;
	KeyPart parts[INDEX_MAX_KEYS];
} TableColumns;

typedef struct ProposedReference
{
	const TableColumns *from;
	const TableColumns *to;
	const char *prefix; /* that a single text column has before the key, or NULL */
} ProposedReference;

extern bool table_columns_add(const FlatPlan *plan, TableColumns *columns, const PathNode *path);
extern List *propose_keys(const FlatPlan *plan);
extern List *propose_references(const FlatPlan *plan, const List *keys);

#endif
