/*
 * table_reading.h
 *	  Brings a table's monitors to a round's snapshot.
 */
#ifndef COD3_TABLE_READING_H
#define COD3_TABLE_READING_H

#include "worker/monitored_table.h"

/* In order. */
extern void table_begin_round(MonitoredTable *table);
extern void table_begin_joint_round(MonitoredTable *table);
extern RoundOutcome table_read(MonitoredTable *table, const Layout *layout, Oid queue,
							   TimestampTz now, bool may_build);
extern void table_catch_up(MonitoredTable *table, const Layout *layout, JointWork work);

extern RoundOutcome table_drop_monitors(MonitoredTable *table);

#endif
