/*
 * removal_counter.h
 *	  Counts the rows to remove for one left side to determine each of several right sides.
 */
#ifndef COD3_REMOVAL_COUNTER_H
#define COD3_REMOVAL_COUNTER_H

#include "conflict_map.h"

/* Some of a counter's right sides, with a bit for each one's place among them. */
typedef uint64_t Sides;

#define MAX_SIDES 64

#define SIDE(place) ((Sides) 1 << (place))
#define FIRST_SIDES(count) (UINT64_MAX >> (MAX_SIDES - (count)))

/* The set is read once, so the body may change it. */
#define foreach_side(place, sides) \
	for (Sides rest_of_sides = (sides); rest_of_sides != 0; rest_of_sides &= rest_of_sides - 1) \
		for (int place = __builtin_ctzll(rest_of_sides); (place) >= 0; (place) = -1)

/* The clusters of the first so many fields of the left side. */
typedef struct CountedLevel
{
	int field;	 /* the last of them */
	Sides sides; /* all that may be counted here and below */
	Clusters clusters;
	size_t rows_read; /* from the clusters above */
	bool complete;
} CountedLevel;

typedef struct RemovalCounter
{
	int rhs[MAX_SIDES];			/* one past the last field means keys */
	size_t removals[MAX_SIDES]; /* as last counted: exact within the limit, else a lower bound */

	/* If not NULL, says whether there are so many bytes to spare. */
	bool (*has_room)(void *arg, size_t bytes);
	void *arg;

	/* The rest is private. */
	size_t limit;
	const Columns *columns;
	Splitter splitter; /* on those columns, or on the copy */
	ConflictMap map;
	CountedLevel *levels;

	Columns copy;	  /* in the order of the first level's rows */
	Work first_began; /* when that level was entered */

	const Clusters *trial; /* some clusters of a left side that is being widened */
	Clusters scratch[2];
} RemovalCounter;

extern void removal_counter_init(RemovalCounter *counter, const Splitter *splitter, size_t limit);
extern void removal_counter_free(RemovalCounter *counter);
extern uint64_t removal_counter_pairs(RemovalCounter *counter, int field);
extern void removal_counter_enter(RemovalCounter *counter, int depth, int field, Sides sides);
extern Sides removal_counter_count(RemovalCounter *counter, int depth, Sides sides);
extern void removal_counter_begin_widening(RemovalCounter *counter, int depth);
extern Sides removal_counter_widen(RemovalCounter *counter, int field, Sides sides);

#endif
