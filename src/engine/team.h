/*
 * team.h
 *	  What a search borrows from its host to be shared out: helpers, a lock, and common memory.
 */
#ifndef COD3_TEAM_H
#define COD3_TEAM_H

#include "runtime.h"

/* Names a block of common memory, whose address may differ between members.  0 names none. */
typedef size_t SharedRef;

/* A helper's whole part, of which each kind of search has one.  Returns whether it got a task. */
struct Team;
typedef bool (*TeamHelp)(const EngineHost *host, const struct Team *team, void *board);

/* Each member has its own.  As with EngineHost, any callback may leave by longjmp. */
typedef struct Team
{
	/* How much work a search does alone before it asks for helpers. */
	Work patience;

	/*
	 * These three are the leader's.  The first returns a board, which is "size" bytes of common
	 * memory, or NULL if there is to be no helper.  Each would need about "member_size" bytes of
	 * its own.  The second has any number of helpers call a TeamHelp on the board, now or later,
	 * and returns how many.  The third waits for them to return, and frees all common memory.
	 */
	void *(*recruit)(void *arg, size_t size, size_t member_size);
	int (*launch)(void *arg);
	void (*dismiss)(void *arg);

	/* A member waits with the lock held, and gives it up until another wakes all who wait. */
	void (*lock)(void *arg);
	void (*unlock)(void *arg);
	void (*wait)(void *arg);
	void (*wake)(void *arg);

	/* Could the member take so many more bytes of its own, and still have plenty to spare? */
	bool (*has_room)(void *arg, size_t more);

	/* Further common memory, of which the first returns 0 if there is too little. */
	SharedRef (*allocate)(void *arg, size_t size);
	void *(*address)(void *arg, SharedRef block);

	/* Hears now and then, once the patience has run out, what part of the search is done. */
	void (*show_progress)(void *arg, double progress);

	void *arg;
} Team;

#endif
