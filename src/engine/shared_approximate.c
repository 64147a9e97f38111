/*
 * shared_approximate.c
 *	  Runs an approximate search, with helpers if that takes long.
 *
 * The right sides need nothing from each other.  Those that nobody has begun wait on the board as
 * one task, and a member takes the first of them and puts the others back.  The leader passes on
 * its own results at once, and the helpers' when the team has ended.  If a member runs short of
 * memory, the team ends early, and the leader searches whatever it has not itself begun.
 */
#include "shared_approximate.h"

#include <string.h>

#include "search_board.h"

/* A member's clusters and its refuters seldom take more than this. */
#define MEMBER_BYTES_PER_ROW 64
#define MEMBER_BYTES (1 << 20)

/* The team's common block.  What follows the board is written before there is any task. */
typedef struct SharedApproximation
{
	SearchBoard board;
	int nfields;
	RowId nrows;
	size_t ncodes;
	bool distinct_nulls;
	int max_lhs;
	size_t max_removals;
	Code codes[]; /* by field, then by row */
} SharedApproximation;

typedef struct ApproximateMember
{
	Member member; /* has a board only while the team lasts */
	int words;
	int rhs;
	Work next_check_in;
	SetList results; /* each is a left side, and then a word with its removals */

	/* The leader's. */
	const ApproximateSearch *request;
	FieldSet unbegun; /* by the leader, and not delivered by the team */
	bool has_asked;
	double progress;
} ApproximateMember;

/* Waits for a right side, and returns -1 if there will be none. */
static int
await_side(ApproximateMember *own)
{
	Subtree task;
	int rhs;

	if (!board_await_task(&own->member, &task))
		return -1;
	rhs = set_next(own->words, task.rhs, 0);
	set_remove(task.rhs, rhs);
	if (!set_is_empty(own->words, task.rhs))
		board_post_task(&own->member, &task, false);
	return rhs;
}

static bool
is_due(ApproximateMember *own)
{
	Work now = own->member.runtime->work;

	if (now < own->next_check_in)
		return false;
	own->next_check_in = now + own->member.team->patience / CHECK_INS_PER_PATIENCE;
	return true;
}

/* Does the team go on? */
static bool
has_room_together(ApproximateMember *own)
{
	if (!own->member.team->has_room(own->member.team->arg, 0))
		board_stop(&own->member, BOARD_OUT_OF_ROOM);
	return board_state(&own->member) == BOARD_SEARCHING;
}

static bool
helper_check_in(void *arg)
{
	return !is_due(arg) || has_room_together(arg);
}

static bool
helper_found(void *arg, const FieldWord *lhs, int rhs, size_t removals)
{
	ApproximateMember *own = arg;
	FieldWord *entry;

	set_list_reserve(own->member.runtime, &own->results, own->results.count + 1);
	entry = set_list_at(&own->results, own->results.count++);
	set_copy(own->words, entry, lhs);
	entry[own->words] = removals;
	return true;
}

static void
finish_side(ApproximateMember *own)
{
	if (own->rhs < 0)
		return;
	board_publish(&own->member, &own->results, &own->member.board->results[own->rhs]);
	own->results.count = 0;
	own->rhs = -1;
	board_finish_task(&own->member);
}

static int
helper_next_side(void *arg)
{
	ApproximateMember *own = arg;

	finish_side(own);
	return own->rhs = await_side(own);
}

/* A TeamHelp. */
bool
approximate_help(const EngineHost *host, const Team *team, void *board)
{
	SharedApproximation *shared = board;
	Runtime runtime = {.host = *host};
	ApproximateMember own = {.member = {.team = team, .runtime = &runtime, .board = &shared->board},
							 .rhs = -1};
	Columns columns;
	ApproximateSearch search = {.columns = &columns,
								.next_side = helper_next_side,
								.check_in = helper_check_in,
								.found = helper_found,
								.arg = &own};
	Subtree task;

	/* The block is filled once there is a task, and nobody need wait while this one gets ready. */
	if (!board_await_task(&own.member, &task))
		return false;
	board_post_task(&own.member, &task, false);
	board_finish_task(&own.member);

	own.words = SET_WORDS(shared->nfields);
	own.results = set_list_empty(own.words + 1);
	columns =
		(Columns){.nfields = shared->nfields, .nrows = shared->nrows, .ncodes = shared->ncodes};
	columns.codes = runtime_resize(&runtime, NULL, columns.nfields, sizeof(Code *));
	for (int field = 0; field < columns.nfields; field++)
		columns.codes[field] = shared->codes + (size_t) field * columns.nrows;
	search.distinct_nulls = shared->distinct_nulls;
	search.max_lhs = shared->max_lhs;
	search.max_removals = shared->max_removals;
	search_approximately(&runtime, &search);
	finish_side(&own);
	return true;
}

static void
call_for_help(ApproximateMember *own)
{
	const ApproximateSearch *request = own->request;
	const Columns *columns = request->columns;
	const Team *team = own->member.team;
	size_t column_size = (size_t) columns->nrows * sizeof(Code);
	Subtree task = {0};
	SharedApproximation *shared;

	/* Where the leader has no room for its clusters, no helper has. */
	if ((request->splitter != NULL && request->splitter->store != NULL) ||
		set_is_empty(own->words, own->unbegun))
		return;
	shared = team->recruit(team->arg, sizeof(SharedApproximation) + columns->nfields * column_size,
						   MEMBER_BYTES + (size_t) columns->nrows * MEMBER_BYTES_PER_ROW +
							   2 * columns->ncodes * sizeof(Code));
	if (shared == NULL)
		return;
	own->member.board = &shared->board;
	board_init(&shared->board);
	team->launch(team->arg);

	shared->nfields = columns->nfields;
	shared->nrows = columns->nrows;
	shared->ncodes = columns->ncodes;
	shared->distinct_nulls = request->distinct_nulls;
	shared->max_lhs = request->max_lhs;
	shared->max_removals = request->max_removals;
	for (int field = 0; field < columns->nfields; field++)
	{
		memcpy(shared->codes + (size_t) field * columns->nrows, columns->codes[field], column_size);
		spend(own->member.runtime, columns->nrows);
	}
	set_copy(own->words, task.rhs, own->unbegun);
	board_post_task(&own->member, &task, false);
}

static bool
leader_found(void *arg, const FieldWord *lhs, int rhs, size_t removals)
{
	const ApproximateSearch *request = ((ApproximateMember *) arg)->request;

	return request->found(request->arg, lhs, rhs, removals);
}

/* Ends a team whose search is over.  Returns false if the caller wants no more results. */
static bool
deliver_results(ApproximateMember *own)
{
	const SearchBoard *board = own->member.board;
	const Team *team = own->member.team;
	size_t ends[MAX_FIELDS + 1] = {0};
	bool complete =
		board->state == BOARD_SEARCHING && team->has_room(team->arg, 2 * board->published_bytes);
	bool wanted = true;
	int rhs = 0;

	for (int side = 0; complete && side <= own->request->columns->nfields; side++)
	{
		board_read(&own->member, board->results[side], &own->results);
		ends[side] = own->results.count;
		set_remove(own->unbegun, side);
	}
	team->dismiss(team->arg);
	own->member.board = NULL;

	for (size_t i = 0; i < own->results.count && wanted; i++)
	{
		const FieldWord *entry = set_list_at(&own->results, i);

		while (i >= ends[rhs])
			rhs++;
		wanted = leader_found(own, entry, rhs, (size_t) entry[own->words]);
		spend(own->member.runtime, 20);
	}
	set_list_free(own->member.runtime, &own->results);
	return wanted;
}

/* The leader is busy, and so no result of the helpers is delivered. */
static void
break_up(ApproximateMember *own)
{
	board_stop(&own->member, BOARD_OUT_OF_ROOM);
	board_finish_task(&own->member);
	await_side(own);
	deliver_results(own);
}

static bool
leader_check_in(void *arg)
{
	ApproximateMember *own = arg;

	if (!is_due(own))
		return true;
	if (!own->has_asked)
		call_for_help(own);
	else if (own->member.board != NULL && !has_room_together(own))
		break_up(own);
	own->has_asked = true;
	own->member.team->show_progress(own->member.team->arg, own->progress);
	return true;
}

static int
leader_next_side(void *arg)
{
	ApproximateMember *own = arg;
	int rhs = -1;

	if (own->member.board != NULL)
	{
		board_finish_task(&own->member);
		rhs = await_side(own);
		if (rhs < 0 && !deliver_results(own))
			return -1;
	}
	if (rhs < 0)
		rhs = set_next(own->words, own->unbegun, 0);
	if (rhs >= 0)
		set_remove(own->unbegun, rhs);
	return rhs;
}

void
search_approximately_with(Runtime *runtime, const ApproximateSearch *request, const Team *team)
{
	int words = SET_WORDS(request->columns->nfields);
	ApproximateSearch search = *request;
	ApproximateMember own = {.member = {.team = team, .runtime = runtime},
							 .words = words,
							 .next_check_in = runtime->work + team->patience,
							 .results = set_list_empty(words + 1),
							 .request = request};

	ENGINE_ASSERT(request->known == NULL && request->next_side == NULL &&
				  request->check_in == NULL);
	set_copy(words, own.unbegun, request->right_sides);
	search.progress = &own.progress;
	search.next_side = leader_next_side;
	search.check_in = leader_check_in;
	search.found = leader_found;
	search.arg = &own;
	search_approximately(runtime, &search);
	if (own.member.board != NULL)
		break_up(&own);
}
