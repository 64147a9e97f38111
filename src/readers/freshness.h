/*
 * freshness.h
 *	  Waits until what a monitor has published covers every commit so far.
 */
#ifndef COD3_FRESHNESS_H
#define COD3_FRESHNESS_H

#include "store/definition.h"

typedef enum Freshness
{
	FRESH,
	FRESHNESS_UNAVAILABLE, /* no worker, or one that is held up or sees other rows */
	FRESHNESS_REDEFINED	   /* the monitor has been altered or detached */
} Freshness;

#define NO_TICKET 0

extern bool monitor_speaks_for_caller(Oid relid);
extern Freshness freshness_try_all(const List *definitions);
extern Freshness freshness_try(Oid relid, const Definition *definition);
extern Freshness freshness_try_reports(Oid relid, const Definition *definition, bool of_catalog);
extern Freshness freshness_try_or_warn(Oid relid, const Definition *definition, const char *what);
extern Freshness freshness_insist(Oid relid, const Definition *definition, uint64 *ticket);
extern void ask_for_exported_snapshots(const Definition *definition);

#endif
