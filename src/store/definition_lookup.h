/*
 * definition_lookup.h
 *	  Finds the monitor or the watch that a call means.
 */
#ifndef COD3_DEFINITION_LOOKUP_H
#define COD3_DEFINITION_LOOKUP_H

#include "store/definition.h"
#include "store/watch.h"

/* These open the catalog themselves. */
extern Definition *definition_find(Oid relid, const char *name);
extern Definition *definition_require(Oid relid, const char *name);

/* This needs an open one. */
extern Watch *definitions_find_watch(Oid relid, const char *name, const char **monitor);

#endif
