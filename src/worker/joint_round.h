/*
 * joint_round.h
 *	  Decides when the tables that refer to each other are read together, and what follows.
 */
#ifndef COD3_JOINT_ROUND_H
#define COD3_JOINT_ROUND_H

#include "worker/monitored_table.h"

extern JointWork joint_work_due(const MonitoredTable *table);
extern bool joint_work_concerns(JointWork work, const MonitoredTable *table);
extern TimestampTz joint_round_wanted_at(const MonitoredTable *table);
extern void joint_round_publish(MonitoredTable *const *tables, int ntables, JointWork work,
								TimestampTz began_at);
extern void joint_round_end_unless_needed(const List *tables);

#endif
