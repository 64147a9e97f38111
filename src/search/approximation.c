/*
 * approximation.c
 *	  Runs the engine's approximate search, and sorts what it finds.
 */
#include "compat.h"

#include "coded/paged_clusters.h"
#include "coded/paged_columns.h"
#include "engine/shared_approximate.h"
#include "rows/engine_host.h"
#include "search/approximation.h"
#include "search/parallel_search.h"

/* Besides clusters for each field of a left side, the search has those of all rows and two more. */
#define OTHER_LEVELS 3

typedef struct Collector
{
	Budget *budget;
	Runtime runtime;
	Approximations *found;
	Size capacity;
	RowId nrows;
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

static void
start_over(void *arg)
{
	Approximations *found = ((Collector *) arg)->found;

	found->count = found->left_sides.count = 0;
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

/* The file may have any number of rows. */
Approximations *
approximations_find(Budget *budget, RowFile *rows, const DiscoveryOptions *options)
{
	Pager *pager = pager_create(budget);
	Columns columns = columns_read(pager, rows);
	Approximations *found = palloc0(sizeof(Approximations));
	Collector collector = {.budget = budget,
						   .runtime.host = budget_engine_host(budget),
						   .found = found,
						   .nrows = columns.nrows};
	Splitter splitter;
	ApproximateSearch search = {.columns = &columns,
								.distinct_nulls = options->distinct_nulls,
								.splitter = &splitter,
								.max_lhs = options->max_lhs,
								.max_removals = removals_within(options->max_error, columns.nrows),
								.found = collect,
								.start_over = start_over,
								.arg = &collector};

	found->left_sides = set_list_empty(SET_WORDS(columns.nfields));
	for (int rhs = 0; rhs <= columns.nfields; rhs++)
		if (rhs < columns.nfields ? options->dependencies : options->keys)
			set_add(search.right_sides, rhs);
	splitter_init_any(&splitter,
					  &(SplitterUse){pager, &collector.runtime, &columns, options->distinct_nulls,
									 Min(options->max_lhs, columns.nfields) + OTHER_LEVELS});
	search_approximately_with(&collector.runtime, &search,
							  parallel_search_team(budget, SEARCH_APPROXIMATE));
	budget_release(pager->budget);
	if (found->count > 1)
		qsort_interruptible(found->items, found->count, sizeof(Approximation),
							compare_approximations, &found->left_sides);
	return found;
}
