/*
 * logical_capture.h
 *	  One table's share of what a worker decodes, cut at snapshots as the queue is.
 */
#ifndef COD3_LOGICAL_CAPTURE_H
#define COD3_LOGICAL_CAPTURE_H

#include "capture/change_spool.h"
#include "capture/queue.h"
#include "pool/shared.h"

typedef struct LogicalCapture LogicalCapture;

/* For the table's rounds. */
extern LogicalCapture *logical_capture_create(SharedTable *table);
extern void logical_capture_destroy(LogicalCapture *capture);
extern void logical_capture_restart(LogicalCapture *capture);
extern void logical_capture_set_needs(LogicalCapture *capture, bool changes, bool old_rows);
extern bool logical_capture_advance(LogicalCapture *capture);
extern bool logical_capture_has_changes(const LogicalCapture *capture);
extern void logical_capture_read(LogicalCapture *capture, ChangeVisitor visit, void *arg);
extern void logical_capture_count_skipped(const LogicalCapture *capture, int64 *added,
										  int64 *removed);
extern void logical_capture_consume(LogicalCapture *capture);

/* For the worker, between rounds. */
extern TimestampTz logical_captures_due_at(void);
extern void logical_captures_keep_up(void);
extern void logical_captures_fall_behind(void);

/* For the output plugin. */
extern List *logical_captures_of(const List *relids);
extern SharedTable *logical_capture_table(const LogicalCapture *capture);
extern void logical_capture_accept(LogicalCapture *capture, const RowChange *change);
extern void logical_capture_note_commit(LogicalCapture *capture, TimestampTz time);
extern void logical_capture_lose(LogicalCapture *capture);

#endif
