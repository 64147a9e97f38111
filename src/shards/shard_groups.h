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
} GroupQuestion;

static inline List *
question_fields(const GroupQuestion *question)
{
	return list_concat_copy(question->lhs, question->rhs);
}

/* The groups that conflicted when the shards were asked. */
typedef struct Suspects
{
	int count;
	bool is_complete; /* if not, there were more */
	char *condition;  /* true for all rows of those groups; for others too, unless they are few */
} Suspects;

typedef struct ShardTotals
{
	int64 rows;
	int64 rows_checked;
	int64 removals;
	int64 violating_rows;
	const int64 *present; /* for each field, the left side's first: the rows that have a value */
} ShardTotals;

/* How the rows of each group are brought together. */
typedef enum MeetingMethod
{
	MEET_IN_SHARD,
	MEET_BY_TALLIES,
	MEET_BY_HASHES,
	MEET_BY_JOIN
} MeetingMethod;

typedef struct Meeting
{
	MeetingMethod method;
	const ShardField *repartitioning; /* for a join */
} Meeting;

extern Meeting choose_meeting(const GroupQuestion *question);

extern bool can_meet_by_hashes(const GroupQuestion *question);
extern double estimate_group_size(const GroupQuestion *question);
extern char *group_members_sql(const GroupQuestion *question);
extern ShardTotals count_groups(const GroupQuestion *question, const char *suspects);

#endif
