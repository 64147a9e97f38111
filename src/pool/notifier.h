/*
 * notifier.h
 *	  Finds the tables whose verdicts have expired, and starts a process to withdraw those.
 */
#ifndef COD3_NOTIFIER_H
#define COD3_NOTIFIER_H

#include "nodes/pg_list.h"

extern List *pool_tables_with_expired_verdicts(void);
extern void pool_start_notifier_if_due(int worker);
extern Oid pool_join_as_notifier(Datum argument);

#endif
