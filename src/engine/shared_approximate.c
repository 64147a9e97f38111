/*
 * shared_approximate.c
 *	  Runs an approximate search, with helpers if that takes long.
 *
 * The leader begins with all right sides.  If it gets helpers, it starts over.  Right sides that
 * are searched together share their clusters, so each member then takes one even share of them.
 * Those that nobody has begun wait on the board as one task.  The leader passes on its own results
 * at once, and the helpers' when the team has ended.  If a member runs short of memory, the team
 * ends early, and the leader searches whatever it has not itself begun.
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
	int share;	  /* how many right sides a member takes */
	Code codes[]; /* by field, then by row */
} SharedApproximation;

typedef struct ApproximateMember
{
	Member member; /* has a board only while the team lasts */
	int words;
	int share;
	bool has_task;
	Work next_check_in;
	SetList results; /* each is a left side, and then a word each for its right side and removals */

	/* The leader's. */
	const ApproximateSearch *request;
	FieldSet unbegun; /* by the leader, and not delivered by the team */
	bool has_asked;
	double progress;
} ApproximateMember;

/* Waits for some right sides, and returns false if there will be none. */
static bool
await_sides(ApproximateMember *own, FieldWord *sides)
{
	Subtree task;
	int count = 0;

	own->has_task = board_await_task(&own->member, &task);
	if (!own->has_task)
		return false;
	set_clear(own->words, sides);
	foreach_field(rhs, own->words, task.rhs)
		if (count++ < own->share)
			set_add(sides, rhs);
	set_subtract(own->words, task.rhs, task.rhs, sides);
	if (!set_is_empty(own->words, task.rhs))
		board_post_task(&own->member, &task, false);
	return true;
}

static void
finish_task(ApproximateMember *own)
{
	if (own->has_task)
		board_finish_task(&own->member);
	own->has_task = false;
}

static bool
has_room(void *arg, size_t bytes)
{
	const Team *team = ((ApproximateMember *) arg)->member.team;

	return team->has_room(team->arg, bytes);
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
	if (!has_room(own, 0))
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
	entry[own->words] = rhs;
	entry[own->words + 1] = removals;
	return true;
}

static bool
helper_next_sides(void *arg, FieldWord *sides)
{
	ApproximateMember *own = arg;

	if (own->has_task)
		board_publish(&own->member, &own->results, &own->member.board->results);
	own->results.count = 0;
	finish_task(own);
	return await_sides(own, sides);
}

/* A TeamHelp. */
bool
approximate_help(const EngineHost *host, const Team *team, void *board)
{
	SharedApproximation *shared = board;
	Runtime runtime = {.host = *host};
	ApproximateMember own = {
		.member = {.team = team, .runtime = &runtime, .board = &shared->board}};
	Columns columns;
	ApproximateSearch search = {.columns = &columns,
								.has_room = has_room,
								.next_sides = helper_next_sides,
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
	own.share = shared->share;
	own.results = set_list_empty(own.words + 2);
	columns =
		(Columns){.nfields = shared->nfields, .nrows = shared->nrows, .ncodes = shared->ncodes};
	columns.codes = runtime_resize(&runtime, NULL, columns.nfields, sizeof(Code *));
	for (int field = 0; field < columns.nfields; field++)
		columns.codes[field] = shared->codes + (size_t) field * columns.nrows;
	search.distinct_nulls = shared->distinct_nulls;
	search.max_lhs = shared->max_lhs;
	search.max_removals = shared->max_removals;
	search_approximately(&runtime, &search);
	return true;
}

/* Returns whether there is a team, whose board then has all the right sides. */
static bool
call_for_help(ApproximateMember *own)
{
	const ApproximateSearch *request = own->request;
	const Columns *columns = request->columns;
	const Team *team = own->member.team;
	size_t column_size = (size_t) columns->nrows * sizeof(Code);
	int nsides = set_size(own->words, request->right_sides);
	int nmembers;
	Subtree task = {0};
	SharedApproximation *shared;

	/* Where the leader has no room for its clusters, no helper has. */
	if ((request->splitter != NULL && request->splitter->store != NULL) || nsides < 2)
		return false;
	shared = team->recruit(team->arg, sizeof(SharedApproximation) + columns->nfields * column_size,
						   MEMBER_BYTES + (size_t) columns->nrows * MEMBER_BYTES_PER_ROW +
							   2 * columns->ncodes * sizeof(Code));
	if (shared == NULL)
		return false;
	own->member.board = &shared->board;
	board_init(&shared->board);
	own->has_task = true; /* as a new board takes the leader to be busy */
	nmembers = 1 + team->launch(team->arg);

	shared->nfields = columns->nfields;
	shared->nrows = columns->nrows;
	shared->ncodes = columns->ncodes;
	shared->distinct_nulls = request->distinct_nulls;
	shared->max_lhs = request->max_lhs;
	shared->max_removals = request->max_removals;
	shared->share = own->share = (nsides + nmembers - 1) / nmembers;
	for (int field = 0; field < columns->nfields; field++)
	{
		memcpy(shared->codes + (size_t) field * columns->nrows, columns->codes[field], column_size);
		spend(own->member.runtime, columns->nrows);
	}
	set_copy(own->words, task.rhs, request->right_sides);
	board_post_task(&own->member, &task, false);
	return true;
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
	bool complete =
		board->state == BOARD_SEARCHING && team->has_room(team->arg, 2 * board->published_bytes);
	bool wanted = true;

	if (complete)
	{
		board_read(&own->member, board->results, &own->results);
		set_clear(own->words, own->unbegun);
	}
	team->dismiss(team->arg);
	own->member.board = NULL;

	for (size_t i = 0; i < own->results.count && wanted; i++)
	{
		const FieldWord *entry = set_list_at(&own->results, i);

		wanted = leader_found(own, entry, (int) entry[own->words], (size_t) entry[own->words + 1]);
		spend(own->member.runtime, 20);
	}
	set_list_free(own->member.runtime, &own->results);
	return wanted;
}

/* The leader is busy, and so no result of the helpers is delivered. */
static void
break_up(ApproximateMember *own)
{
	FieldSet none;

	board_stop(&own->member, BOARD_OUT_OF_ROOM);
	finish_task(own);
	await_sides(own, none);
	deliver_results(own);
}

static bool
leader_check_in(void *arg)
{
	ApproximateMember *own = arg;
	bool starts_over;

	if (!is_due(own))
		return true;
	if (own->member.board != NULL && !has_room_together(own))
		break_up(own);
	starts_over = !own->has_asked && call_for_help(own);
	own->has_asked = true;
	if (starts_over)
	{
		own->request->start_over(own->request->arg);
		set_copy(own->words, own->unbegun, own->request->right_sides);
	}
	own->member.team->show_progress(own->member.team->arg, own->progress);
	return !starts_over;
}

static bool
leader_next_sides(void *arg, FieldWord *sides)
{
	ApproximateMember *own = arg;

	finish_task(own);
	if (own->member.board == NULL || !await_sides(own, sides))
	{
		if (own->member.board != NULL && !deliver_results(own))
			return false;
		set_copy(own->words, sides, own->unbegun);
	}
	set_subtract(own->words, own->unbegun, own->unbegun, sides);
	return !set_is_empty(own->words, sides);
}

void
search_approximately_with(Runtime *runtime, const ApproximateSearch *request, const Team *team)
{
	int words = SET_WORDS(request->columns->nfields);
	ApproximateSearch search = *request;
	ApproximateMember own = {.member = {.team = team, .runtime = runtime},
							 .words = words,
							 .next_check_in = runtime->work + team->patience,
							 .results = set_list_empty(words + 2),
							 .request = request};

	ENGINE_ASSERT(request->known == NULL && request->next_sides == NULL &&
				  request->check_in == NULL);
	set_copy(words, own.unbegun, request->right_sides);
	search.progress = &own.progress;
	search.has_room = has_room;
	search.next_sides = leader_next_sides;
	search.check_in = leader_check_in;
	search.found = leader_found;
	search.arg = &own;
	search_approximately(runtime, &search);
	if (own.member.board != NULL)
		break_up(&own);
}
