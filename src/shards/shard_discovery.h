/*
 * shard_discovery.h
 *	  Finds the dependencies or keys of a distributed table, by having its nodes verify candidates.
 */
#ifndef COD3_SHARD_DISCOVERY_H
#define COD3_SHARD_DISCOVERY_H

#include "shards/shards.h"

/* "shards" may be NULL.  Returns NULL if the rows must be read. */
extern Answer *discover_on_shards(Shards *shards, const DiscoveryOptions *options);

#endif
