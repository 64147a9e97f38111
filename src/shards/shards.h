/*
 * shards.h
 *	  Recognizes a source whose rows lie on other servers, and what may be left to those.
 */
#ifndef COD3_SHARDS_H
#define COD3_SHARDS_H

#include "rows/source.h"

/* What queries call the table.  A join calls its second copy by the other name. */
#define ROW_ALIAS "a"
#define OTHER_ROW_ALIAS "b"

typedef struct Shards
{
	Source *source;

	/* The SQL names of the tables to ask: one distributed table, or every partition. */
	List *tables;

	/* The rest is for a distributed table, whose extension puts the answers together. */
	bool is_distributed;
	AttrNumber distribution_column; /* InvalidAttrNumber if queries cannot use it */
	int nshards;
	int64 nrows;				/* see shards_count_rows; negative until then */
	struct ShardSample *sample; /* or NULL */
} Shards;

/* A field as the shards compare it. */
typedef struct ShardField
{
	const ScopeColumn *column;
	const char *sql; /* NULL where the field has no value */
} ShardField;

extern Shards *shards_find(Source *source);
extern bool shards_can_evaluate(const Expr *expression);
extern ShardField *shard_field(const Shards *shards, const FieldName *name);
extern List *shard_fields(const Shards *shards, const List *names);
extern List *shard_fields_sql(const List *fields);
extern bool shard_fields_have_path(const List *fields);
extern char *group_hash_sql(const List *lhs);

#endif
