/*
 * top_rows.h
 *	  Keeps the rows that rank highest, in bounded memory, while rows come and go.
 */
#ifndef COD3_TOP_ROWS_H
#define COD3_TOP_ROWS_H

#include "fields/image.h"
#include "support/budget.h"

typedef struct TopRows TopRows;

typedef struct RankedRow
{
	int64 rank;
	Image image; /* MAXALIGNed; it lasts until the next change */
} RankedRow;

extern TopRows *top_rows_create(Budget *budget);
extern void top_rows_add(TopRows *top, int64 rank, Image image, int64 copies);

/* These need every row that was taken away to have been added. */
extern bool top_rows_start_over(TopRows *top);
extern int top_rows_best(const TopRows *top, RankedRow *best, int most);

#endif
