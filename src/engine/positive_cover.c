/*
 * positive_cover.c
 *	  Keeps the lists of left sides minimal as dependencies break and heal.
 */
#include "positive_cover.h"

/* The caller goes on to set the fields, the targets and the limits. */
void
positive_cover_init(PositiveCover *cover, Runtime *runtime, int nfields)
{
	int words = SET_WORDS(nfields);

	*cover = (PositiveCover){
		.runtime = runtime,
		.words = words,
		.nrhs = nfields + 1,
		.rhs = runtime_zeroed(runtime, nfields + 1, sizeof(RightSide)),
		.grouped = grouped_list_empty(words),
		.broken = set_list_empty(words),
		.near = set_list_empty(words),
	};
	for (int rhs = 0; rhs < cover->nrhs; rhs++)
		cover->rhs[rhs].lhs = set_list_empty(words);
}

/* The observer is not told. */
void
positive_cover_clear_right_side(PositiveCover *cover, int rhs)
{
	cover->count -= cover->rhs[rhs].lhs.count;
	set_list_free(cover->runtime, &cover->rhs[rhs].lhs);
	cover->rhs[rhs].nsorted = 0;
	cover->rhs[rhs].version++;
}

void
positive_cover_clear(PositiveCover *cover)
{
	for (int rhs = 0; rhs < cover->nrhs; rhs++)
		positive_cover_clear_right_side(cover, rhs);
	set_list_free(cover->runtime, &cover->grouped);
	cover->count = 0;
	cover->would_overflow = false;
}

void
positive_cover_free(PositiveCover *cover)
{
	positive_cover_clear(cover);
	runtime_free(cover->runtime, cover->rhs);
	set_list_free(cover->runtime, &cover->broken);
	set_list_free(cover->runtime, &cover->near);
}

/* Left sides are added at the end and removed in place, so only the new ones need sorting. */
const SetList *
positive_cover_sorted(PositiveCover *cover, int rhs)
{
	RightSide *side = &cover->rhs[rhs];

	set_list_sort_rest(cover->runtime, &side->lhs, side->nsorted);
	side->nsorted = side->lhs.count;
	return &side->lhs;
}

static void
note_change(PositiveCover *cover, const FieldWord *lhs, int rhs, int change)
{
	cover->count += change;
	cover->rhs[rhs].version++;
	if (cover->observer != NULL)
		cover->observer(cover->observer_arg, lhs, change);
}

void
positive_cover_add(PositiveCover *cover, const FieldWord *lhs, int rhs)
{
	set_list_append(cover->runtime, &cover->rhs[rhs].lhs, lhs);
	note_change(cover, lhs, rhs, 1);
}

/* Moves the dependencies of the grouped list to their right sides, which have none yet. */
void
positive_cover_ungroup(PositiveCover *cover)
{
	int right_sides[MAX_FIELDS + 1];

	cover->count = 0;
	for (size_t i = 0; i < cover->grouped.count; i++)
	{
		int count =
			set_to_array(cover->words, grouped_right_sides(&cover->grouped, i), right_sides);

		for (int at = 0; at < count; at++)
			positive_cover_add(cover, set_list_at(&cover->grouped, i), right_sides[at]);
		spend(cover->runtime, (Work) count * 8);
	}
	set_list_free(cover->runtime, &cover->grouped);
}

ALWAYS_INLINE void
remove_supersets(int words, PositiveCover *cover, const FieldWord *lhs, int rhs)
{
	RightSide *side = &cover->rhs[rhs];
	FieldWord *sets = side->lhs.sets;
	size_t count = side->lhs.count;
	size_t nsorted = side->nsorted;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		if (set_is_subset(words, lhs, sets + i * words))
		{
			note_change(cover, sets + i * words, rhs, -1);
			side->nsorted -= i < nsorted;
		}
		else
			set_copy(words, sets + kept++ * words, sets + i * words);
	}
	side->lhs.count = kept;
}

/* Adds a dependency that has begun to hold, in place of those it makes redundant. */
void
positive_cover_generalize(PositiveCover *cover, const FieldWord *lhs, int rhs)
{
	spend(cover->runtime, cover->rhs[rhs].lhs.count / 2);
	BY_WIDTH(remove_supersets, cover->words, cover, lhs, rhs);
	positive_cover_add(cover, lhs, rhs);
}

/* Starts counting how many of the present dependencies get broken. */
void
positive_cover_start_row(PositiveCover *cover)
{
	for (int rhs = 0; rhs < cover->nrhs; rhs++)
	{
		cover->rhs[rhs].nstanding = cover->rhs[rhs].lhs.count;
		cover->rhs[rhs].nbroken = 0;
	}
}

/*
 * Moves the left sides within "agree" to cover->broken, and puts in cover->near the complements
 * of those that have one field outside it.  The rest keep their order.
 */
ALWAYS_INLINE void
take_broken(int words, PositiveCover *cover, const FieldWord *agree, RightSide *side)
{
	FieldWord *sets = side->lhs.sets;
	size_t count = side->lhs.count;
	size_t nstanding = side->nstanding;
	size_t nsorted = side->nsorted;
	size_t kept = 0;
	FieldSet complement;
	FieldSet own; /* a copy, which the stores below cannot be taken to change */

	cover->broken.count = cover->near.count = 0;
	set_copy(words, own, agree);
	for (size_t i = 0; i < count; i++)
	{
		const FieldWord *lhs = sets + i * words;

		if (__builtin_expect(set_is_nearly_subset(words, lhs, own), 0))
		{
			if (set_is_subset(words, lhs, own))
			{
				set_list_append(cover->runtime, &cover->broken, lhs);
				side->nstanding -= i < nstanding;
				side->nbroken += i < nstanding;
				side->nsorted -= i < nsorted;
				continue;
			}
			set_subtract(words, complement, cover->fields, lhs);
			set_list_append(cover->runtime, &cover->near, complement);
		}
		set_copy(words, sets + kept++ * words, lhs);
	}
	side->lhs.count = kept;
}

/*
 * The upward search.  Replaces each dependency on "rhs" that an agree set refutes by its minimal
 * extensions with one field on which the two rows differ.  Gives up, with the cover incomplete,
 * once it overflows.
 */
void
positive_cover_specialize(PositiveCover *cover, const FieldWord *agree, int rhs)
{
	int words = cover->words;
	RightSide *side = &cover->rhs[rhs];

	spend(cover->runtime, side->lhs.count * words);
	BY_WIDTH(take_broken, words, cover, agree, side);

	for (size_t i = 0; i < cover->broken.count && !positive_cover_overflows(cover); i++)
	{
		FieldWord *lhs = set_list_at(&cover->broken, i);
		FieldSet extras;
		FieldSet unused;

		note_change(cover, lhs, rhs, -1);
		if (set_size(words, lhs) >= cover->max_lhs)
			continue;

		set_subtract(words, extras, cover->fields, agree);
		set_remove(extras, rhs);

		/* A near left side that has no other field of the agree set rules out its one extra. */
		set_intersect(words, unused, agree, cover->fields);
		set_subtract(words, unused, unused, lhs);
		set_list_closure(cover->runtime, &cover->near, unused, extras);
		spend(cover->runtime, 20);
		foreach_field(field, words, extras)
		{
			set_add(lhs, field);
			positive_cover_add(cover, lhs, rhs);
			set_remove(lhs, field);
		}
	}
}

/* Does "set" hold one of the left sides of "rhs"? */
bool
positive_cover_determines(const PositiveCover *cover, const FieldWord *set, int rhs)
{
	const SetList *list = &cover->rhs[rhs].lhs;

	spend(cover->runtime, list->count + 1);
	for (size_t i = 0; i < list->count; i++)
		if (set_is_subset(cover->words, set_list_at(list, i), set))
			return true;
	return false;
}

ALWAYS_INLINE size_t
count_overlapping(int words, const SetList *list, const FieldWord *set)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += set_overlaps(words, list->sets + i * words, set);
	return count;
}

/* The number of dependencies with one of these fields on the left. */
size_t
positive_cover_count_overlapping(const PositiveCover *cover, const FieldWord *set)
{
	size_t count = 0;

	for (int rhs = 0; rhs < cover->nrhs; rhs++)
		count += BY_WIDTH(count_overlapping, cover->words, &cover->rhs[rhs].lhs, set);
	spend(cover->runtime, cover->count / 2 + cover->nrhs);
	return count;
}
