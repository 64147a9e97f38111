/*
 * arrivals.c
 *	  The order in which rows came, for a caller whose rows leave in that order.
 *
 * The graph has each row's codes already, so such a caller need neither keep its rows nor code them
 * again when they leave.
 */
#include "arrivals.h"

#include <string.h>

void
arrivals_append(Runtime *runtime, Arrivals *arrivals, Arrival arrival)
{
	ENGINE_ASSERT(arrivals->first == arrivals->end ||
				  arrivals->items[arrivals->end - 1].stamp <= arrival.stamp);
	if (arrivals->end == arrivals->capacity && arrivals->first > arrivals->capacity / 4)
	{
		arrivals->end -= arrivals->first;
		memmove(arrivals->items, arrivals->items + arrivals->first,
				arrivals->end * sizeof(Arrival));
		arrivals->first = 0;
	}
	arrivals->items = runtime_reserve(runtime, arrivals->items, &arrivals->capacity,
									  arrivals->end + 1, sizeof(Arrival));
	arrivals->items[arrivals->end++] = arrival;
}

/* Takes the oldest row off the queue if it came before "stamp", and returns its path or NO_PATH. */
PathId
arrivals_take_before(Arrivals *arrivals, int64_t stamp)
{
	if (arrivals->first == arrivals->end || arrivals->items[arrivals->first].stamp >= stamp)
		return NO_PATH;
	return arrivals->items[arrivals->first++].path;
}

/* The earliest stamp of the last "count" rows, or of all if they are fewer.  There must be one. */
int64_t
arrivals_recent_stamp(const Arrivals *arrivals, uint64_t count)
{
	ENGINE_ASSERT(count > 0 && arrivals->first < arrivals->end);
	return arrivals->items[arrivals->end - LESSER(count, arrivals->end - arrivals->first)].stamp;
}

/* Follows a compaction of the graph, which keeps every path that has a row in the queue. */
void
arrivals_renumber(Runtime *runtime, Arrivals *arrivals, const PathId *moved)
{
	for (size_t i = arrivals->first; i < arrivals->end; i++)
	{
		arrivals->items[i].path = moved[arrivals->items[i].path];
		spend(runtime, 1);
	}
}
