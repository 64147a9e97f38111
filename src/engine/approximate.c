/*
 * approximate.c
 *	  Finds the minimal left sides whose g3 error is within a limit.
 *
 * As in search.c, they are minimal hitting sets, enumerated while the sets to hit are learnt.  No
 * single pair of rows refutes an approximate dependency, so the place of an agree set is taken by
 * a refuter: any left side that needs too many removals, as all its subsets then do.
 *
 * Splitting clusters costs more than counting in them, so right sides go through one tree together.
 * Each has its own refuters and asks for its own branches, and a left side takes the branches that
 * any of them asks for.  docs/engine.md has the argument.
 *
 * If their refuters outgrow the memory, half of the right sides are put off, and searched again
 * later.  Their left sides within the fields that were finished are not reported a second time.
 */
#include "approximate.h"

#include <stdlib.h>

#include "removal_counter.h"

/* What one right side knows about the first so many fields of the present left side. */
typedef struct SideState
{
	SetList refuters;	 /* those that lack at most one of them */
	FieldSet candidates; /* the fields that may be added below */
	FieldSet branches;	 /* the candidates of which a left side that holds must have one */
} SideState;

typedef struct RankedField
{
	uint64_t pairs; /* of rows that agree on it */
	int field;
} RankedField;

typedef struct RefuterSearch
{
	Runtime *runtime;
	const ApproximateSearch *request;
	RemovalCounter counter; /* which also lists the present right sides */
	int nfields;
	int words;
	RankedField *order; /* the least selective first */
	SideState **states; /* by depth, or NULL until that is reached, and then by side */
	FieldWord *reach;	/* scratch space, with a set for each field */

	FieldSet waiting;  /* the right sides that are yet to be taken */
	int max_sides;	   /* that are taken together */
	SetList *reported; /* by right side, the fields finished each time it was put off */

	FieldSet lhs;
	double progress_step; /* the branch on the field of rank i makes 2i + 1 of them */
	bool interrupted;	  /* by the caller, for the present right sides */
	bool ended;			  /* by the caller, for good */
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
	for (int field = 0; field < search->nfields; field++)
		search->order[field] = (RankedField){removal_counter_pairs(&search->counter, field), field};
	qsort(search->order, search->nfields, sizeof(RankedField), compare_ranks);
}

static SideState *
states_at(RefuterSearch *search, int depth)
{
	int nsides = search->max_sides;

	if (search->states[depth] == NULL)
	{
		search->states[depth] = runtime_resize(search->runtime, NULL, nsides, sizeof(SideState));
		for (int side = 0; side < nsides; side++)
			search->states[depth][side].refuters = set_list_empty(search->words);
	}
	return search->states[depth];
}

/* Keeps a right side's last count, if the caller wants it. */
static void
remember(const RefuterSearch *search, int side, const FieldWord *lhs)
{
	int64_t removals = (int64_t) search->counter.removals[side];
	bool holds = removals <= (int64_t) search->request->max_removals;

	if (search->request->known != NULL)
		removal_bounds_add(search->runtime, &search->request->known[search->counter.rhs[side]], lhs,
						   (RemovalBound){.least = removals,
										  .most = holds ? removals : UNBOUNDED,
										  .holds = holds});
}

static void
report(RefuterSearch *search, int side, size_t removals)
{
	const ApproximateSearch *request = search->request;
	const SetList *reported = &search->reported[search->counter.rhs[side]];

	for (size_t i = 0; i < reported->count; i++)
		if (set_is_subset(search->words, search->lhs, set_list_at(reported, i)))
			return;
	if (!search->ended &&
		!request->found(request->arg, search->lhs, search->counter.rhs[side], removals))
		search->ended = search->interrupted = true;
}

/* Reports the left side if it is known to hold.  Returns whether it is. */
static bool
recall(RefuterSearch *search, int side)
{
	const RemovalBounds *known = search->request->known;
	const RemovalBound *bound =
		known != NULL ? removal_bounds_find(&known[search->counter.rhs[side]], search->lhs) : NULL;

	ENGINE_ASSERT(bound == NULL || bound->holds);
	if (bound != NULL)
		report(search, side, (size_t) bound->most);
	return bound != NULL;
}

/* Reports the left side where it holds, and returns the right sides for which it does not. */
static Sides
decide(RefuterSearch *search, int depth, Sides sides)
{
	Sides failing;

	foreach_side(side, sides)
		if (recall(search, side))
			sides &= ~SIDE(side);
	failing = removal_counter_count(&search->counter, depth, sides);
	foreach_side(side, sides & ~failing)
	{
		remember(search, side, search->lhs);
		report(search, side, search->counter.removals[side]);
	}
	return failing;
}

static void
list_refuter(RefuterSearch *search, int depth, Sides sides, const FieldWord *refuter)
{
	foreach_side(side, sides)
	{
		remember(search, side, refuter);
		for (int above = 0; above <= depth; above++)
			set_list_append(search->runtime, &search->states[above][side].refuters, refuter);
	}
}

/*
 * The left side fails for some right sides.  This adds every field that leaves it failing for the
 * first of them.  Each of the others gets the last refuter on the way that is one for it too.
 */
static void
learn_refuters(RefuterSearch *search, int depth, Sides sides)
{
	int first = search->counter.rhs[__builtin_ctzll(sides)];
	FieldSet refuter;

	set_copy(search->words, refuter, search->lhs);
	removal_counter_begin_widening(&search->counter, depth);
	for (int i = 0; i < search->nfields; i++)
	{
		int field = search->order[i].field;
		Sides failing;

		if (field == first || set_has(refuter, field))
			continue;
		failing = removal_counter_widen(&search->counter, field, sides);
		if (failing == 0)
			continue;
		list_refuter(search, depth, sides & ~failing, refuter);
		set_add(refuter, field);
		sides = failing;
	}
	list_refuter(search, depth, sides, refuter);
}

/*
 * Keeps the refuters that still matter.  Each field of a minimal left side is the only one that
 * some refuter lacks, so this also drops the candidates that would leave a field without one.
 * Returns false if a field has none already.
 */
ALWAYS_INLINE bool
narrow_refuters(int words, RefuterSearch *search, const SetList *above, SideState *state)
{
	FieldWord *reach = search->reach;
	FieldWord *kept;
	FieldSet needed;
	size_t nkept = 0;

	set_list_reserve(search->runtime, &state->refuters, above->count);
	kept = state->refuters.sets;
	for (size_t i = 0; i < above->count; i++)
	{
		set_copy(words, kept + nkept * words, above->sets + i * words);
		nkept += set_is_nearly_subset(words, search->lhs, above->sets + i * words);
	}
	state->refuters.count = nkept;
	spend(search->runtime, (above->count + nkept + 8) * words * 2);

	set_clear(words, needed);
	foreach_field(field, words, search->lhs)
		set_clear(words, reach + (size_t) field * words);
	for (const FieldWord *refuter = kept; refuter < kept + nkept * words; refuter += words)
	{
		FieldSet lacking;

		set_subtract(words, lacking, search->lhs, refuter);
		set_union(words, needed, needed, lacking);
		if (!set_is_empty(words, lacking))
		{
			FieldWord *own = reach + (size_t) set_next(words, lacking, 0) * words;

			set_union(words, own, own, refuter);
		}
	}
	foreach_field(field, words, search->lhs)
		set_intersect(words, state->candidates, state->candidates, reach + (size_t) field * words);
	return set_equals(words, needed, search->lhs);
}

/*
 * Finds the fewest candidates that lead out of one refuter, or for the last field those that lead
 * out of all.  Returns false if no refuter holds the left side.
 */
ALWAYS_INLINE bool
choose_branches(int words, const RefuterSearch *search, int depth, SideState *state)
{
	bool is_last = depth + 1 == search->request->max_lhs;
	int fewest = search->nfields + 1;

	set_copy(words, state->branches, state->candidates);
	for (size_t i = 0; i < state->refuters.count && fewest > 0; i++)
	{
		const FieldWord *refuter = state->refuters.sets + i * words;
		FieldSet outside;

		if (!set_is_subset(words, search->lhs, refuter))
			continue;
		set_subtract(words, outside, is_last ? state->branches : state->candidates, refuter);
		if (set_size(words, outside) >= fewest)
			continue;
		fewest = set_size(words, outside);
		set_copy(words, state->branches, outside);
	}
	return fewest <= search->nfields;
}

/*
 * Widening tries every field, which near max_lhs costs more than the few counts that it saves.  But
 * a caller that keeps the bounds pays for each of them again and again.
 */
static bool
is_worth_widening(const ApproximateSearch *request, int depth)
{
	return request->max_lhs - depth > (request->known != NULL ? 0 : 1);
}

/* Decides the left side, and returns the right sides for which it fails, with their branches. */
static Sides
find_branches(RefuterSearch *search, int depth, Sides sides)
{
	SideState *states = search->states[depth];
	Sides unknown = 0;
	Sides failing;

	foreach_side(side, sides)
		if (!BY_WIDTH(choose_branches, search->words, search, depth, &states[side]))
			unknown |= SIDE(side);
	failing = decide(search, depth, unknown);

	if (failing != 0 && is_worth_widening(search->request, depth))
		learn_refuters(search, depth, failing);
	else
		list_refuter(search, depth, failing, search->lhs);
	foreach_side(side, failing)
		BY_WIDTH(choose_branches, search->words, search, depth, &states[side]);
	return (sides & ~unknown) | failing;
}

/* Frees the refuters of the sides from "first" on. */
static void
free_refuters(RefuterSearch *search, int first)
{
	for (int depth = 0; depth <= search->nfields && search->states[depth] != NULL; depth++)
		for (int side = first; side < search->max_sides; side++)
			set_list_free(search->runtime, &search->states[depth][side].refuters);
}

static bool
refuters_can_double(const RefuterSearch *search)
{
	size_t count = 0;

	ENGINE_ASSERT(search->states[0] != NULL);
	for (int depth = 0; depth <= search->nfields && search->states[depth] != NULL; depth++)
		for (int side = 0; side < search->max_sides; side++)
			count += search->states[depth][side].refuters.capacity;
	return search->request->has_room(search->request->arg,
									 count * search->words * sizeof(FieldWord));
}

/* Called once all left sides within "searched" are reported.  Returns the sides that go on. */
static Sides
fit_sides_to_memory(RefuterSearch *search, Sides sides, const FieldWord *searched)
{
	int kept = search->max_sides / 2;

	if (kept == 0 || search->request->has_room == NULL || refuters_can_double(search))
		return sides;
	foreach_side(side, sides & ~FIRST_SIDES(kept))
	{
		set_add(search->waiting, search->counter.rhs[side]);
		set_list_append(search->runtime, &search->reported[search->counter.rhs[side]], searched);
	}
	free_refuters(search, kept);
	search->max_sides = kept;
	return sides & FIRST_SIDES(kept);
}

static void visit(RefuterSearch *search, int depth, Sides sides);

/* A left side of max_lhs fields has nothing below it, and no other needs it as a refuter. */
static void
visit_last(RefuterSearch *search, int depth, int field, Sides sides)
{
	foreach_side(side, sides)
		if (!set_has(search->states[depth - 1][side].branches, field))
			sides &= ~SIDE(side);
	removal_counter_enter(&search->counter, depth, field, sides);
	foreach_side(side, decide(search, depth, sides))
		remember(search, side, search->lhs);
}

/* The left side has got a further field, and may get those that are allowed. */
static void
visit_branch(RefuterSearch *search, int depth, int field, Sides sides, const FieldWord *allowed)
{
	SideState *states = states_at(search, depth);
	int words = search->words;

	foreach_side(side, sides)
	{
		const SideState *above = &search->states[depth - 1][side];
		bool may_hold =
			set_has(above->candidates, field) &&
			(set_has(above->branches, field) || set_overlaps(words, above->branches, allowed));

		set_intersect(words, states[side].candidates, above->candidates, allowed);
		if (!may_hold || !BY_WIDTH(narrow_refuters, words, search, &above->refuters, &states[side]))
			sides &= ~SIDE(side);
	}
	removal_counter_enter(&search->counter, depth, field, sides);
	visit(search, depth, sides);
}

static void
visit(RefuterSearch *search, int depth, Sides sides)
{
	const ApproximateSearch *request = search->request;
	int words = search->words;
	FieldSet branches = {0};
	FieldSet allowed = {0};

	sides = find_branches(search, depth, sides);
	if (sides == 0 || depth == request->max_lhs)
		return;
	foreach_side(side, sides)
	{
		set_union(words, branches, branches, search->states[depth][side].branches);
		set_union(words, allowed, allowed, search->states[depth][side].candidates);
	}
	set_subtract(words, allowed, allowed, branches);

	for (int i = 0; i < search->nfields && !search->interrupted; i++)
	{
		int field = search->order[i].field;

		if (depth == 0 && request->progress != NULL)
			*request->progress =
				LESSER(*request->progress + search->progress_step * (2 * i + 1), 1);
		if (!set_has(branches, field))
			continue;
		search->interrupted = request->check_in != NULL && !request->check_in(request->arg);
		if (search->interrupted)
			break;
		if (depth == 0)
			sides = fit_sides_to_memory(search, sides, allowed);
		set_add(search->lhs, field);
		if (depth + 1 == request->max_lhs)
			visit_last(search, depth + 1, field, sides);
		else
			visit_branch(search, depth + 1, field, sides, allowed);
		set_remove(search->lhs, field);
		set_add(allowed, field);
	}
}

static void
begin_side(RefuterSearch *search, int side, int rhs)
{
	const RemovalBounds *known = search->request->known;
	SideState *state = &states_at(search, 0)[side];

	search->counter.rhs[side] = rhs;
	state->refuters.count = 0;
	for (size_t i = 0; known != NULL && i < known[rhs].left_sides.count; i++)
		if (!known[rhs].bounds[i].holds)
			set_list_append(search->runtime, &state->refuters,
							set_list_at(&known[rhs].left_sides, i));
	set_clear(search->words, state->candidates);
	for (int field = 0; field < search->nfields; field++)
		if (field != rhs)
			set_add(state->candidates, field);
}

/* Takes the right sides as many at a time as can go together. */
static void
search_right_sides(RefuterSearch *search, const FieldWord *right_sides)
{
	int total = set_size(search->words, right_sides);

	search->interrupted = false;
	set_copy(search->words, search->waiting, right_sides);
	foreach_field(rhs, search->words, right_sides)
		search->reported[rhs].count = 0;
	while (!set_is_empty(search->words, search->waiting) && !search->interrupted)
	{
		int nsides = LESSER(set_size(search->words, search->waiting), search->max_sides);

		ENGINE_ASSERT(nsides > 0);
		for (int side = 0; side < nsides; side++)
		{
			int rhs = set_next(search->words, search->waiting, 0);

			set_remove(search->waiting, rhs);
			begin_side(search, side, rhs);
		}
		search->progress_step =
			(double) nsides / total / GREATER(search->nfields * search->nfields, 1);
		removal_counter_enter(&search->counter, 0, -1, FIRST_SIDES(nsides));
		visit(search, 0, FIRST_SIDES(nsides));
	}
}

void
search_approximately(Runtime *runtime, const ApproximateSearch *request)
{
	int nfields = request->columns->nfields;
	RefuterSearch search = {runtime, request, .nfields = nfields, .words = SET_WORDS(nfields)};
	Splitter splitter;
	FieldSet sides;

	if (request->progress != NULL)
		*request->progress = 0;
	if (request->splitter != NULL)
		splitter = *request->splitter;
	else
		splitter_init(&splitter, runtime, request->columns, request->distinct_nulls);
	removal_counter_init(&search.counter, &splitter, request->max_removals);
	search.counter.has_room = request->has_room;
	search.counter.arg = request->arg;
	search.order = runtime_resize(runtime, NULL, nfields, sizeof(RankedField));
	search.states = runtime_zeroed(runtime, nfields + 1, sizeof(SideState *));
	search.reach = runtime_resize(runtime, NULL, nfields, search.words * sizeof(FieldWord));
	search.max_sides = LESSER(nfields + 1, MAX_SIDES);
	search.reported = runtime_resize(runtime, NULL, nfields + 1, sizeof(SetList));
	for (int rhs = 0; rhs <= nfields; rhs++)
		search.reported[rhs] = set_list_empty(search.words);
	order_fields(&search);

	if (request->next_sides == NULL)
		search_right_sides(&search, request->right_sides);
	while (request->next_sides != NULL && !search.ended && request->next_sides(request->arg, sides))
		search_right_sides(&search, sides);

	free_refuters(&search, 0);
	for (int i = 0; i <= nfields; i++)
	{
		runtime_free(runtime, search.states[i]);
		set_list_free(runtime, &search.reported[i]);
	}
	runtime_free(runtime, search.reported);
	removal_counter_free(&search.counter);
	runtime_free(runtime, search.order);
	runtime_free(runtime, search.states);
	runtime_free(runtime, search.reach);
}
