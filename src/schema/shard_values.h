/*
 * shard_values.h
 *	  Has the nodes of a distributed table count the values of a shape's columns.
 */
#ifndef COD3_SHARD_VALUES_H
#define COD3_SHARD_VALUES_H

#include "schema/shape.h"

extern bool shape_count_on_shards(Shape *shape);

#endif
