/*
 * housekeeping.h
 *	  Vacuums the extension's tables, which turn over too fast to wait for autovacuum.
 */
#ifndef COD3_HOUSEKEEPING_H
#define COD3_HOUSEKEEPING_H

#include "datatype/timestamp.h"

extern void housekeeping_note_garbage(int64 bytes);
extern TimestampTz housekeeping_due_at(void);
extern void housekeeping_run(void);

#endif
