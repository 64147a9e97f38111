/*
 * repair_log.h
 *	  The repairs that a monitor has suggested: the table cod3.repair.
 */
#ifndef COD3_REPAIR_LOG_H
#define COD3_REPAIR_LOG_H

#include "datatype/timestamp.h"

#include "rules/repair.h"
#include "store/definition.h"

typedef struct LogEntry
{
	Repair repair;
	TimestampTz seen_at;
	Bitmapset *attnums; /* of the columns that it may reveal */
} LogEntry;

extern LogEntry *log_entry_create(const Repair *repair, Bitmapset *attnums);
extern void log_entry_free(LogEntry *entry);
extern int64 log_entry_size(const LogEntry *entry);

/* This needs an open catalog. */
extern int64 repair_log_append(const Definition *definition, const List *entries);

/* It runs under an open catalog, and the entry and the memory context last only for the call. */
typedef void (*LogVisitor)(void *arg, const LogEntry *entry);

extern void repair_log_visit(const Definition *definition, LogVisitor visit, void *arg);

#endif
