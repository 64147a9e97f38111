/*
 * approximate.c
 *	  Finds the minimal left sides whose g3 error is within a limit.
 *
 * As in search.c, they are minimal hitting sets, enumerated while the sets to hit are learnt.  No
 * single pair of rows refutes an approximate dependency, so the place of an agree set is taken by
 * a refuter: any left side that needs too many removals, as all its subsets then do.
 * docs/engine.md has the argument.
 */
#include "approximate.h"

#include <stdlib.h>

/* A first try at refuting looks at this many rows, and so many more for each removal allowed. */
#define MIN_TRIAL_ROWS 1024
#define TRIAL_ROWS_PER_REMOVAL 16
#define TRIAL_GROWTH 8

/* What is known about the first so many fields of the present left side. */
typedef struct Depth
{
	int field;		  /* the last of them */
	SetList refuters; /* those that lack at most one of them */

	/* Those that conflict on the right side, from so many rows of the clusters above. */
	Clusters clusters;
	size_t rows_read;
	bool complete;
} Depth;

typedef struct RankedField
{
	uint64_t pairs; /* of rows that agree on it */
	int field;
} RankedField;

typedef struct RefuterSearch
{
	Runtime *runtime;
	const ApproximateSearch *request;
	Splitter splitter;
	int nfields;
	int words;
	RankedField *order; /* the least selective first */
	Depth *depths;
	Clusters trial;
	Clusters spare;

	int rhs;
	FieldSet lhs;
	bool ended; /* by the caller */
} RefuterSearch;

/* The most removals whose share of the rows, as it is reported, is within max_error. */
size_t
removals_within(double max_error, size_t nrows)
{
	size_t removals = LESSER((size_t) (max_error * (double) nrows) + 1, nrows);

	while (removals > 0 && (double) removals / (double) nrows > max_error)
		removals--;
	return removals;
}

static int
compare_ranks(const void *a, const void *b)
{
	const RankedField *left = a;
	const RankedField *right = b;

	if (left->pairs != right->pairs)
		return left->pairs > right->pairs ? -1 : 1;
	return left->field - right->field;
}

/* Later branches have more below them, so they should be the ones with small clusters. */
static void
order_fields(RefuterSearch *search)
{
	Clusters *all = &search->trial;

	clusters_of_all(&search->splitter, all);
	for (int field = 0; field < search->nfields; field++)
		search->order[field] =
			(RankedField){clusters_count_pairs(&search->splitter, all, field), field};
	qsort(search->order, search->nfields, sizeof(RankedField), compare_ranks);
}

/* Splits by one more field, and returns the removals that the result still needs. */
static size_t
split(RefuterSearch *search, const Clusters *source, size_t max_rows, int field, Clusters *result)
{
	clusters_split(&search->splitter, source, max_rows, field, result);
	return clusters_keep_conflicts(&search->splitter, result, search->rhs);
}

/*
 * Sees that a depth has so many rows in its clusters, or all that there are.  The first field
 * splits all rows, since the beginning of a table would have only pieces of its clusters.
 */
static const Depth *
extend_clusters(RefuterSearch *search, int depth, size_t wanted)
{
	Depth *here = &search->depths[depth];

	while (!here->complete && (here->rows_read == 0 || here->clusters.nrows < wanted))
	{
		const Depth *above;

		here->rows_read = depth == 1 || wanted >= MAX_ROWS
							  ? ALL_ROWS
							  : GREATER(wanted + wanted / 4, TRIAL_GROWTH * here->rows_read);
		above = extend_clusters(search, depth - 1, here->rows_read);
		split(search, &above->clusters, here->rows_read, here->field, &here->clusters);
		here->complete = above->complete && here->rows_read >= above->clusters.nrows;
	}
	return here;
}

static size_t
first_trial_rows(const RefuterSearch *search)
{
	return MIN_TRIAL_ROWS + TRIAL_ROWS_PER_REMOVAL * search->request->max_removals;
}

/*
 * Leaves conflicts of the left side in search->trial, and returns their removals.  Some of the
 * rows need no more removals than all do, so the count stops being exact once it is too high.
 */
static size_t
count_removals(RefuterSearch *search, int depth)
{
	for (size_t rows = first_trial_rows(search);; rows *= TRIAL_GROWTH)
	{
		const Depth *above = extend_clusters(search, depth - 1, rows);
		size_t removals =
			split(search, &above->clusters, rows, search->depths[depth].field, &search->trial);

		if (removals > search->request->max_removals ||
			(above->complete && rows >= above->clusters.nrows))
			return removals;
	}
}

static void
remember(const RefuterSearch *search, const FieldWord *lhs, size_t removals)
{
	bool holds = removals <= search->request->max_removals;

	if (search->request->known != NULL)
		removal_bounds_add(search->runtime, &search->request->known[search->rhs], lhs,
						   (RemovalBound){.least = (int64_t) removals,
										  .most = holds ? (int64_t) removals : UNBOUNDED,
										  .holds = holds});
}

static void
report(RefuterSearch *search, size_t removals)
{
	search->ended =
		!search->request->found(search->request->arg, search->lhs, search->rhs, removals);
}

/* Reports the left side if it is known to hold.  Returns whether it is. */
static bool
recall(RefuterSearch *search)
{
	const RemovalBounds *known = search->request->known;
	const RemovalBound *bound =
		known != NULL ? removal_bounds_find(&known[search->rhs], search->lhs) : NULL;

	ENGINE_ASSERT(bound == NULL || bound->holds);
	if (bound != NULL)
		report(search, (size_t) bound->most);
	return bound != NULL;
}

/*
 * Given conflicts of the left side and their removals, adds to it every field that leaves those too
 * many, and lists the result.
 */
static void
learn_refuter(RefuterSearch *search, int depth, const Clusters *conflicts, size_t removals)
{
	FieldSet refuter;

	set_copy(search->words, refuter, search->lhs);
	for (int i = 0; i < search->nfields; i++)
	{
		int field = search->order[i].field;
		Clusters narrower;
		size_t remaining;

		if (field == search->rhs || set_has(refuter, field))
			continue;
		remaining = split(search, conflicts, first_trial_rows(search), field, &search->spare);
		if (remaining <= search->request->max_removals)
			continue;
		removals = remaining;
		set_add(refuter, field);
		narrower = search->spare;
		search->spare = search->trial;
		search->trial = narrower;
		conflicts = &search->trial;
	}
	remember(search, refuter, removals);
	for (int above = 0; above <= depth; above++)
		set_list_append(search->runtime, &search->depths[above].refuters, refuter);
}

/* Keeps the refuters that still matter.  Returns whether each field is the one that some lack. */
ALWAYS_INLINE bool
narrow_refuters(int words, RefuterSearch *search, int depth)
{
	const SetList *above = &search->depths[depth - 1].refuters;
	SetList *kept = &search->depths[depth].refuters;
	FieldSet needed;

	set_clear(words, needed);
	set_list_reserve(search->runtime, kept, above->count);
	kept->count = 0;
	for (size_t i = 0; i < above->count; i++)
	{
		const FieldWord *refuter = above->sets + i * words;
		FieldSet lacking;

		set_subtract(words, lacking, search->lhs, refuter);
		if (!set_is_empty(words, lacking) && set_only_field(words, lacking) < 0)
			continue;
		set_union(words, needed, needed, lacking);
		set_copy(words, kept->sets + kept->count++ * words, refuter);
	}
	spend(search->runtime, (above->count + 8) * words * 2);
	return set_equals(words, needed, search->lhs);
}

/* Finds the fewest candidates that lead out of one refuter.  False if none holds the left side. */
static bool
choose_branches(const RefuterSearch *search, int depth, const FieldWord *candidates,
				FieldWord *branches)
{
	const SetList *refuters = &search->depths[depth].refuters;
	int fewest = search->nfields + 1;

	for (size_t i = 0; i < refuters->count && fewest > 0; i++)
	{
		FieldSet outside;

		if (!set_is_subset(search->words, search->lhs, set_list_at(refuters, i)))
			continue;
		set_subtract(search->words, outside, candidates, set_list_at(refuters, i));
		if (set_size(search->words, outside) >= fewest)
			continue;
		fewest = set_size(search->words, outside);
		set_copy(search->words, branches, outside);
	}
	return fewest <= search->nfields;
}

static void
visit(RefuterSearch *search, int depth, const FieldWord *candidates)
{
	const ApproximateSearch *request = search->request;
	FieldSet branches = {0};
	FieldSet allowed;

	search->ended = request->check_in != NULL && !request->check_in(request->arg);
	if (search->ended)
		return;
	while (!choose_branches(search, depth, candidates, branches))
	{
		size_t removals;

		if (recall(search))
			return;
		removals = count_removals(search, depth);

		/* Nothing is below the last depth, and growing a refuter costs as much as many trials. */
		if (removals > request->max_removals && depth < request->max_lhs)
		{
			learn_refuter(search, depth, &search->trial, removals);
			continue;
		}
		remember(search, search->lhs, removals);
		if (removals <= request->max_removals)
			report(search, removals);
		return;
	}

	set_subtract(search->words, allowed, candidates, branches);
	for (int i = 0; i < search->nfields && depth < request->max_lhs && !search->ended; i++)
	{
		int field = search->order[i].field;

		if (!set_has(branches, field))
			continue;
		search->depths[depth + 1].field = field;
		search->depths[depth + 1].rows_read = 0;
		search->depths[depth + 1].complete = false;
		set_add(search->lhs, field);
		if (BY_WIDTH(narrow_refuters, search->words, search, depth + 1))
			visit(search, depth + 1, allowed);
		set_remove(search->lhs, field);
		set_add(allowed, field);
	}
}

static void
search_right_side(RefuterSearch *search)
{
	const RemovalBounds *known = search->request->known;
	Depth *top = &search->depths[0];
	FieldSet candidates = {0};

	top->refuters.count = 0;
	for (size_t i = 0; known != NULL && i < known[search->rhs].left_sides.count; i++)
		if (!known[search->rhs].bounds[i].holds)
			set_list_append(search->runtime, &top->refuters,
							set_list_at(&known[search->rhs].left_sides, i));
	clusters_of_all(&search->splitter, &top->clusters);
	top->complete = true;

	/* Any refuter refutes the empty left side. */
	if (top->refuters.count == 0)
	{
		size_t removals;

		if (recall(search))
			return;
		removals = clusters_keep_conflicts(&search->splitter, &top->clusters, search->rhs);
		if (removals <= search->request->max_removals)
		{
			remember(search, search->lhs, removals);
			report(search, removals);
			return;
		}
		learn_refuter(search, 0, &top->clusters, removals);
	}
	for (int field = 0; field < search->nfields; field++)
		if (field != search->rhs)
			set_add(candidates, field);
	visit(search, 0, candidates);
}

static bool
go_to_next_side(RefuterSearch *search)
{
	const ApproximateSearch *request = search->request;

	search->rhs = request->next_side != NULL
					  ? request->next_side(request->arg)
					  : set_next(search->words, request->right_sides, search->rhs + 1);
	return search->rhs >= 0;
}

void
search_approximately(Runtime *runtime, const ApproximateSearch *request)
{
	int nfields = request->columns->nfields;
	RefuterSearch search = {runtime, request, .nfields = nfields, .words = SET_WORDS(nfields)};

	if (request->splitter != NULL)
		search.splitter = *request->splitter;
	else
		splitter_init(&search.splitter, runtime, request->columns, request->distinct_nulls);
	search.order = runtime_resize(runtime, NULL, nfields, sizeof(RankedField));
	search.depths = runtime_resize(runtime, NULL, nfields + 1, sizeof(Depth));
	for (int depth = 0; depth <= nfields; depth++)
		search.depths[depth] = (Depth){.refuters = set_list_empty(search.words)};
	order_fields(&search);

	for (search.rhs = -1; !search.ended && go_to_next_side(&search);)
	{
		if (request->progress != NULL)
			*request->progress = (double) search.rhs / (nfields + 1);
		search_right_side(&search);
	}

	for (int depth = 0; depth <= nfields; depth++)
	{
		set_list_free(runtime, &search.depths[depth].refuters);
		clusters_free(&search.splitter, &search.depths[depth].clusters);
	}
	clusters_free(&search.splitter, &search.trial);
	clusters_free(&search.splitter, &search.spare);
	splitter_free(&search.splitter);
	runtime_free(runtime, search.order);
	runtime_free(runtime, search.depths);
}
