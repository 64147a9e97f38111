/*
 * approximate_cover.c
 *	  Keeps the minimal approximate dependencies and keys current.
 *
 * A search (approximate.c) proves its answer by the left sides that it counted: each listed one
 * needs no more removals than the limit, and each refuter needs more.  The cover keeps those
 * counts, as bounds, and the answer stands for as long as every bound stays on its side of the
 * limit.
 *
 * An insert raises a count by at most one and never lowers it, and a delete does the opposite.  So
 * settling has up to four phases:
 *
 * 1. While the changes are too few to take any bound across the limit, they only gather.
 * 2. Otherwise each bound is brought up to date, in the cheapest of three ways.  One that is far
 *    from the limit is widened by the number of changes.  A refuter with witnesses, which are the
 *    few rows that prove its bound, loses one for each of those that is deleted.  The others move
 *    by what the changes really did, which is counted in the clusters of the changed rows
 *    (removal_changes.c).
 * 3. A bound that has become too wide to tell its side is counted afresh, on all rows.  So is a
 *    refuter that is to get witnesses.
 * 4. A right side with a bound that has changed sides is searched again.  The search takes all that
 *    is known as given, and reads rows only for the few left sides that are new to it.
 *
 * Every bound is always true of the counted rows.  After phase 4 those are the present rows, each
 * bound lies wholly on one side of the limit, and together they prove the positive cover.
 */
#include "approximate_cover.h"

#include "approximate.h"
#include "removal_changes.h"

/*
 * Widening a bound costs nothing now, but ends in a count of all rows.  That is worth it only if
 * the margin will last for so many batches like the present one, and so many changes.
 */
#define MIN_BATCHES_UNSEEN 16
#define MIN_CHANGES_UNSEEN 1024

/*
 * A refuter this close to the limit would soon have lost too many witnesses, and so has none.  It
 * gets them at twice this margin.  All witnesses take no more memory than the rows, or else so
 * much.
 */
#define MIN_WITNESSED_MARGIN 32
#define MIN_WITNESS_BYTES ((size_t) 16 << 20)

/* When the changes pass one in so many rows, they touch most clusters, and a search is cheaper. */
#define ROWS_PER_CHANGE 8
#define MIN_CHANGES_TO_SEARCH 64

/*
 * Bounds that no search needs any more gather.  They go once they may be half of all, and so many.
 */
#define MIN_SPARE_BOUNDS 64

typedef struct RuleList
{
	BoundedRule *rules;
	size_t count;
	size_t capacity;
} RuleList;

/* The positive cover has its targets, and is empty. */
void
approximate_cover_init(ApproximateCover *cover, ValidationGraph *graph, PositiveCover *positive,
					   double max_error)
{
	*cover = (ApproximateCover){graph, positive, max_error, .searches = cover->searches};
	cover->known = runtime_resize(graph->runtime, NULL, positive->nrhs, sizeof(RemovalBounds));
	cover->needed = runtime_zeroed(graph->runtime, positive->nrhs, sizeof(size_t));
	for (int rhs = 0; rhs < positive->nrhs; rhs++)
		cover->known[rhs] = (RemovalBounds){.left_sides = set_list_empty(positive->words)};
	set_copy(positive->words, cover->unknown, positive->targets);
}

void
approximate_cover_free(ApproximateCover *cover)
{
	Runtime *runtime = cover->graph->runtime;

	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		removal_bounds_clear(runtime, &cover->known[rhs]);
	runtime_free(runtime, cover->known);
	runtime_free(runtime, cover->needed);
	runtime_free(runtime, cover->counted_copies);
}

static void
widen(RemovalBound *bound, int64_t inserts, int64_t deletes)
{
	bound->least -= deletes;
	bound->most += inserts;
}

/*
 * Follows a compaction of the graph.  Counted rows whose paths have gone cannot be looked at any
 * more, so they leave the counted rows, and every bound allows for that.
 */
void
approximate_cover_renumber(ApproximateCover *cover, const PathId *moved)
{
	PathId nkept = 0;
	int64_t gone = 0;

	for (PathId path = 0; path < cover->ncounted; path++)
	{
		if (moved[path] == NO_PATH)
			gone += cover->counted_copies[path];
		else
			cover->counted_copies[nkept++] = cover->counted_copies[path];
		spend(cover->graph->runtime, 1);
	}
	cover->ncounted = nkept;
	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		for (size_t i = 0; i < cover->known[rhs].left_sides.count; i++)
		{
			widen(&cover->known[rhs].bounds[i], 0, gone);
			removal_bound_drop_witnesses(cover->graph->runtime, &cover->known[rhs].bounds[i]);
			spend(cover->graph->runtime, 10);
		}
}

static void
forget_right_side(ApproximateCover *cover, int rhs)
{
	removal_bounds_clear(cover->graph->runtime, &cover->known[rhs]);
	set_add(cover->unknown, rhs);
}

static void
list_rule(ApproximateCover *cover, RuleList *list, int rhs, size_t place)
{
	RemovalBounds *known = &cover->known[rhs];

	list->rules = runtime_reserve(cover->graph->runtime, list->rules, &list->capacity,
								  list->count + 1, sizeof(BoundedRule));
	list->rules[list->count++] =
		(BoundedRule){set_list_at(&known->left_sides, place), rhs, &known->bounds[place]};
}

/* How far the bound can move towards the other side of the limit, and still be on its own. */
static int64_t
margin_of(const RemovalBound *bound, int64_t limit)
{
	return bound->holds ? limit - bound->most : bound->least - limit - 1;
}

static int64_t
count_deleted_witnesses(const ApproximateCover *cover, const ChangedRows *rows,
						const RemovalBound *bound)
{
	int64_t count = 0;

	for (RowId row = rows->first_deleted; row < rows->columns.nrows; row++)
	{
		PathId path = rows->paths[row];

		count += path < bound->npaths && (bound->witnesses[path / 64] >> path % 64 & 1);
	}
	spend(cover->graph->runtime, rows->columns.nrows - rows->first_deleted);
	return count;
}

/* Phase 2. */
static void
move_bounds(ApproximateCover *cover, const ChangedRows *rows, int64_t limit)
{
	Runtime *runtime = cover->graph->runtime;
	int64_t inserts = rows->first_deleted - rows->first_inserted;
	int64_t deletes = rows->columns.nrows - rows->first_deleted;
	RuleList near = {0};

	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		for (size_t i = 0; i < cover->known[rhs].left_sides.count; i++)
		{
			RemovalBound *bound = &cover->known[rhs].bounds[i];
			int64_t against = bound->holds ? inserts : deletes;

			if (bound->witnesses != NULL)
				widen(bound, inserts, count_deleted_witnesses(cover, rows, bound));
			else if (margin_of(bound, limit) >=
					 GREATER(MIN_CHANGES_UNSEEN, MIN_BATCHES_UNSEEN * against))
				widen(bound, inserts, deletes);
			else
				list_rule(cover, &near, rhs, i);
			spend(runtime, 2);
		}
	add_removal_changes(cover->graph, rows, near.rules, near.count);
	runtime_free(runtime, near.rules);
}

/* For how many more bounds is there room to mark witnesses? */
static int64_t
room_for_witnesses(const ApproximateCover *cover)
{
	const ValidationGraph *graph = cover->graph;
	size_t bytes =
		GREATER(MIN_WITNESS_BYTES, (size_t) graph->npaths * graph->store.nfields * sizeof(Code));
	int64_t room = (int64_t) (bytes / (graph->npaths / 8 + 8));

	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		for (size_t i = 0; i < cover->known[rhs].left_sides.count; i++)
			room -= cover->known[rhs].bounds[i].witnesses != NULL;
	return room;
}

/*
 * The search leaves a refuter's upper bound open, and its true margin may be far wider than it
 * knows.
 */
static bool
deserves_witnesses(const ApproximateCover *cover, const RemovalBound *bound, int64_t limit)
{
	return !bound->holds && (bound->most > cover->graph->nrows ||
							 margin_of(bound, limit) >= 2 * MIN_WITNESSED_MARGIN);
}

/* Phase 3. */
static void
recount_bounds(ApproximateCover *cover, const ChangedRows *present, int64_t limit)
{
	Runtime *runtime = cover->graph->runtime;
	int64_t room = room_for_witnesses(cover);
	RuleList list = {0};

	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		for (size_t i = 0; i < cover->known[rhs].left_sides.count; i++)
		{
			RemovalBound *bound = &cover->known[rhs].bounds[i];
			bool has_witnesses = bound->witnesses != NULL;
			bool gets_witnesses =
				!has_witnesses && room > 0 && deserves_witnesses(cover, bound, limit);

			spend(runtime, 1);
			if (!gets_witnesses && (bound->most <= limit || bound->least > limit))
				continue;
			room -= gets_witnesses;
			removal_bound_drop_witnesses(runtime, bound);
			*bound = (RemovalBound){.holds = bound->holds, .npaths = cover->graph->npaths};
			if (has_witnesses || gets_witnesses)
				bound->witnesses =
					runtime_zeroed(runtime, bound->npaths / 64 + 1, sizeof(uint64_t));
			list_rule(cover, &list, rhs, i);
		}
	add_removal_changes(cover->graph, present, list.rules, list.count);

	for (size_t i = 0; i < list.count; i++)
		if (list.rules[i].bound->least - limit <= MIN_WITNESSED_MARGIN)
			removal_bound_drop_witnesses(runtime, list.rules[i].bound);
	runtime_free(runtime, list.rules);
}

/* Notes on which side each bound of a right side now is.  Returns whether one has changed sides. */
static bool
update_sides(RemovalBounds *known, int64_t limit)
{
	bool changed = false;

	for (size_t i = 0; i < known->left_sides.count; i++)
	{
		RemovalBound *bound = &known->bounds[i];

		changed |= bound->holds != (bound->most <= limit);
		bound->holds = bound->most <= limit;
		ENGINE_ASSERT(bound->holds || bound->least > limit);
	}
	return changed;
}

static bool
add_to_answer(void *arg, const FieldWord *lhs, int rhs, size_t removals)
{
	positive_cover_add(arg, lhs, rhs);
	return !positive_cover_overflows(arg);
}

/* Phase 4, and the first search of a right side. */
static void
search_changed(ApproximateCover *cover, const Columns *columns, int64_t limit, double *progress)
{
	PositiveCover *positive = cover->positive;
	ApproximateSearch search = {.columns = columns,
								.distinct_nulls = cover->graph->distinct_nulls,
								.max_lhs = positive->max_lhs,
								.max_removals = (size_t) limit,
								.known = cover->known,
								.progress = progress,
								.found = add_to_answer,
								.arg = positive};

	foreach_field(rhs, positive->words, positive->targets)
	{
		RemovalBounds *known = &cover->known[rhs];

		if (!update_sides(known, limit) && !set_has(cover->unknown, rhs))
			continue;
		if (known->left_sides.count > 2 * cover->needed[rhs] + MIN_SPARE_BOUNDS)
			forget_right_side(cover, rhs);
		positive_cover_clear_right_side(positive, rhs);
		set_add(search.right_sides, rhs);
	}
	if (set_is_empty(positive->words, search.right_sides))
		return;
	search_approximately(cover->graph->runtime, &search);

	foreach_field(rhs, positive->words, cover->unknown)
	{
		cover->needed[rhs] = cover->known[rhs].left_sides.count;
		cover->searches++;
	}
	set_clear(positive->words, cover->unknown);

	/* A search that overflowed has stopped half way. */
	if (positive_cover_overflows(positive))
		foreach_field(rhs, positive->words, positive->targets)
			forget_right_side(cover, rhs);
}

/* Takes the present rows as those that the bounds describe. */
static void
mark_counted(ApproximateCover *cover)
{
	const ValidationGraph *graph = cover->graph;

	cover->counted_copies =
		runtime_resize(graph->runtime, cover->counted_copies, graph->npaths, sizeof(uint32_t));
	for (cover->ncounted = 0; cover->ncounted < graph->npaths; cover->ncounted++)
		cover->counted_copies[cover->ncounted] = (uint32_t) graph->copies[cover->ncounted];
	spend(graph->runtime, graph->npaths);

	cover->inserts = cover->deletes = 0;
	cover->most_that_holds = -UNBOUNDED;
	cover->least_that_fails = UNBOUNDED;
	for (int rhs = 0; rhs < cover->positive->nrhs; rhs++)
		for (size_t i = 0; i < cover->known[rhs].left_sides.count; i++)
		{
			const RemovalBound *bound = &cover->known[rhs].bounds[i];

			if (bound->holds)
				cover->most_that_holds = GREATER(cover->most_that_holds, bound->most);
			else
				cover->least_that_fails = LESSER(cover->least_that_fails, bound->least);
		}
}

/* Brings the positive cover up to date, or makes it overflow.  All paths must be linked. */
void
approximate_cover_settle(ApproximateCover *cover, double *progress)
{
	const ValidationGraph *graph = cover->graph;
	PositiveCover *positive = cover->positive;
	int64_t limit = (int64_t) removals_within(cover->max_error, (size_t) graph->nrows);
	ChangedRows rows;
	ChangedRows present;

	if (set_is_empty(positive->words, cover->unknown) &&
		cover->most_that_holds + cover->inserts <= limit &&
		cover->least_that_fails - cover->deletes > limit)
		return;

	rows = changed_rows_copy(graph, cover->counted_copies, cover->ncounted);
	present = changed_rows_present(&rows);
	if (rows.columns.nrows - rows.first_inserted >
		graph->nrows / ROWS_PER_CHANGE + MIN_CHANGES_TO_SEARCH)
		foreach_field(rhs, positive->words, positive->targets)
			forget_right_side(cover, rhs);

	move_bounds(cover, &rows, limit);
	recount_bounds(cover, &present, limit);
	search_changed(cover, &present.columns, limit, progress);
	changed_rows_free(graph->runtime, &rows);
	mark_counted(cover);
}
