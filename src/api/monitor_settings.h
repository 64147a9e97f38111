/*
 * monitor_settings.h
 *	  The arguments that cod3_attach and cod3_alter share.
 */
#ifndef COD3_MONITOR_SETTINGS_H
#define COD3_MONITOR_SETTINGS_H

#include "fmgr.h"

#include "store/definition.h"

extern void monitor_settings_reset(FunctionCallInfo fcinfo, const List *names,
								   Definition *definition);
extern void monitor_settings_read(FunctionCallInfo fcinfo, Relation rel, Definition *definition);
extern LOCKMODE monitor_settings_lock(FunctionCallInfo fcinfo, bool altering);

#endif
