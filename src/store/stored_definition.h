/*
 * stored_definition.h
 *	  Reads and writes the definitions of monitors: the rows of cod3.monitor.
 */
#ifndef COD3_STORED_DEFINITION_H
#define COD3_STORED_DEFINITION_H

#include "store/definition.h"
#include "store/watch.h"

/* These need an open catalog. */
extern List *definitions_of_table(Oid relid);
extern List *definitions_in_database(void);
extern List *definitions_with_refs(void);
extern Definition *definition_of_key(const Watch *watch);
extern List *definitions_without_errors(const List *definitions);
extern int count_trigger_monitors(Oid relid);
extern Datum definition_settings(const Definition *definition);
extern void definition_store(const Definition *definition);
extern void definition_store_filter_trees(const Definition *definition);
extern void definition_delete_watch(const Watch *watch);
extern void definition_delete(const Definition *definition);

extern bool has_capture_trigger(Oid relid);
extern Definition *definitions_find_guard(const List *definitions);
extern List *definitions_of_tables(const List *definitions, const List *relids);

/* These open the catalog themselves. */
extern List *definitions_at_present(Oid relid);
extern List *definitions_with_watches(void);
extern bool definition_is_current(const Definition *definition);
extern void definition_approve(Definition *definition, Relation rel);
extern List *definitions_delete_bound(Oid relid);

#endif
