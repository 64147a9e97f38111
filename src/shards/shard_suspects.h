/*
 * shard_suspects.h
 *	  Has shards find the groups of rows that break a dependency or a uniqueness.
 */
#ifndef COD3_SHARD_SUSPECTS_H
#define COD3_SHARD_SUSPECTS_H

#include "shards/shard_groups.h"

/* Up to so many suspects, their condition is true for no other row, unless hashes collide. */
#define MAX_EXACT_SUSPECTS 100

extern Suspects *find_suspects(const GroupQuestion *question, Meeting meeting, int limit);
extern Suspects *find_duplicates(const GroupQuestion *question, Meeting meeting, int limit);

#endif
