/*
 * kept_table.h
 *	  Keeps the schema and the identifiers of a table as its rows come and go.
 */
#ifndef COD3_KEPT_TABLE_H
#define COD3_KEPT_TABLE_H

#include "kept/table_counts.h"
#include "window/window.h"

typedef struct KeptTable KeptTable;

#define NEVER_JUDGED 0

extern KeptTable *kept_table_create(Budget *budget, Scope *scope);
extern RowSink kept_table_sink(KeptTable *table);
extern void kept_table_catch_up(KeptTable *table, const TableReader *reader);

/* These speak of the table as it was when it last caught up. */
extern uint64 kept_table_version(const KeptTable *table);
extern uint64 kept_table_signature(const KeptTable *table);
extern List *kept_table_schema(const KeptTable *table);
extern List *kept_table_identifiers(const KeptTable *table);
extern Collection *kept_table_collection(const KeptTable *table);

#endif
