/*
 * arrival.h
 *	  Puts a table's rows into the order in which they probably came.
 */
#ifndef COD3_ARRIVAL_H
#define COD3_ARRIVAL_H

#include "suggest/history.h"

/* Of a row that has no readable integer or time in a field. */
#define NO_POSITION PG_INT64_MIN

extern void arrange_by_arrival(History *history);
extern bool field_has_times(const History *history, int field);
extern int64 *field_positions(const History *history, int field);

#endif
