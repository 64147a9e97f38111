/*
 * recent_rows.h
 *	  A small sample of a stream's rows, in which to look for the field that tells its kinds apart.
 */
#ifndef COD3_RECENT_ROWS_H
#define COD3_RECENT_ROWS_H

#include "rows/scope.h"
#include "support/budget.h"

typedef struct RecentRows RecentRows;

extern RecentRows *recent_rows_create(Budget *budget, const Scope *scope);
extern void recent_rows_offer(RecentRows *recent, Row *row);
extern void recent_rows_age(RecentRows *recent);
extern bool recent_rows_have_doubled(const RecentRows *recent);
extern char *recent_rows_discriminator(RecentRows *recent);

#endif
