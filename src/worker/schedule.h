/*
 * schedule.h
 *	  Decides when a table is due its next round.
 */
#ifndef COD3_SCHEDULE_H
#define COD3_SCHEDULE_H

#include "worker/monitored_table.h"

/* COMMIT PREPARED and DDL wake nobody. */
#define POLL_MS 500

extern void schedule_next_round(MonitoredTable *table, int ntables);
extern TimestampTz next_round_at(const MonitoredTable *table);

#endif
