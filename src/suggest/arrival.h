/*
 * arrival.h
 *	  Puts a table's rows into the order in which they probably came.
 */
#ifndef COD3_ARRIVAL_H
#define COD3_ARRIVAL_H

#include "suggest/history.h"

/* Of a row that has no readable integer or time in a field. */
#define NO_POSITION PG_INT64_MIN

/* A position in words that sort as it does. */
typedef struct PlacedRow
{
	uint32 low;
	uint32 high;
	RowId row;
} PlacedRow;

extern void arrange_by_arrival(History *history);
extern bool field_has_times(const History *history, int field);
extern PagedArray *field_positions(const History *history, int field);
extern PagedArray *sort_by_position(PagedArray *placed);

static inline PlacedRow
placed_row(int64 position, RowId row)
{
	uint64 word = (uint64) position - (uint64) PG_INT64_MIN;

	return (PlacedRow){(uint32) word, (uint32) (word >> 32), row};
}

static inline int64
position_at(PagedArray *placed, Size index)
{
	const PlacedRow *own = paged_get(placed, index);

	return (int64) (((uint64) own->high << 32 | own->low) + (uint64) PG_INT64_MIN);
}

#endif
