/*
 * release_0_1.h
 *	  Keeps capture on for connections that still have the library of release 0.1.0.
 */
#ifndef COD3_RELEASE_0_1_H
#define COD3_RELEASE_0_1_H

#include "pool/shared.h"

#define OLD_VERSION "0.1.0"

/* A table's slot in that release's shared memory.  The functions on one accept NULL. */
typedef struct OldTable OldTable;

extern bool old_table_claim(Channel channel, OldTable **table);
extern void old_table_release(OldTable *table);
extern void old_table_set_columns(OldTable *table, const SharedTable *shared);
extern void old_table_turn_on(OldTable *table, Oid queue, Oid token);
extern bool old_table_has_token(OldTable *table, Oid token);

extern bool old_worker_may_follow(Oid relid);
extern Oid old_worker_dismiss(Datum argument);

#endif
