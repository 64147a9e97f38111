/*
 * queue_table.h
 *	  Adds, finds and removes the rows of the table cod3.queue, whatever they hold.
 */
#ifndef COD3_QUEUE_TABLE_H
#define COD3_QUEUE_TABLE_H

#include "access/htup_details.h"
#include "lib/stringinfo.h"
#include "utils/rel.h"

/* The most bytes that a row can hold.  It then fills a page, and is still not TOASTed. */
#define QUEUE_ROW_SIZE (BLCKSZ - 128)

/* The queue, open for the rows of one monitored table. */
typedef struct QueueTable
{
	Relation rel;
	List *indexes; /* only for a writer */
	Oid source;
} QueueTable;

typedef void (*QueueRowVisitor)(void *arg, ItemPointer row, Datum bytes);

/* For writers. */
extern bool queue_table_try_open(QueueTable *table, Oid queue, Oid source);
extern bool queue_table_has_room(const QueueTable *table, Size size);
extern ItemPointerData queue_table_insert(const QueueTable *table, TransactionId xid, bytea *bytes);

/* For the source's worker, which reads with the active snapshot. */
extern QueueTable queue_table_open(Oid queue, Oid source);
extern void queue_table_scan(const QueueTable *table, QueueRowVisitor visit, void *arg);
extern void queue_table_fetch(const QueueTable *table, ItemPointer row, StringInfo bytes);
extern void queue_table_remove(const QueueTable *table, ItemPointer row);

extern void queue_table_close(const QueueTable *table);

#endif
