/*
 * arrivals.h
 *	  The order in which rows came, for a caller whose rows leave in that order.
 */
#ifndef COD3_ARRIVALS_H
#define COD3_ARRIVALS_H

#include "kernels.h"

typedef struct Arrival
{
	int64_t stamp; /* the caller's own measure of time */
	PathId path;
} Arrival;

/* A queue, from "first" up to "end".  All zero is an empty one. */
typedef struct Arrivals
{
	Arrival *items;
	size_t first;
	size_t end;
	size_t capacity;
} Arrivals;

extern void arrivals_append(Runtime *runtime, Arrivals *arrivals, Arrival arrival);
extern PathId arrivals_take_before(Arrivals *arrivals, int64_t stamp);
extern int64_t arrivals_recent_stamp(const Arrivals *arrivals, uint64_t count);
extern void arrivals_renumber(Runtime *runtime, Arrivals *arrivals, const PathId *moved);

#endif
