/*
 * approximation.c
 *	  Runs the engine's approximate search, and sorts what it finds.
 */
#include "compat.h"

#include "engine/approximate.h"
#include "rows/approximation.h"
#include "rows/engine_host.h"
#include "rows/paged_clusters.h"
#include "rows/paged_columns.h"
#include "support/progress.h"

/* Besides clusters for each field of a left side, the search has those of all rows and two more. */
#define OTHER_LEVELS 3

#define PROGRESS_STEPS 1000

typedef struct Collector
{
	Budget *budget;
	Runtime runtime;
	Approximations *found;
	Size capacity;
	RowId nrows;
	EngineHost budget_host;
	double progress;
} Collector;

static bool
collect(void *arg, const FieldWord *lhs, int rhs, size_t removals)
{
	Collector *collector = arg;
	Approximations *found = collector->found;

	if (found->count == (Size) collector->budget->max_results)
		budget_too_many_results(collector->budget);
	found->items = budget_reserve(collector->budget, found->items, &collector->capacity,
								  found->count + 1, sizeof(Approximation));
	found->items[found->count++] =
		(Approximation){found->left_sides.count, set_size(found->left_sides.words, lhs), rhs,
						(double) removals / Max(collector->nrows, 1)};
	set_list_append(&collector->runtime, &found->left_sides, lhs);
	return true;
}

static int
compare_approximations(const void *a, const void *b, void *arg)
{
	const Approximation *left = a;
	const Approximation *right = b;
	const SetList *sets = arg;

	if (left->size != right->size)
		return left->size - right->size;
	if (set_equals(sets->words, set_list_at(sets, left->lhs), set_list_at(sets, right->lhs)))
		return left->rhs - right->rhs;
	return set_precedes(sets->words, set_list_at(sets, left->lhs), set_list_at(sets, right->lhs))
			   ? -1
			   : 1;
}

static void *
resize_for_search(void *arg, void *block, size_t size)
{
	const EngineHost *host = &((const Collector *) arg)->budget_host;

	return host->resize(host->arg, block, size);
}

static void
poll_for_search(void *arg)
{
	const Collector *collector = arg;

	progress_set((int64) (collector->progress * PROGRESS_STEPS));
	collector->budget_host.poll(collector->budget_host.arg);
}

/* The file may have any number of rows. */
Approximations *
approximations_find(Budget *budget, RowFile *rows, const DiscoveryOptions *options)
{
	Pager *pager = pager_create(budget);
	Columns columns = columns_read(pager, rows);
	Approximations *found = palloc0(sizeof(Approximations));
	Collector collector = {.budget = budget,
						   .runtime.host = {resize_for_search, poll_for_search, &collector},
						   .found = found,
						   .nrows = columns.nrows,
						   .budget_host = budget_engine_host(budget)};
	Splitter splitter;
	ApproximateSearch search = {.columns = &columns,
								.distinct_nulls = options->distinct_nulls,
								.splitter = &splitter,
								.max_lhs = options->max_lhs,
								.max_removals = removals_within(options->max_error, columns.nrows),
								.progress = &collector.progress,
								.found = collect,
								.arg = &collector};

	found->left_sides = set_list_empty(SET_WORDS(columns.nfields));
	for (int rhs = 0; rhs <= columns.nfields; rhs++)
		if (rhs < columns.nfields ? options->dependencies : options->keys)
			set_add(search.right_sides, rhs);
	splitter_init_any(&splitter,
					  &(SplitterUse){pager, &collector.runtime, &columns, options->distinct_nulls,
									 Min(options->max_lhs, columns.nfields) + OTHER_LEVELS});
	progress_phase("searching", PROGRESS_STEPS);
	search_approximately(&collector.runtime, &search);
	budget_release(pager->budget);
	if (found->count > 1)
		qsort_interruptible(found->items, found->count, sizeof(Approximation),
							compare_approximations, &found->left_sides);
	return found;
}
