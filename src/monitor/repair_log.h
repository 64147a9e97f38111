/*
 * repair_log.h
 *	  The repairs that a monitor has suggested: the table cod3.repair.
 */
#ifndef COD3_REPAIR_LOG_H
#define COD3_REPAIR_LOG_H

#include "datatype/timestamp.h"

#include "cleaning/locator.h"

typedef struct LogEntry
{
	Repair repair;
	TimestampTz seen_at;
	Bitmapset *attnums; /* of the columns that it may reveal */
} LogEntry;

extern LogEntry *log_entry_create(const Repair *repair, Bitmapset *attnums);
extern void log_entry_free(LogEntry *entry);
extern int64 log_entry_size(const LogEntry *entry);

/* These need an open catalog. */
extern int64 repair_log_append(const Definition *definition, const List *entries);
extern List *repair_log_read(const Definition *definition);

#endif
