/*
 * key_index.h
 *	  Finds an index by which the rows that have given values in some fields can be looked up.
 */
#ifndef COD3_KEY_INDEX_H
#define COD3_KEY_INDEX_H

#include "nodes/primnodes.h"

#include "fields/field_name.h"

typedef struct IndexSearch
{
	Oid relid;
	List *fields;		/* FieldNames */
	List *conditions;	/* that all the wanted rows meet */
	bool seeks_nulls;	/* may a column's NULL be among the values? */
	bool paths_as_text; /* are paths compared as ->> gives them, and not as JSON? */
} IndexSearch;

/* Its expressions are on the columns of the table that was searched, whatever its partitions. */
typedef struct KeyIndex
{
	/* By field: its column, or its path as jsonb or as text; or NULL if it is not in the index. */
	List *keys;
	List *collations;
	Expr *predicate; /* or NULL */

	/* In the active snapshot, do no two rows agree on all the fields, unless one is NULL? */
	bool proves_unique;
} KeyIndex;

extern Oid default_equality(Oid type);
extern bool key_can_be_indexed(const IndexSearch *search);
extern KeyIndex *key_index_find(const IndexSearch *search);
extern List *key_index_wanted(const IndexSearch *search);

extern bool try_to_lock_indexes(const List *relids);
extern uint64 fingerprint_indexes(Oid relid);

#endif
