/*
 * shard_query.h
 *	  Writes and runs the queries that shards answer.
 */
#ifndef COD3_SHARD_QUERY_H
#define COD3_SHARD_QUERY_H

#include "shards/shards.h"

/* Conditions and values are SQL, and a condition may be NULL for none. */
extern char *shards_expression_sql(const Shards *shards, const Expr *expression, const char *alias);
extern char *shards_filter_sql(const Shards *shards, const char *alias);
extern char *shards_rows_sql(const Shards *shards, const char *condition);
extern char *shards_grouped_sql(const Shards *shards, const List *keys, const List *aggregates,
								const char *condition);
extern char *and_sql(const char *left, const char *right);
extern List *numbered_names(const char *prefix, int first, int count);

extern bool shards_run(const Shards *shards, const char *sql, RowSink sink);
extern int64 *shards_sum(const Shards *shards, const char *sql, int width);
extern int64 shards_count_rows(Shards *shards);
extern bool shards_have_many_rows(Shards *shards);
extern void shards_scan(const Shards *shards, const char *condition, const char *distinct_on,
						const char *ending, RowSink sink);
extern bool shards_scan_counted(const Shards *shards, const List *fields, const char *condition,
								bool sorted, RowSink sink);

#endif
