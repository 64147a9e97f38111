/*
 * engine.c
 *	  Settles a batch of changes by the cheapest route.
 *
 * A change only alters the count of a path's copies.  engine_settle then brings the two covers up
 * to date, in four phases:
 *
 * 1. Paths without copies are unlinked, and each agree set whose witness lost a row is marked as
 *    lost.  A lost set stays in force for now, as if its rows were still there.
 * 2. New paths are absorbed and linked one at a time (insertion.c), or together (batch_join.c).
 * 3. The lost sets leave the negative cover one at a time, unless they get a spare witness
 *    (expiration.c).
 * 4. If the covers are new, or have overflowed, or phase 3 gave up, the whole answer is searched
 *    for (shared_search.c).
 *
 * Phases 2 and 3 each give way to a search as soon as that looks cheaper.  They tell from the work
 * that has been counted, never from a clock, so the same changes always take the same route.
 *
 * With max_error, no pair of rows refutes anything, and approximate_cover.c takes the place of the
 * last three phases.  The negative cover then has only the pairs that engine_find_witness was asked
 * for.
 *
 * A settled exact engine keeps these invariants:
 *
 * - Every path with copies is linked, and no agree set is lost.
 * - Every set in the negative cover is exactly the agree set of its witness.
 * - A dependency within max_lhs is false exactly if the negative cover refutes it, and the positive
 *   cover lists the minimal ones that it does not refute.
 *
 * The first two are asserted after each settling.  The third would take a search to check, so the
 * tests compare it with brute force.  The engine takes no locks: each belongs to one process.
 */
#include "engine.h"

#include "approximate_cover.h"
#include "arrivals.h"
#include "batch_join.h"
#include "changed_rows.h"
#include "expiration.h"
#include "insertion.h"
#include "route_costs.h"
#include "shared_search.h"

/* The graph is compacted when its empty paths exceed half the others by this many. */
#define MIN_GARBAGE 64

struct Engine
{
	Runtime runtime;
	EngineOptions options;
	ValidationGraph graph;
	NegativeCover negative;
	PositiveCover positive;
	Inserter inserter;
	ApproximateCover approximate; /* only with max_error */
	Arrivals arrivals;			  /* only of the rows from engine_append */

	const Team *team; /* or NULL */

	bool settled; /* do the covers describe the linked paths? */
	uint64_t cases[NUM_CASES];
	uint64_t searches;
	double progress;
	RouteCosts costs;
};

static inline bool
is_approximate(const Engine *engine)
{
	return engine->options.max_error > 0;
}

/* Starts both covers, empty, on the graph. */
static void
init_covers(Engine *engine)
{
	const EngineOptions *options = &engine->options;
	PositiveCover *positive = &engine->positive;

	negative_cover_init(&engine->negative, &engine->graph);
	positive_cover_init(positive, &engine->runtime, options->nfields);
	positive->max_lhs = options->max_lhs;
	positive->max_count = options->max_results;
	set_copy(positive->words, positive->fields, engine->graph.all_fields);
	if (options->dependencies)
		set_copy(positive->words, positive->targets, engine->graph.all_fields);
	if (options->keys)
		set_add(positive->targets, options->nfields);
	inserter_init(&engine->inserter, &engine->negative, positive, engine->cases);
	if (is_approximate(engine))
		approximate_cover_init(&engine->approximate, &engine->graph, positive, options->max_error);
	engine->settled = false;
}

Engine *
engine_create(const EngineHost *host, const EngineOptions *options)
{
	Runtime runtime = {.host = *host};
	Engine *engine = runtime_zeroed(&runtime, 1, sizeof(Engine));

	engine->runtime = runtime;
	engine->options = *options;
	graph_init(&engine->graph, &engine->runtime, kernels_choose(options->portable),
			   options->nfields, options->distinct_nulls);
	init_covers(engine);
	engine->costs = (RouteCosts){.graph = &engine->graph, .positive = &engine->positive};
	return engine;
}

/*
 * Lets long searches for the whole answer be shared out.  The answer stays the same, but its
 * witnesses and the work that is counted then vary from run to run.
 */
void
engine_set_team(Engine *engine, const Team *team)
{
	engine->team = team;
}

/*
 * Inserts copies of a row, or with a negative number deletes them.  Only the net change at the
 * next settling matters, so a delete may come before its insert.
 */
void
engine_change(Engine *engine, const Code *row, int64_t copies)
{
	graph_change(&engine->graph, row, copies);
	if (is_approximate(engine))
		approximate_cover_note_change(&engine->approximate, copies);
}

/* The same for rows laid end to end and followed by ROW_SLACK codes, whose cache misses overlap. */
void
engine_change_many(Engine *engine, const Code *rows, const int64_t *copies, size_t count)
{
	graph_change_many(&engine->graph, rows, copies, count);
	for (size_t i = 0; is_approximate(engine) && i < count; i++)
		approximate_cover_note_change(&engine->approximate, copies[i]);
}

/*
 * Inserts a row that only engine_expire will delete.  Its stamp must be no less than the last one.
 * This is not for an engine with max_error.
 */
void
engine_append(Engine *engine, const Code *row, int64_t stamp)
{
	ENGINE_ASSERT(!is_approximate(engine));
	arrivals_append(&engine->runtime, &engine->arrivals,
					(Arrival){stamp, graph_change(&engine->graph, row, 1)});
}

/* The least stamp of the last "count" rows that were appended and are still there. */
int64_t
engine_recent_stamp(const Engine *engine, uint64_t count)
{
	return arrivals_recent_stamp(&engine->arrivals, count);
}

/*
 * Deletes the oldest appended row if its stamp is below "floor".  Returns its codes, which last
 * until the next call of any kind, or else NULL.
 */
const Code *
engine_expire(Engine *engine, int64_t floor)
{
	PathId path = arrivals_take_before(&engine->arrivals, floor);

	if (path == NO_PATH)
		return NULL;
	graph_change_path(&engine->graph, path, -1);
	return graph_row(&engine->graph, path);
}

/* Takes the memory for so many more distinct rows at once, which is quicker than bit by bit. */
void
engine_reserve(Engine *engine, size_t count)
{
	graph_reserve(&engine->graph, count);
}

static void
unlink_empty_paths(Engine *engine)
{
	if (graph_unlink_empty(&engine->graph))
		negative_cover_mark_lost(&engine->negative);
}

/*
 * Gives back the memory of deleted rows, if enough of them have gathered.  That renumbers the
 * values, so the caller must hold no codes.  It may be called in the middle of a batch.
 */
void
engine_tidy(Engine *engine, RecodeCallback recode, void *arg)
{
	ValidationGraph *graph = &engine->graph;
	PathId *moved;

	if (graph->nempty + graph->ndropped < (graph->npaths - graph->nempty) / 2 + MIN_GARBAGE)
		return;

	unlink_empty_paths(engine);
	moved = graph_compact(graph, recode, arg);
	negative_cover_renumber(&engine->negative, moved);
	arrivals_renumber(&engine->runtime, &engine->arrivals, moved);
	if (is_approximate(engine))
		approximate_cover_renumber(&engine->approximate, moved);
	inserter_renumber(&engine->inserter, moved);
	runtime_free(&engine->runtime, moved);
}

/*
 * Adds, drops and reorders fields.  sources[i] is the present field that becomes field i, or -1
 * for one in which every row is NULL.  It may be called in the middle of a batch.  The next
 * settling searches anew, from the same witnesses, and versions start again.
 */
void
engine_set_fields(Engine *engine, int nfields, const int *sources)
{
	NegativeCover old;
	PathId *moved;

	unlink_empty_paths(engine);
	negative_cover_drop_lost(&engine->negative);
	old = engine->negative;
	inserter_free(&engine->inserter);
	if (is_approximate(engine))
		approximate_cover_free(&engine->approximate);
	positive_cover_free(&engine->positive);

	engine->options.nfields = nfields;
	moved = graph_set_fields(&engine->graph, nfields, sources);
	init_covers(engine);

	arrivals_renumber(&engine->runtime, &engine->arrivals, moved);
	negative_cover_renumber(&old, moved);
	for (size_t i = 0; i < old.sets.count; i++)
	{
		FieldSet agree;

		graph_agree(&engine->graph, old.witnesses[i].a, old.witnesses[i].b, agree);
		negative_cover_add(&engine->negative, agree, old.witnesses[i]);
	}
	negative_cover_free(&old);
	runtime_free(&engine->runtime, moved);
}

/* Searches for the whole answer.  See search_all for "first_unproven". */
static void
search(Engine *engine, PathId first_unproven)
{
	Work before = engine->runtime.work;

	graph_link_all(&engine->graph);
	engine->inserter.edges.recount = true;
	engine->searches++;
	search_all(&engine->negative, &engine->positive, first_unproven, engine->team,
			   &engine->progress);
	positive_cover_ungroup(&engine->positive);
	engine->progress = 1;
	note_search(&engine->costs, engine->runtime.work - before, first_unproven == 0);
}

/* Is a search the better way to finish, after "done" steps since "start"? */
static bool
search_is_cheaper(const Engine *engine, Work start, size_t done, size_t remaining)
{
	if (engine->options.strategy != STRATEGY_CHEAPEST)
		return engine->options.strategy == STRATEGY_SEARCH;
	return done > 0 && should_give_way(search_cost(&engine->costs), engine->runtime.work - start,
									   done, remaining);
}

static bool
use_edges(Engine *engine)
{
	const ValidationGraph *graph = &engine->graph;

	return engine->options.strategy != STRATEGY_SCAN &&
		   edges_prepare(&engine->inserter.edges, graph->npaths - graph->first_new,
						 engine->options.strategy == STRATEGY_EDGES);
}

static bool
has_paths_to_absorb(const Engine *engine)
{
	return engine->graph.first_new < engine->graph.npaths &&
		   !positive_cover_overflows(&engine->positive);
}

/* Absorbs the waiting paths by a join or by a search.  A join may cost two searches at most. */
static void
absorb_together(Engine *engine)
{
	ValidationGraph *graph = &engine->graph;
	Strategy strategy = engine->options.strategy;
	double searching = search_cost(&engine->costs);
	Work start = engine->runtime.work;
	PathId first = graph->first_new;
	bool joined = false;

	if (strategy == STRATEGY_CHEAPEST ? join_cost(&engine->costs) < searching
									  : strategy == STRATEGY_JOIN)
	{
		joined =
			join_new_paths(&engine->inserter,
						   strategy == STRATEGY_JOIN ? UINT64_MAX : start + (Work) (2 * searching));
		note_join(&engine->costs, graph->npaths - first, engine->runtime.work - start);
	}
	if (!joined && !positive_cover_overflows(&engine->positive))
		search(engine, first);
}

/* Absorbs the next path.  Returns the work of finding and comparing the paths that it meets. */
static Work
absorb_next(Engine *engine)
{
	ValidationGraph *graph = &engine->graph;
	PathId path = graph->first_new;
	Work comparing = 0;

	if (graph->copies[path] > 0)
		comparing = inserter_add_path(&engine->inserter, path, use_edges(engine));
	graph_link_next(graph);
	if (graph->copies[path] > 1 && !positive_cover_overflows(&engine->positive))
		inserter_add_repeat(&engine->inserter, path);
	return comparing;
}

/* Absorbs paths one at a time, until the others are better absorbed together. */
static void
absorb_singly(Engine *engine)
{
	SingleTrial trial = {.began = engine->runtime.work};

	while (has_paths_to_absorb(engine))
	{
		if (trial.done > 1 && engine->options.strategy == STRATEGY_CHEAPEST &&
			trial_gives_way(&engine->costs, &trial))
			return;
		trial_note_path(&trial, &engine->runtime, absorb_next(engine));
	}
	note_trial_success(&engine->costs, &trial);
}

static void
absorb_inserts(Engine *engine)
{
	ValidationGraph *graph = &engine->graph;
	Strategy strategy = engine->options.strategy;

	for (size_t i = 0; i < graph->ntouched && !positive_cover_overflows(&engine->positive); i++)
		if (graph->copies[graph->touched[i]] > 1)
			inserter_add_repeat(&engine->inserter, graph->touched[i]);

	if (has_paths_to_absorb(engine) &&
		(strategy == STRATEGY_CHEAPEST ? !batch_is_large(&engine->costs)
									   : strategy == STRATEGY_SCAN || strategy == STRATEGY_EDGES))
		absorb_singly(engine);
	if (has_paths_to_absorb(engine))
		absorb_together(engine);
}

/* Returns false if it left the covers for a search to finish. */
static bool
absorb_deletes(Engine *engine)
{
	NegativeCover *negative = &engine->negative;
	Work start = engine->runtime.work;
	FieldSet lost;

	for (size_t done = 0; negative->nlost > 0; done++)
	{
		if (positive_cover_overflows(&engine->positive) ||
			search_is_cheaper(engine, start, done, negative->nlost))
			return false;
		negative_cover_take_lost(negative, lost);
		if (!inserter_restore_witness(&engine->inserter, lost) &&
			expire_agree_set(negative, &engine->positive, lost))
			inserter_invalidate_cache(&engine->inserter, lost);
	}
	return true;
}

static inline bool
is_consistent(const Engine *engine)
{
	const ValidationGraph *graph = &engine->graph;

	return graph->first_new == graph->npaths && graph->nlinked == graph->npaths - graph->nempty &&
		   negative_cover_is_witnessed(&engine->negative);
}

static void
settle_exactly(Engine *engine)
{
	if (engine->settled)
	{
		negative_cover_prune(&engine->negative, engine->positive.targets);
		absorb_inserts(engine);

		/* A cover may overflow in the middle of a batch and not at its end.  A search decides. */
		engine->settled = absorb_deletes(engine) && !positive_cover_overflows(&engine->positive);
	}
	if (!engine->settled)
	{
		negative_cover_drop_lost(&engine->negative);
		inserter_invalidate_cache(&engine->inserter, engine->graph.all_fields);
		search(engine, 0);
		engine->settled = !positive_cover_overflows(&engine->positive);
	}
}

static void
settle_approximately(Engine *engine)
{
	negative_cover_free(&engine->negative);
	negative_cover_init(&engine->negative, &engine->graph);
	graph_link_all(&engine->graph);
	approximate_cover_settle(&engine->approximate, &engine->progress);
	engine->progress = 1;
	engine->searches = engine->approximate.searches;
	engine->settled = !positive_cover_overflows(&engine->positive);
}

/* Brings the answer up to date.  Unless that succeeds, there is no answer to read. */
EngineStatus
engine_settle(Engine *engine)
{
	if (engine->graph.nnegative > 0)
		return ENGINE_MISSING_ROW;

	unlink_empty_paths(engine);
	if (is_approximate(engine))
		settle_approximately(engine);
	else
		settle_exactly(engine);
	graph_forget_touched(&engine->graph);
	ENGINE_ASSERT(is_consistent(engine));
	return engine->settled ? ENGINE_SETTLED : ENGINE_TOO_MANY_RESULTS;
}

/*
 * Takes the place of the first settling, or the last engine_search, of an exact engine, for a
 * caller that wants one answer by left side.  That is a sorted grouped list.  Afterwards the engine
 * takes no more changes.
 */
EngineStatus
engine_settle_grouped(Engine *engine, const SetList **answer)
{
	PositiveCover *positive = &engine->positive;

	ENGINE_ASSERT(!is_approximate(engine) && engine->graph.nnegative == 0);
	positive->max_count = engine->options.max_results;
	unlink_empty_paths(engine);
	graph_link_all(&engine->graph);
	search_all(&engine->negative, positive, 0, engine->team, &engine->progress);
	if (positive_cover_overflows(positive))
		return ENGINE_TOO_MANY_RESULTS;
	grouped_list_sort(&engine->runtime, &positive->grouped);
	*answer = &positive->grouped;
	return ENGINE_SETTLED;
}

/*
 * Tells the engine of the agree set of two rows that it does not have.  Like a lost set, it is in
 * force without a witness.  From now on the engine can only search, and must not settle.
 */
void
engine_refute(Engine *engine, const FieldWord *agree)
{
	negative_cover_add(&engine->negative, agree, (Witness){NO_PATH, NO_PATH});
}

/* Keeps those of "rhs" for which no agree set that the engine knows refutes the left side. */
void
engine_keep_unrefuted(Engine *engine, const FieldWord *lhs, FieldWord *rhs)
{
	set_list_closure(&engine->runtime, &engine->negative.sets, lhs, rhs);
}

/*
 * Finds the answer for the rows, which may be inserted but not deleted, and for the sets from
 * engine_refute.  If there are too many results, those that are listed still belong to the answer.
 */
EngineStatus
engine_search(Engine *engine, size_t max_results)
{
	ValidationGraph *graph = &engine->graph;

	ENGINE_ASSERT(!is_approximate(engine) && graph->nnegative == 0);
	engine->positive.max_count = max_results;
	search(engine, engine->settled ? graph->first_new : 0);
	engine->settled = !positive_cover_overflows(&engine->positive);
	return engine->settled ? ENGINE_SETTLED : ENGINE_TOO_MANY_RESULTS;
}

const EngineOptions *
engine_options(const Engine *engine)
{
	return &engine->options;
}

/* The minimal left sides of a field, smallest first.  The list lasts until the next settling. */
const SetList *
engine_left_sides(Engine *engine, int rhs)
{
	return positive_cover_sorted(&engine->positive, rhs);
}

/* A number that stays the same only while the field's left sides do. */
uint64_t
engine_version(const Engine *engine, int rhs)
{
	return engine->positive.rhs[rhs].version;
}

static int64_t
known_witness(const Engine *engine, const FieldWord *lhs, int rhs)
{
	const SetList *sets = &engine->negative.sets;
	size_t end = sets->count;

	while (end > 0 && (set_has(set_list_at(sets, end - 1), rhs) ||
					   !set_is_subset(sets->words, lhs, set_list_at(sets, end - 1))))
		end--;
	return end > 0 ? (int64_t) end - 1 : NO_WITNESS;
}

/*
 * Finds two rows that break a dependency within max_lhs, or NO_WITNESS if it holds, which with
 * max_error it may do in spite of such rows.  The number that stands for them lasts until the next
 * change.
 */
int64_t
engine_find_witness(Engine *engine, const FieldWord *lhs, int rhs)
{
	FieldSet unrefuted = {0};

	if (!is_approximate(engine))
		return known_witness(engine, lhs, rhs);
	if (positive_cover_determines(&engine->positive, lhs, rhs))
		return NO_WITNESS;
	set_add(unrefuted, rhs);
	if (known_witness(engine, lhs, rhs) == NO_WITNESS)
		find_witnesses(&engine->negative, lhs, unrefuted);

	/* What no two paths break is broken by the copies of one. */
	if (known_witness(engine, lhs, rhs) == NO_WITNESS)
		negative_cover_add_repeats(&engine->negative, engine->positive.targets);
	return known_witness(engine, lhs, rhs);
}

const Code *
engine_witness_row(const Engine *engine, int64_t witness, bool younger)
{
	Witness pair = engine->negative.witnesses[witness];

	return graph_row(&engine->graph, (pair.a > pair.b) == younger ? pair.a : pair.b);
}

/* May be called from the host's poll callback. */
EngineStats
engine_stats(const Engine *engine)
{
	const PositiveCover *positive = &engine->positive;
	EngineStats stats = {
		.rows = engine->graph.nrows,
		.distinct_rows = engine->graph.npaths - engine->graph.nempty,
		.keys = positive->rhs[positive->nrhs - 1].lhs.count,
		.searches = engine->searches,
		.progress = LESSER(engine->progress, 1),
	};

	stats.dependencies = positive->count - LESSER(stats.keys, positive->count);
	for (int i = 0; i < NUM_CASES; i++)
		stats.cases[i] = engine->cases[i];
	return stats;
}
