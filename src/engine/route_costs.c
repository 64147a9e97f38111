/*
 * route_costs.c
 *	  What the routes for a batch have cost so far, and so what they would cost now.
 */
#include "route_costs.h"

#include <math.h>

/* In a join, a new path costs about as much as this many older ones. */
#define OLD_PATHS_PER_NEW 16

/* A join's cost says little once the paths have grown by this factor. */
#define JOIN_GROWTH 4

/* Smaller batches are always tried singly, since they may be what brings edges about. */
#define MIN_LARGE_BATCH 128

/* So many paths show what comparing costs to within this factor. */
#define TRIAL_PATHS 32
#define TRIAL_MARGIN 2

/*
 * Single paths are tried again after a multiple of the work that the last trial wasted.  A failure
 * may come from a passing change in the data, so the multiple starts small and doubles up to this.
 */
#define MAX_PATIENCE 64

static size_t
count_paths(const RouteCosts *costs)
{
	return costs->graph->npaths - costs->graph->nempty;
}

static size_t
count_waiting(const RouteCosts *costs)
{
	return costs->graph->npaths - costs->graph->first_new;
}

static double
search_rate(const RouteCosts *costs)
{
	return (double) costs->search_work / ((double) costs->search_paths + 1);
}

double
search_cost(const RouteCosts *costs)
{
	return search_rate(costs) * ((double) count_paths(costs) + 1);
}

/* A join applies each change of the answer, which is too slow if that outnumbers the paths. */
static bool
can_join(const RouteCosts *costs)
{
	return costs->positive->count <= count_paths(costs);
}

static double
join_size(const RouteCosts *costs, size_t nnew)
{
	return (double) nnew + (double) count_paths(costs) / OLD_PATHS_PER_NEW;
}

/* Without a join to go by, a new path is taken to cost what a path does in a search. */
double
join_cost(const RouteCosts *costs)
{
	bool is_known = count_paths(costs) < costs->join_paths * JOIN_GROWTH;

	if (!can_join(costs))
		return HUGE_VAL;
	return (is_known ? costs->join_rate : search_rate(costs)) *
		   join_size(costs, count_waiting(costs));
}

/*
 * Is it not even worth trying to absorb the waiting paths one at a time?  Once they are most of a
 * join's cost, edges can save little, and those take memory and time to build.
 */
bool
batch_is_large(const RouteCosts *costs)
{
	const ValidationGraph *graph = costs->graph;
	size_t nnew = count_waiting(costs);

	if (nnew > graph->nlinked + 16)
		return true;
	return nnew >= MIN_LARGE_BATCH &&
		   ((can_join(costs) && nnew * OLD_PATHS_PER_NEW > 2 * graph->nlinked) ||
			(graph->runtime->work < costs->large_until && (double) nnew > costs->large_batch));
}

/* A search that skipped the older paths gives only a lower bound on the cost of a whole one. */
void
note_search(RouteCosts *costs, Work work, bool whole)
{
	if (!whole && work <= costs->search_work)
		return;
	costs->search_work = work;
	costs->search_paths = count_paths(costs);
}

void
note_join(RouteCosts *costs, size_t nnew, Work work)
{
	costs->join_rate = (double) work / join_size(costs, nnew);
	costs->join_paths = count_paths(costs);
}

/*
 * Should the waiting paths be absorbed together?  At least two must be done.  If even comparing is
 * too costly, it will be so in later batches too, which then need no trial.  The costliest path is
 * left out of that judgment, since it may have rebuilt the edges.
 */
bool
trial_gives_way(RouteCosts *costs, const SingleTrial *trial)
{
	Work now = costs->graph->runtime->work;
	double together = LESSER(join_cost(costs), search_cost(costs));
	double usual = (double) (trial->comparing - trial->most_comparing) / (double) trial->done;
	double large_batch = TRIAL_MARGIN * together / (usual + 1);
	size_t remaining = count_waiting(costs);

	if ((trial->done < TRIAL_PATHS || (double) remaining <= large_batch) &&
		!should_give_way(together, now - trial->after_first, trial->done - 1, remaining))
		return false;
	costs->large_batch = large_batch;
	costs->patience = LESSER(2 * costs->patience + 1, MAX_PATIENCE);
	costs->large_until = now + (now - trial->began) * costs->patience;
	return true;
}

/* To be called when a trial has absorbed the whole batch. */
void
note_trial_success(RouteCosts *costs, const SingleTrial *trial)
{
	if (trial->done >= MIN_LARGE_BATCH)
		costs->patience = 0;
}
