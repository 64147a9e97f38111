/*
 * scope.h
 *	  Which fields of which rows of a relation an answer is about.
 */
#ifndef COD3_SCOPE_H
#define COD3_SCOPE_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

#include "rows/field_lookup.h"
#include "rows/row.h"
#include "support/names.h"

typedef struct ScopeOptions
{
	List *fields;	   /* names as C strings; NIL for all */
	List *exclude;	   /* likewise; NIL for none */
	List *resolved;	   /* FieldNames that stand for more of "fields" */
	bool may_be_empty; /* if there are neither, does it have no field, rather than all? */
	const char *filter;
	const char *each; /* the path whose elements are the rows, or NULL */
	bool missing_ok;  /* pass over names whose column is gone? */
} ScopeOptions;

typedef struct Scope
{
	Oid relid;
	int ncolumns;
	ScopeColumn *columns; /* in the relation's order */
	Expr *filter;		  /* or NULL */
	bool all_rows;		  /* do the owner's scans pass over forced row security? */

	/*
	 * If set, consumers get its elements, but a scan still gives the table's rows.  See elements.c.
	 */
	const FieldName *each;

	/* Expressions whose values follow the columns' in each row, though they are not fields. */
	List *extras;
	struct WindowSpec *window; /* or NULL; its key is among the extras */
	struct LeafFinder *finder; /* or NULL; see scope_share_paths */
} Scope;

/* The number of values in a row. */
static inline int
scope_width(const Scope *scope)
{
	return scope->ncolumns + list_length(scope->extras);
}

/* A scope of the same rows, whose only values are these expressions. */
static inline Scope
scope_of_expressions(const Scope *scope, List *expressions)
{
	return (Scope){.relid = scope->relid,
				   .filter = scope->filter,
				   .all_rows = scope->all_rows,
				   .extras = expressions};
}

extern void report_missing_relation(Oid relid) __attribute__((noreturn));
extern Relation scope_open_alone(Oid relid);
extern void scope_lock_partitions(Relation rel);
extern Relation scope_open_relation(Oid relid);
extern Bitmapset *relation_primary_key(Oid relid);
extern Scope *scope_create(Relation rel, const ScopeOptions *options);
extern int scope_add_extra(Scope *scope, Expr *expression);
extern const ScopeColumn *scope_find_field(const Scope *scope, const FieldName *name);
extern const ScopeColumn *scope_each_column(const Scope *scope);
extern bool scope_has_documents(const Scope *scope);
extern List *scope_expressions(const Scope *scope, Relation rel);
extern Bitmapset *expression_attnums(Bitmapset *attnums, Node *expression);
extern Bitmapset *scope_attnums(const Scope *scope);
extern bool columns_are_readable(Oid relid, const Bitmapset *attnums);
extern void require_readable_columns(Oid relid, const Bitmapset *attnums);
extern void require_some_readable_column(Oid relid);

#endif
