/*
 * decoded_ddl.h
 *	  Follows the DDL in WAL, to tell when decoding needs no caches of its own.
 */
#ifndef COD3_DECODED_DDL_H
#define COD3_DECODED_DDL_H

#include "replication/logical.h"

typedef struct DecodedDdl DecodedDdl;

extern DecodedDdl *decoded_ddl_create(LogicalDecodingContext *decoding);
extern void decoded_ddl_destroy(DecodedDdl *ddl);

/* The steps of decoding some WAL, in order.  Its end must be found between the first two. */
extern void decoded_ddl_begin(DecodedDdl *ddl);
extern bool caches_suit_wal_up_to(DecodedDdl *ddl, XLogRecPtr end);
extern void decoded_ddl_note_record(DecodedDdl *ddl);
extern bool caches_suit_present(const DecodedDdl *ddl);

#endif
