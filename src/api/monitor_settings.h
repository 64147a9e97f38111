/*
 * monitor_settings.h
 *	  The arguments that cod3_attach and cod3_alter share.
 */
#ifndef COD3_MONITOR_SETTINGS_H
#define COD3_MONITOR_SETTINGS_H

#include "fmgr.h"

#include "store/definition.h"

/* "first" is the position of the first such argument. */
extern void monitor_settings_reset(FunctionCallInfo fcinfo, int first, const List *names,
								   Definition *definition);
extern void monitor_settings_read(FunctionCallInfo fcinfo, int first, Relation rel,
								  Definition *definition);
extern LOCKMODE monitor_settings_lock(FunctionCallInfo fcinfo, int first, bool altering);

#endif
