/*
 * search_board.h
 *	  What the members of a shared search have in common: tasks, agree sets and results.
 */
#ifndef COD3_SEARCH_BOARD_H
#define COD3_SEARCH_BOARD_H

#include "search.h"
#include "team.h"

#define MAX_WAITING_TASKS 64

/* How often a member checks in while it does as much work as the team's patience. */
#define CHECK_INS_PER_PATIENCE 64

/* A search only moves down this list. */
typedef enum BoardState
{
	BOARD_SEARCHING,
	BOARD_OVERFLOWED, /* the answer is too large */
	BOARD_OUT_OF_ROOM /* a member is short of memory, so the leader  goes on alone */
} BoardState;

/* What the members add up. */
typedef struct BoardCounts
{
	double nvariants; /* of the results that are certain */
	double progress;
} BoardCounts;

/* Until the search is over, it is read and written under the team's lock. */
typedef struct SearchBoard
{
	BoardState state;
	int nbusy; /* members that have a task */
	int nidle; /* members that wait for one */
	int nwaiting;
	Subtree waiting[MAX_WAITING_TASKS];
	BoardCounts counts;
	size_t published_bytes;
	SharedRef agree_sets; /* a list of parcels of LearntSets */
	SharedRef results;	  /* of an approximate search: a list of parcels */
} SearchBoard;

typedef struct Member
{
	const Team *team;
	Runtime *runtime;
	SearchBoard *board;
	SharedRef known_sets; /* the newest parcel of agree sets that it has read or written */
} Member;

/* The board, as a member last saw it. */
typedef struct BoardNews
{
	BoardState state;
	BoardCounts counts;
	bool wants_task;
} BoardNews;

extern void board_init(SearchBoard *board);
extern void board_stop(const Member *member, BoardState reason);
extern BoardState board_state(const Member *member);
extern void board_publish(const Member *member, const SetList *sets, SharedRef *list);
extern void board_read(const Member *member, SharedRef list, SetList *sets);
extern BoardNews board_exchange(Member *member, SetList *agree_sets, BoardCounts added);

extern bool board_post_task(const Member *member, const Subtree *task, bool only_if_wanted);
extern bool board_await_task(const Member *member, Subtree *task);
extern void board_finish_task(const Member *member);

#endif
