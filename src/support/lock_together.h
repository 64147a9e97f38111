/*
 * lock_together.h
 *	  Locks many tables that others are using, without making any of them a deadlock's victim.
 */
#ifndef COD3_LOCK_TOGETHER_H
#define COD3_LOCK_TOGETHER_H

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

extern void lock_together(const List *relids, LOCKMODE mode);

#endif
