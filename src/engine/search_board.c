/*
 * search_board.c
 *	  Hands out the tasks of a shared search, and carries sets between its members.
 *
 * Only a busy member posts tasks, so the search is over when none is busy and no task waits.
 */
#include "search_board.h"

#include <string.h>

/* Sets that one member has published.  Parcels form lists, newest first, and never change. */
typedef struct Parcel
{
	SharedRef older;
	size_t count;
	FieldWord sets[];
} Parcel;

static SearchBoard *
lock_board(const Member *member)
{
	member->team->lock(member->team->arg);
	return member->board;
}

static void
unlock_board(const Member *member, bool has_news)
{
	member->team->unlock(member->team->arg);
	if (has_news)
		member->team->wake(member->team->arg);
}

/* Comes before any helper, while the leader is busy with the whole search. */
void
board_init(SearchBoard *board)
{
	memset(board, 0, sizeof(SearchBoard));
	board->nbusy = 1;
}

/* For a busy member.  The others hear of it at their next exchange. */
void
board_stop(const Member *member, BoardState reason)
{
	SearchBoard *board = lock_board(member);

	board->state = GREATER(board->state, reason);
	unlock_board(member, false);
}

BoardState
board_state(const Member *member)
{
	BoardState state = lock_board(member)->state;

	unlock_board(member, false);
	return state;
}

static Parcel *
parcel_at(const Member *member, SharedRef ref)
{
	return ref != 0 ? member->team->address(member->team->arg, ref) : NULL;
}

static size_t
size_of_sets(const SetList *sets, size_t count)
{
	return count * sets->words * sizeof(FieldWord);
}

/* Returns 0 if there are no sets, or if the search had to be stopped for lack of memory. */
static SharedRef
pack(const Member *member, const SetList *sets)
{
	size_t size = size_of_sets(sets, sets->count);
	SharedRef ref = size > 0 ? member->team->allocate(member->team->arg, sizeof(Parcel) + size) : 0;
	Parcel *parcel = parcel_at(member, ref);

	if (parcel != NULL)
	{
		parcel->count = sets->count;
		memcpy(parcel->sets, sets->sets, size);
		spend(member->runtime, size / 8);
	}
	else if (size > 0)
		board_stop(member, BOARD_OUT_OF_ROOM);
	return ref;
}

/* Appends the sets of the parcels from "newest" back to "known", which is left out. */
static void
unpack(const Member *member, SharedRef newest, SharedRef known, SetList *sets)
{
	for (SharedRef ref = newest; ref != known; ref = parcel_at(member, ref)->older)
	{
		const Parcel *parcel = parcel_at(member, ref);
		size_t size = size_of_sets(sets, parcel->count);

		set_list_reserve(member->runtime, sets, sets->count + parcel->count);
		memcpy(set_list_at(sets, sets->count), parcel->sets, size);
		sets->count += parcel->count;
		spend(member->runtime, size / 8);
	}
}

/* Adds to one of the board's lists of results. */
void
board_publish(const Member *member, const SetList *sets, SharedRef *list)
{
	SharedRef ref = pack(member, sets);
	Parcel *parcel = parcel_at(member, ref);

	if (parcel == NULL)
		return;
	lock_board(member)->published_bytes += size_of_sets(sets, sets->count);
	parcel->older = *list;
	*list = ref;
	unlock_board(member, false);
}

/* Appends all of such a list to "sets". */
void
board_read(const Member *member, SharedRef list, SetList *sets)
{
	unpack(member, list, 0, sets);
}

static bool
wants_task(const SearchBoard *board)
{
	return board->state == BOARD_SEARCHING &&
		   board->nwaiting < LESSER(board->nidle, MAX_WAITING_TASKS);
}

/* Publishes the agree sets, and replaces them by those of others that the member has not had. */
BoardNews
board_exchange(Member *member, SetList *agree_sets, BoardCounts added)
{
	SharedRef ref = pack(member, agree_sets);
	Parcel *parcel = parcel_at(member, ref);
	SearchBoard *board = lock_board(member);
	SharedRef others = board->agree_sets;
	BoardNews news;

	board->counts.nvariants += added.nvariants;
	board->counts.progress += added.progress;
	news = (BoardNews){board->state, board->counts, wants_task(board)};
	if (parcel != NULL)
	{
		parcel->older = others;
		board->agree_sets = ref;
	}
	unlock_board(member, false);

	agree_sets->count = 0;
	unpack(member, others, member->known_sets, agree_sets);
	member->known_sets = parcel != NULL ? ref : others;
	return news;
}

/*
 * Passes on a part of the member's task, and returns whether it did.  Without "only_if_wanted", no
 * other task may be waiting.
 */
bool
board_post_task(const Member *member, const Subtree *task, bool only_if_wanted)
{
	SearchBoard *board = lock_board(member);
	bool wanted = !only_if_wanted || wants_task(board);

	if (wanted)
		board->waiting[board->nwaiting++] = *task;
	unlock_board(member, wanted);
	return wanted;
}

static bool
has_task(const SearchBoard *board)
{
	return board->state == BOARD_SEARCHING && board->nwaiting > 0;
}

/* Returns false once the search is over. */
bool
board_await_task(const Member *member, Subtree *task)
{
	SearchBoard *board = lock_board(member);
	bool found;

	board->nidle++;
	while (!has_task(board) && board->nbusy > 0)
		member->team->wait(member->team->arg);
	board->nidle--;

	found = has_task(board);
	if (found)
	{
		*task = board->waiting[--board->nwaiting];
		board->nbusy++;
	}
	unlock_board(member, false);
	return found;
}

void
board_finish_task(const Member *member)
{
	SearchBoard *board = lock_board(member);

	unlock_board(member, --board->nbusy == 0);
}
