/*
 * shard_sample.h
 *	  Tells from a sample of a distributed table how large the groups of a left side are.
 */
#ifndef COD3_SHARD_SAMPLE_H
#define COD3_SHARD_SAMPLE_H

#include "shards/shards.h"

typedef struct ShardSample ShardSample;

extern ShardSample *shard_sample_take(Shards *shards, RowSink also);
extern int64 shard_sample_count_values(const ShardSample *sample, ShardField *field);
extern bool shard_sample_values_repeat(const ShardSample *sample, ShardField *field);
extern double shard_sample_width(const ShardSample *sample, const List *fields);
extern double shard_sample_group_size(const ShardSample *sample, const List *fields,
									  const List *required);

#endif
