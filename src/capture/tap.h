/*
 * tap.h
 *	  One table's share of what a worker decodes, cut at snapshots as the queue is.
 */
#ifndef COD3_TAP_H
#define COD3_TAP_H

#include "capture/backlog.h"
#include "capture/queue.h"
#include "pool/shared.h"

typedef struct Tap Tap;

/* For the table's rounds. */
extern Tap *tap_create(SharedTable *table);
extern void tap_destroy(Tap *tap);
extern void tap_restart(Tap *tap);
extern void tap_set_needs(Tap *tap, bool changes, bool old_rows);
extern bool tap_advance(Tap *tap);
extern bool tap_has_changes(const Tap *tap);
extern void tap_read(Tap *tap, ChangeVisitor visit, void *arg);
extern void tap_consume(Tap *tap);

/* For the worker, between rounds. */
extern TimestampTz taps_due_at(void);
extern void taps_keep_up(void);
extern void taps_fall_behind(void);

/* For the output plugin. */
extern List *taps_of(const List *relids);
extern SharedTable *tap_table(const Tap *tap);
extern void tap_accept(Tap *tap, const RowChange *change);
extern void tap_note_commit(Tap *tap, TimestampTz time);
extern void tap_lose(Tap *tap);

#endif
