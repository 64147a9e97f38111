/*
 * guard_tables.h
 *	  The tables that a call of cod3_guard or cod3_unguard is about.
 */
#ifndef COD3_GUARD_TABLES_H
#define COD3_GUARD_TABLES_H

#include "nodes/pg_list.h"

extern List *tables_to_guard(const List *named, bool logical);
extern List *tables_to_unguard(const List *named);
extern bool passes_or_warns(void (*check)(void *arg), void *arg, const char *subject);

#endif
