/*
 * shard_suspects.h
 *	  Has shards find the groups of rows that break a dependency or a uniqueness.
 */
#ifndef COD3_SHARD_SUSPECTS_H
#define COD3_SHARD_SUSPECTS_H

#include "shards/shard_groups.h"

/* The groups that conflicted when the shards were asked. */
typedef struct Suspects
{
	int count;
	bool is_complete; /* if not, there were more */
	char *condition;  /* true for all rows of those groups; for others too, unless they are few */
} Suspects;

/* Up to so many suspects, their condition is true for no other row. */
#define MAX_EXACT_SUSPECTS 100

extern Suspects *find_suspects(const GroupQuestion *question, const ShardField *repartitioning,
							   int limit);

#endif
