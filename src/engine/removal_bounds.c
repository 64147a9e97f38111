/*
 * removal_bounds.c
 *	  For one right side, some left sides with bounds on the rows to remove for each to hold.
 */
#include "removal_bounds.h"

#define MIN_SLOTS 16

/* Returns the left side's slot, or else the free one where it belongs. */
static size_t *
find_slot(const RemovalBounds *known, const FieldWord *lhs)
{
	int words = known->left_sides.words;
	size_t at = set_hash(words, lhs) & (known->nslots - 1);

	while (known->slots[at] != 0 &&
		   !set_equals(words, lhs, set_list_at(&known->left_sides, known->slots[at] - 1)))
		at = (at + 1) & (known->nslots - 1);
	return &known->slots[at];
}

static void
double_slots(Runtime *runtime, RemovalBounds *known)
{
	runtime_free(runtime, known->slots);
	known->nslots = GREATER(known->nslots * 2, MIN_SLOTS);
	known->slots = runtime_zeroed(runtime, known->nslots, sizeof(size_t));
	for (size_t i = 0; i < known->left_sides.count; i++)
	{
		*find_slot(known, set_list_at(&known->left_sides, i)) = i + 1;
		spend(runtime, 10);
	}
}

/* A left side that is listed already keeps the bound that it has. */
void
removal_bounds_add(Runtime *runtime, RemovalBounds *known, const FieldWord *lhs, RemovalBound bound)
{
	size_t count = known->left_sides.count;

	ENGINE_ASSERT(bound.least <= bound.most);
	if (removal_bounds_find(known, lhs) != NULL)
		return;
	if (count >= known->nslots / 2)
		double_slots(runtime, known);
	known->bounds =
		runtime_reserve(runtime, known->bounds, &known->capacity, count + 1, sizeof(RemovalBound));
	known->bounds[count] = bound;
	set_list_append(runtime, &known->left_sides, lhs);
	*find_slot(known, lhs) = count + 1;
}

/* Returns NULL if the left side is not listed. */
const RemovalBound *
removal_bounds_find(const RemovalBounds *known, const FieldWord *lhs)
{
	size_t place = known->nslots > 0 ? *find_slot(known, lhs) : 0;

	return place > 0 ? &known->bounds[place - 1] : NULL;
}

/* Empties the lists, and frees their memory. */
void
removal_bounds_clear(Runtime *runtime, RemovalBounds *known)
{
	int words = known->left_sides.words;

	for (size_t i = 0; i < known->left_sides.count; i++)
		removal_bound_drop_witnesses(runtime, &known->bounds[i]);
	set_list_free(runtime, &known->left_sides);
	runtime_free(runtime, known->bounds);
	runtime_free(runtime, known->slots);
	*known = (RemovalBounds){.left_sides = set_list_empty(words)};
}
