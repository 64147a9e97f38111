/*
 * monitors.h
 *	  The monitors that a watch needs on other tables.
 */
#ifndef COD3_MONITORS_H
#define COD3_MONITORS_H

#include "references/foreign_key.h"
#include "store/definition.h"
#include "store/watch.h"

extern void attach_key_monitor(const Watch *watch, const ForeignKey *key, bool logical);
extern void refuse_key_monitor(const Definition *definition);

#endif
