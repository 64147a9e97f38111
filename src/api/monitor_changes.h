/*
 * monitor_changes.h
 *	  What every change to a table's monitors or watches begins and ends with.
 */
#ifndef COD3_MONITOR_CHANGES_H
#define COD3_MONITOR_CHANGES_H

#include "utils/rel.h"

extern void require_ownership(Oid relid);
extern void require_writable_transaction(void);
extern Relation open_table_for_change(Oid relid, LOCKMODE mode);
extern void lock_definitions_in_order(const List *relids);
extern void wake_workers_at_commit(const List *definitions);

#endif
