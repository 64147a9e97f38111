/*
 * range.h
 *	  Asks the table where a window begins, and words ranges of keys as conditions for a scan.
 */
#ifndef COD3_RANGE_H
#define COD3_RANGE_H

#include "support/budget.h"
#include "window/spec.h"

/* A key, in microseconds for a window with a size; or one of the two ends of all keys. */
typedef struct Bound
{
	enum
	{
		BELOW_ALL,
		AT_KEY,
		ABOVE_ALL
	} kind;
	Datum key;
} Bound;

static inline Bound
time_bound(int64 time)
{
	return (Bound){AT_KEY, Int64GetDatum(time)};
}

extern Bound range_find_floor(const Scope *scope, Budget *budget, Bound ceiling, int64 rows_held,
							  TimestampTz now);
extern Expr *range_condition(const WindowSpec *spec, Bound floor, Bound ceiling);

#endif
