/*
 * concurrent_ddl.h
 *	  Notices the DDL that arrives while a worker is at work.
 */
#ifndef COD3_CONCURRENT_DDL_H
#define COD3_CONCURRENT_DDL_H

#include "capture/layout.h"

/* Giving up work on changes costs a rebuild, so a request for a lock may wait this long for it. */
#define LOCK_GRACE_MS 1000

extern void refuse_changed_partitions(const Layout *layout);
extern bool own_locks_block_ddl(int milliseconds);

#endif
