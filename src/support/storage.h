/*
 * storage.h
 *	  Recognizes the tables whose rows another extension keeps or places.
 */
#ifndef COD3_STORAGE_H
#define COD3_STORAGE_H

#include "utils/rel.h"

#define COLUMNAR_ACCESS_METHOD "columnar"

extern bool relation_is_distributed(Oid relid);
extern bool relation_is_hash_distributed(Oid relid, AttrNumber *column, int *nshards);
extern bool relation_is_shard(Oid relid);
extern bool relation_is_hypertable(Oid relid);
extern bool relation_is_chunk(Oid relid);
extern bool relation_is_timescaledb_storage(Oid relid);
extern bool relation_is_columnar(Relation rel);
extern bool relation_has_foreign_rows(Oid relid);
extern bool relation_has_ctids(Oid relid);

#endif
