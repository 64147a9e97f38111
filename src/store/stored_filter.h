/*
 * stored_filter.h
 *	  The filter of a monitor or a watch, which keeps its meaning and runs only approved code.
 */
#ifndef COD3_STORED_FILTER_H
#define COD3_STORED_FILTER_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

typedef struct StoredFilter
{
	char *sql;		   /* for users and dumps, as it reads under pin_filter_settings */
	char *tree;		   /* the same in terms of OIDs; NULL after a restore */
	char *approver;	   /* for dumps: the owner that approved of this SQL, or NULL */
	bool is_predicate; /* of a check, as its errors must then say */
} StoredFilter;

typedef struct ColumnRename
{
	char *from;
	char *to;
} ColumnRename;

/* Where a filter is NULL, so is the result. */
extern StoredFilter *stored_filter_make(char *sql, char *tree, char *approver);
extern StoredFilter *stored_filter_copy(const StoredFilter *filter);
extern const char *stored_filter_sql(const StoredFilter *filter);
extern Expr *stored_filter_parse(Relation rel, StoredFilter *filter);
extern List *stored_filter_columns(Oid relid, const StoredFilter *filter);
extern bool stored_filter_is_readable(Oid relid, const StoredFilter *filter);

extern StoredFilter *stored_filter_create(Relation rel, const char *text);
extern void stored_filter_approve(Relation rel, StoredFilter *filter);
extern void stored_filter_rename_column(StoredFilter *filter, const ColumnRename *rename);
extern bool stored_filter_follow(Relation rel, StoredFilter *filter);
extern bool expression_uses_user_objects(const Expr *expression);
extern bool stored_filters_are_alike(const StoredFilter *a, const StoredFilter *b);

#endif
