/*
 * capture_state.h
 *	  Turns a table's capture on and off, and finds the writers that may have missed that.
 */
#ifndef COD3_CAPTURE_STATE_H
#define COD3_CAPTURE_STATE_H

#include "capture/layout.h"
#include "pool/shared.h"

/* A larger row or value is not worth keeping, and one of a gigabyte could not be. */
#define MAX_CAPTURED_BYTES ((Size) 256 << 20)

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
