/*
 * shard_groups.h
 *	  Chooses where the rows of a rule's groups meet, and counts the groups of a distributed table.
 */
#ifndef COD3_SHARD_GROUPS_H
#define COD3_SHARD_GROUPS_H

#include "shards/shards.h"

/* Do the rows that agree on some fields agree on others? */
typedef struct GroupQuestion
{
	Shards *shards;
	List *lhs; /* ShardFields */
	List *rhs; /* likewise; NIL if no two rows may agree on the left */

	/* With neither, NULLs are equal. */
	bool distinct_nulls;
	bool ignores_nulls;

	/* If not NIL, a join finds first the groups with two rows that agree on the most of these. */
	List *likeness;
} GroupQuestion;

static inline List *
question_fields(const GroupQuestion *question)
{
	return list_concat_copy(question->lhs, question->rhs);
}

typedef struct ShardTotals
{
	int64 rows;
	int64 rows_checked;
	int64 removals;
	int64 violating_rows;
	const int64 *present; /* for each field, the left side's first: the rows that have a value */
} ShardTotals;

/* A column by whose hash the nodes can bring the rows of each group together, or NULL. */
extern const ShardField *choose_repartitioning(const GroupQuestion *question);
extern bool groups_lie_within_shards(const GroupQuestion *question);

extern char *group_members_sql(const GroupQuestion *question);
extern ShardTotals count_groups(const GroupQuestion *question, const char *suspects);

#endif
