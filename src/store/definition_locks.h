/*
 * definition_locks.h
 *	  The locks that keep changes to a table's monitors apart.
 */
#ifndef COD3_DEFINITION_LOCKS_H
#define COD3_DEFINITION_LOCKS_H

#include "storage/lockdefs.h"

extern void definitions_lock(Oid relid);
extern bool definitions_try_to_lock(Oid relid, LOCKMODE mode);
extern bool definitions_locked_by_me(Oid relid);
extern void definitions_lock_schema(Oid schema, LOCKMODE mode);

#endif
