/*
 * monitors.h
 *	  Attaching monitors on behalf of a watch, or of cod3_guard.
 */
#ifndef COD3_MONITORS_H
#define COD3_MONITORS_H

#include "references/foreign_key.h"
#include "store/definition.h"
#include "store/watch.h"

extern void require_monitorable(Relation rel, bool logical);
extern void install_monitor(Definition *definition, Relation rel);
extern bool may_add_trigger(Oid relid);
extern void add_capture_trigger(Oid relid);
extern void fit_trigger(Oid relid);

extern void require_followable_parent(Oid relid, bool logical);
extern void install_key_monitor(const Watch *watch, const Definition *child);
extern void refuse_key_monitor(const Definition *definition);

#endif
