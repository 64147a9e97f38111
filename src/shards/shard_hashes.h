/*
 * shard_hashes.h
 *	  Finds the small groups that conflict, from a hash of each row's left side.
 */
#ifndef COD3_SHARD_HASHES_H
#define COD3_SHARD_HASHES_H

#include "shards/shard_groups.h"

extern Suspects *suspects_by_hashes(const GroupQuestion *question, bool only_slice, int limit);
extern Suspects *suspects_named_by_hashes(const GroupQuestion *question, const List *queries,
										  int limit);

#endif
