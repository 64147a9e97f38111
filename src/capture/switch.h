/*
 * switch.h
 *	  Installs and removes a table's trigger, and turns capture on.
 */
#ifndef COD3_SWITCH_H
#define COD3_SWITCH_H

#include "capture/layout.h"
#include "pool/shared.h"

/* A larger row or value is not worth keeping, and one of a gigabyte could not be. */
#define MAX_CAPTURED_BYTES ((Size) 256 << 20)

extern void capture_install(Oid relid, Oid function, Oid extension);
extern void capture_uninstall(Oid relid, Oid function);

extern bool capture_is_on(SharedTable *shared, const Layout *layout);
extern bool capture_covers(const SharedTable *shared, const Bitmapset *attnums);
extern void capture_set_columns(SharedTable *shared, const Bitmapset *attnums);
extern bool capture_needs_column(SharedTable *shared, Relation leaf,
								 const FormData_pg_attribute *column);
extern void capture_turn_on(SharedTable *shared, const Layout *layout, Oid queue);
extern List *capture_find_writers(const Layout *layout);
extern void capture_turn_off(SharedTable *shared);
extern List *capture_remaining_writers(List *writers);
extern pid_t capture_first_writer(const List *writers);

#endif
