/*
 * freshness.h
 *	  Waits until what a monitor has published covers every commit so far.
 */
#ifndef COD3_FRESHNESS_H
#define COD3_FRESHNESS_H

#include "registry/definition.h"

typedef enum Freshness
{
	FRESH,
	FRESHNESS_UNAVAILABLE, /* there is no worker, or it is held up */
	FRESHNESS_REDEFINED	   /* the monitor has been altered or detached */
} Freshness;

extern bool monitor_speaks_for_caller(Oid relid);
extern Freshness freshness_try(Oid relid, const Definition *definition);
extern Freshness freshness_try_or_warn(Oid relid, const Definition *definition, const char *what);
extern Freshness freshness_insist(Oid relid, const Definition *definition);

#endif
