/*
 * watches.h
 *	  What the functions that make or name a watch share.
 */
#ifndef COD3_API_WATCHES_H
#define COD3_API_WATCHES_H

#include "store/definition.h"
#include "store/watch.h"

extern List *read_baseline(const Watch *watch, const Rule *rule, const Definition *definition);
extern void require_watchable_parent(const Watch *watch, const Definition *definition,
									 Relation rel);
extern const Watch *require_table_watch(Relation rel, const char *name);
extern int count_watches_without_verdict(void);

#endif
