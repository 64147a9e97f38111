/*
 * pool.h
 *	  Hands monitored tables to a bounded pool of workers, and starts those on demand.
 */
#ifndef COD3_POOL_H
#define COD3_POOL_H

#include "pool/shared.h"

extern bool pool_is_available(void);
extern SharedTable *pool_find_table(Channel channel);
extern Channel pool_table_channel(SharedTable *table);
extern bool pool_request_round(Channel channel);
extern bool pool_request_round_alone(Channel channel);
extern void pool_ensure_served(Channel channel);
extern void pool_mark_dirty(SharedTable *table, TimestampTz since);
extern bool pool_start_process(const char *type, const char *function, Datum argument);
extern bool pool_visit_database(Oid database);
extern bool pool_worker_never_started(const SharedWorker *worker);

#endif
