/*
 * switch.h
 *	  Installs and removes a table's trigger, and turns capture on.
 */
#ifndef COD3_SWITCH_H
#define COD3_SWITCH_H

#include "capture/layout.h"
#include "pool/shared.h"

extern void capture_install(Oid relid, Oid function, Oid extension);
extern void capture_uninstall(Oid relid, Oid function);

extern bool capture_is_on(SharedTable *shared, const Layout *layout);
extern bool capture_covers(const SharedTable *shared, const Bitmapset *attnums);
extern List *capture_turn_on(SharedTable *shared, const Layout *layout, Oid queue,
							 const Bitmapset *attnums);
extern void capture_turn_off(SharedTable *shared);
extern List *capture_remaining_writers(List *writers);
extern pid_t capture_first_writer(const List *writers);

#endif
