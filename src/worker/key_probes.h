/*
 * key_probes.h
 *	  The part of a joint round in which watched foreign keys probe their two tables.
 */
#ifndef COD3_KEY_PROBES_H
#define COD3_KEY_PROBES_H

#include "worker/monitored_table.h"

/* A joint round that has read its tables, and still has its transaction. */
typedef struct LevelTables
{
	MonitoredTable *const *tables;
	int ntables;
	Snapshot snapshot;
	Oid capture_function;
} LevelTables;

extern bool table_has_keys_to_probe(const MonitoredTable *table);
extern void table_probe_keys(MonitoredTable *table, const LevelTables *level);

#endif
