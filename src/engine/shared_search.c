/*
 * shared_search.c
 *	  Searches for the whole answer, with helpers if that takes long.
 *
 * The leader starts alone.  Once it has done as much work as the team's patience allows, it moves
 * its columns into common memory and asks for helpers.  From then on it is a member like them, so
 * the search ends however few of them come.
 *
 * Between branches a member checks in.  It publishes the agree sets that it has learnt, takes in
 * those of the others, and adds its results to the count that max_results limits.  If another is
 * idle, it gives away what it would have come to last: at its highest node that has anything left,
 * the other right sides, or else the last branch.  So nothing that it keeps comes after what it
 * gave, and its own reasons for cutting branches still stand.
 *
 * The same is true of the receiver, but for one field.  Cutting a branch because a field has no
 * critical set relies on the branches before that field's own, and those before a given branch are
 * not finished.  So its field is exempt from the test, in all of the subtree.  A left side that
 * holds, and has an exempt field with no critical set, is doubtful.  Its other fields are needed,
 * so it is minimal unless it still holds without some of the doubtful ones.  Every minimal left
 * side has been found by the end, and the leader then only has to look those few subsets up.
 *
 * If a member runs short of memory, the team breaks up and the leader starts again alone.
 */
#include "shared_search.h"

#include <string.h>

#include "doubts.h"
#include "search_board.h"
#include "search_validation.h"

/* How often a member may split its task while it does as much work as the team's patience. */
#define SPLITS_PER_PATIENCE 32

/* Refining all paths by one field takes about a third of this. */
#define SPLIT_WORK_PER_PATH 16

/* A member's partitions, their scratch space and its lists of sets seldom take more than this. */
#define MEMBER_BYTES_PER_PATH 56
#define MEMBER_BYTES (1 << 20)

/* The team's common block.  What follows the board is written before there is any task. */
typedef struct SharedSearch
{
	SearchBoard board; /* first, so that a member can find the rest */
	int max_lhs;
	size_t max_count;
	double root_share;
	bool portable;
	int branch_order[MAX_FIELDS];
	FieldSet twinned;
	int twin_counts[MAX_FIELDS + 1];
	SharedRef certain; /* lists of parcels, which members add to and the leader reads at the end */
	SharedRef doubtful;
	size_t columns[]; /* the refiner's block */
} SharedSearch;

typedef struct MemberSearch
{
	ExactSearch search; /* first, so that its hook can find the rest */
	Member member;		/* has no board while the leader is alone */
	BoardCounts counts; /* as of the last exchange */
	Work next_split;
	SetList doubts;
} MemberSearch;

/* Trades agree sets and counts with the board, while at a node of this depth. */
static BoardNews
exchange(MemberSearch *own, int depth)
{
	ExactSearch *search = &own->search;
	BoardCounts added = {search->nvariants - own->counts.nvariants,
						 *search->progress - own->counts.progress};
	BoardNews news = board_exchange(&own->member, &search->learnt, added);

	for (size_t i = 0; i < search->learnt.count; i++)
		search_adopt_set(search, depth, (const LearntSet *) set_list_at(&search->learnt, i));
	search->learnt.count = 0;

	own->counts = news.counts;
	search->nvariants = news.counts.nvariants;
	*search->progress = news.counts.progress;
	search->positive->would_overflow |=
		news.state != BOARD_SEARCHING || search->nvariants > (double) search->positive->max_count;
	return news;
}

/*
 * A subtree below the root makes its receiver refine the partitions above it again.  So a member
 * shows that its task is worth that, by working on it for a while, before each that it gives away.
 */
static void
postpone_split(MemberSearch *own)
{
	Work patience = own->member.team->patience;

	own->next_split = own->search.runtime->work;
	if (patience > 0)
		own->next_split += patience / SPLITS_PER_PATIENCE +
						   (Work) own->search.refiner.npaths * SPLIT_WORK_PER_PATH;
}

static void
give_right_sides(MemberSearch *own, SearchNode *node, Subtree *task)
{
	int words = own->search.words;

	task->field = node->field;
	set_copy(words, task->rhs, node->rhs);
	set_copy(words, task->allowed, node->allowed);
	if (board_post_task(&own->member, task, true))
		set_clear(words, node->rhs);
}

static void
give_last_branch(MemberSearch *own, SearchNode *node, Subtree *task)
{
	int words = own->search.words;
	const int *field = own->search.branch_order + own->search.refiner.nfields - 1;

	if (set_size(words, task->exempt) >= MAX_DOUBTFUL_FIELDS)
		return;
	while (!set_has(node->branches, *field))
		field--;
	task->field = *field;
	set_add(task->exempt, *field);
	set_copy(words, task->rhs, node->group);
	set_union(words, task->allowed, node->below, node->branches);
	set_remove(task->allowed, *field);
	if (board_post_task(&own->member, task, true))
		set_remove(node->branches, *field);
}

/* A node's branches include the one under way. */
static void
split_task(MemberSearch *own, int depth)
{
	const ExactSearch *search = &own->search;
	int words = search->words;
	Subtree task = {0};

	set_copy(words, task.exempt, search->exempt);
	if (!set_is_empty(words, search->nodes[0]->rhs))
	{
		give_right_sides(own, search->nodes[0], &task);
		return;
	}
	if (search->runtime->work < own->next_split)
		return;
	postpone_split(own);
	for (int at = 0; at <= depth; at++)
	{
		SearchNode *node = search->nodes[at];

		if (!set_is_empty(words, node->rhs))
		{
			give_right_sides(own, node, &task);
			return;
		}
		if (at > 0)
			set_add(task.above, node->field);
		if (set_size(words, node->branches) > 1)
		{
			give_last_branch(own, node, &task);
			return;
		}
	}
}

/* The check-ins of a leader that got no helpers are only this. */
static void
show_progress(ExactSearch *search, int depth)
{
	const Team *team = ((MemberSearch *) search)->member.team;

	team->show_progress(team->arg, *search->progress);
	search->next_check_in = search->runtime->work + team->patience / CHECK_INS_PER_PATIENCE;
}

static void
check_in(ExactSearch *search, int depth)
{
	MemberSearch *own = (MemberSearch *) search;
	const Team *team = own->member.team;

	if (!team->has_room(team->arg, 0))
		board_stop(&own->member, BOARD_OUT_OF_ROOM);
	if (exchange(own, depth).wants_task)
		split_task(own, depth);
	show_progress(search, depth);
}

static void
join(MemberSearch *own, SharedSearch *shared)
{
	ExactSearch *search = &own->search;

	own->member.board = &shared->board;
	search->check_in = check_in;
	search->learnt = set_list_empty(search->words + 1);
	own->doubts = doubts_empty(search->words);
	search->doubts = &own->doubts;
}

static void
run_task(MemberSearch *own, const Subtree *task)
{
	exchange(own, 0);
	own->search.next_check_in = 0;
	postpone_split(own);
	if (!own->search.positive->would_overflow)
		search_subtree(&own->search, task);
}

static void
finish_task(MemberSearch *own)
{
	exchange(own, 0);
	if (own->search.positive->would_overflow)
		board_stop(&own->member, BOARD_OVERFLOWED);
	board_finish_task(&own->member);
}

static void
publish_results(MemberSearch *own, SharedSearch *shared)
{
	PositiveCover *positive = own->search.positive;

	board_publish(&own->member, &positive->grouped, &shared->certain);
	if (!positive->would_overflow)
		board_publish(&own->member, &own->doubts, &shared->doubtful);
	set_list_free(positive->runtime, &positive->grouped);
	set_list_free(positive->runtime, &own->doubts);
}

bool
search_help(const EngineHost *host, const Team *team, void *board)
{
	SharedSearch *shared = board;
	Runtime runtime = {.host = *host};
	MemberSearch own = {.member = {.team = team, .runtime = &runtime, .board = &shared->board}};
	PositiveCover positive;
	Refiner refiner;
	Subtree task;
	double progress = 0;

	if (!board_await_task(&own.member, &task))
		return false;
	refiner_init_shared(&refiner, &runtime, shared->columns);
	positive_cover_init(&positive, &runtime, refiner.nfields);
	positive.max_lhs = shared->max_lhs;
	positive.max_count = shared->max_count;
	search_init(&own.search, &refiner, kernels_choose(shared->portable), &positive, &progress);
	own.search.branch_order = shared->branch_order;
	set_copy(positive.words, own.search.twins.twinned, shared->twinned);
	own.search.twins.count = shared->twin_counts;
	own.search.root_share = shared->root_share;
	join(&own, shared);
	do
	{
		run_task(&own, &task);
		publish_results(&own, shared);
		finish_task(&own);
	} while (board_await_task(&own.member, &task));
	return true;
}

/* Gives the helpers the search's terms, its rows and what it has learnt so far. */
static void
describe_search(ExactSearch *search, SharedSearch *shared)
{
	const NegativeCover *negative = search->negative;
	int nfields = search->refiner.nfields;

	shared->max_lhs = search->positive->max_lhs;
	shared->max_count = search->positive->max_count;
	shared->root_share = search->root_share;
	shared->portable = search->kernels == kernels_choose(true);
	memcpy(shared->branch_order, search->branch_order, nfields * sizeof(int));
	set_copy(search->words, shared->twinned, search->twins.twinned);
	memcpy(shared->twin_counts, search->twins.count, (nfields + 1) * sizeof(int));
	refiner_share(&search->refiner, shared->columns);
	for (size_t i = 0; i < negative->sets.count; i++)
		search_note_for_others(search, set_list_at(&negative->sets, i), negative->witnesses[i]);
}

/* The leader's first check-in. */
static void
call_for_help(ExactSearch *search, int depth)
{
	MemberSearch *own = (MemberSearch *) search;
	const Team *team = own->member.team;
	SharedSearch *shared =
		team->recruit(team->arg, sizeof(SharedSearch) + refiner_shared_size(&search->refiner),
					  MEMBER_BYTES + (size_t) search->refiner.npaths * MEMBER_BYTES_PER_PATH);

	search->check_in = show_progress;
	if (shared == NULL)
		return;
	board_init(&shared->board);
	shared->certain = shared->doubtful = 0;
	team->launch(team->arg);

	/* The helpers are starting meanwhile, and read none of this until they have a task. */
	join(own, shared);
	describe_search(search, shared);
	check_in(search, depth);
}

/* Adds the helpers' results to the leader's own, and returns whether there was room for that. */
static bool
collect_results(MemberSearch *own)
{
	const SharedSearch *shared = (const SharedSearch *) own->member.board;
	const Team *team = own->member.team;
	PositiveCover *positive = own->search.positive;

	if (exchange(own, 0).state == BOARD_OUT_OF_ROOM ||
		!team->has_room(team->arg, 2 * shared->board.published_bytes))
		return false;
	board_read(&own->member, shared->certain, &positive->grouped);
	board_read(&own->member, shared->doubtful, &own->doubts);
	return true;
}

/* The leader's part after its first task.  Returns false if the team ran out of room. */
static bool
lead_to_end(MemberSearch *own)
{
	ExactSearch *search = &own->search;
	Subtree task;
	bool collected;

	for (finish_task(own); board_await_task(&own->member, &task); finish_task(own))
		run_task(own, &task);
	collected = collect_results(own);
	own->member.team->dismiss(own->member.team->arg);

	if (collected && !positive_cover_overflows(search->positive))
		search_settle_doubts(search);
	set_list_free(search->runtime, &own->doubts);
	set_list_free(search->runtime, &search->learnt);
	return collected;
}

/*
 * Fills the positive cover's grouped list afresh, unless it overflows.  The negative cover must
 * already refute whatever pairs of paths before "first_unproven" do, and gains what is learnt.  The
 * team may be NULL.  *progress rises from 0 towards 1 on the way.
 */
void
search_all(NegativeCover *negative, PositiveCover *positive, PathId first_unproven,
		   const Team *team, double *progress)
{
	const ValidationGraph *graph = negative->graph;
	MemberSearch own = {.member = {.team = team, .runtime = graph->runtime}};
	ExactSearch *search = &own.search;
	FieldSet fields;
	FieldSet targets;
	bool finished;

	*progress = 0;
	positive_cover_clear(positive);
	search_begin(search, negative, positive, first_unproven, progress);

	/* Helpers have no graph, and so could not tell which paths are deleted. */
	if (team != NULL && graph->nlinked == graph->npaths)
	{
		search->check_in = call_for_help;
		search->next_check_in = search->runtime->work + team->patience;
	}
	twins_find(&search->twins, negative);
	set_intersect(search->words, fields, positive->fields, search->twins.leaders);
	set_intersect(search->words, targets, positive->targets, search->twins.leaders);
	search->root_share = 1.0 / GREATER(1, set_size(search->words, targets));
	refiner_copy_columns(&search->refiner);

	search_from_root(search, fields, targets);
	finished = own.member.board == NULL || lead_to_end(&own);
	if (finished && !positive_cover_overflows(positive))
	{
		positive->count = (size_t) search->nvariants;
		twins_complete_cover(&search->twins, positive);
	}
	twins_free(&search->twins, search->runtime);
	search_end(search);
	if (!finished)
		search_all(negative, positive, first_unproven, NULL, progress);
}
