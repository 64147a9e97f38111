/*
 * settling.c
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
 *    for (shared_search.c).  A cover may be larger on its way through a batch than at the end, so
 *    only that search decides whether the answer is too large.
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
 * tests compare it with brute force.
 */
#include "batch_join.h"
#include "engine.h"
#include "engine_state.h"
#include "expiration.h"
#include "shared_search.h"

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
