/*
 * top_rows.c
 *	  Keeps the rows that rank highest, in bounded memory, while rows come and go.
 *
 * Rows are ordered by their rank, and then by a hash of their image.  The invariant is that all
 * rows at or above a floor are held, and no others.  So whether a row is held depends on that row
 * alone, and a delete undoes its insert even if it comes first.
 *
 * The floor rises when too many rows are held.  If all those above it go while others stay, the
 * rows must be read again.  That takes at least KEPT_ROWS deletes since the floor last rose.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "fields/dictionary.h"
#include "rules/top_rows.h"

#define KEPT_ROWS 2048

typedef struct Place
{
	int64 rank;
	uint64 hash;
} Place;

#define BOTTOM ((Place){PG_INT64_MIN, 0})

typedef struct HeldRow
{
	Place place;
	int64 copies;
} HeldRow;

struct TopRows
{
	Budget *budget;
	Dictionary *images; /* each after its rank, which takes IMAGE_OFFSET bytes */
	HeldRow *held;		/* by the code of the image */
	Size capacity;
	Place floor;
	int64 rows_held;
	int64 rows_below;
};

#define IMAGE_OFFSET MAXALIGN(sizeof(int64))

/* It is freed with the budget. */
TopRows *
top_rows_create(Budget *budget)
{
	TopRows *top = budget_resize(budget, NULL, sizeof(TopRows));

	*top = (TopRows){budget, dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
					 .floor = BOTTOM};
	return top;
}

static inline bool
is_below(Place a, Place b)
{
	return a.rank != b.rank ? a.rank < b.rank : a.hash < b.hash;
}

static int
highest_first(const void *a, const void *b)
{
	return is_below(*(const Place *) a, *(const Place *) b) -
		   is_below(*(const Place *) b, *(const Place *) a);
}

/* Forgets the rows that have gone, and raises the floor as far as that leaves too many. */
static void
trim(TopRows *top)
{
	Code size = dictionary_size(top->images);
	Code *new_codes = palloc((size + 1) * sizeof(Code));
	Place *places = palloc(size * sizeof(Place));
	int count = 0;

	for (Code code = 1; code <= size; code++)
		if (top->held[code].copies != 0)
			places[count++] = top->held[code].place;
	if (count > KEPT_ROWS)
	{
		qsort(places, count, sizeof(Place), highest_first);
		top->floor = places[KEPT_ROWS - 1];
	}

	for (Code code = 1; code <= size; code++)
		new_codes[code] =
			top->held[code].copies != 0 && !is_below(top->held[code].place, top->floor);
	dictionary_keep_marked(top->images, new_codes);
	for (Code code = 1; code <= size; code++)
	{
		if (new_codes[code] != NULL_CODE)
			top->held[new_codes[code]] = top->held[code];
		else
		{
			top->rows_held -= top->held[code].copies;
			top->rows_below += top->held[code].copies;
		}
	}
}

/* Negative copies take a row away.  This leaks into the current memory context. */
void
top_rows_add(TopRows *top, int64 rank, Image image, int64 copies)
{
	Place place = {rank,
				   hash_bytes_extended((const unsigned char *) image.bytes, (int) image.length, 0)};
	Code known = dictionary_size(top->images);
	char *ranked;
	Code code;

	if (is_below(place, top->floor))
	{
		top->rows_below += copies;
		return;
	}
	ranked = palloc0(IMAGE_OFFSET + image.length);
	memcpy(ranked, &rank, sizeof(rank));
	memcpy(ranked + IMAGE_OFFSET, image.bytes, image.length);
	code = dictionary_code_bytes(top->images, (Image){ranked, IMAGE_OFFSET + image.length});
	if (code > known)
	{
		top->held = budget_reserve(top->budget, top->held, &top->capacity, (Size) code + 1,
								   sizeof(HeldRow));
		top->held[code] = (HeldRow){place};
	}
	top->held[code].copies += copies;
	top->rows_held += copies;
	if (code == 2 * KEPT_ROWS)
		trim(top);
}

/*
 * To be called after each batch of changes.  If there are rows but none is held, this forgets that
 * there are any, and returns true.  The caller must then add them all again.
 */
bool
top_rows_start_over(TopRows *top)
{
	bool has_lost_all = top->rows_held == 0 && top->rows_below > 0;

	if (has_lost_all)
		top->rows_below = 0;
	if (top->rows_below == 0)
		top->floor = BOTTOM;
	return has_lost_all;
}

/* Gives up to "most" different rows, the highest first, and returns how many. */
int
top_rows_best(const TopRows *top, RankedRow *best, int most)
{
	Code size = dictionary_size(top->images);
	const HeldRow *previous = NULL;
	int count = 0;

	for (; count < most; count++)
	{
		const HeldRow *next = NULL;
		Image ranked;

		for (Code code = 1; code <= size; code++)
		{
			const HeldRow *row = &top->held[code];

			if (row->copies > 0 && (previous == NULL || is_below(row->place, previous->place)) &&
				(next == NULL || is_below(next->place, row->place)))
				next = row;
		}
		if (next == NULL)
			break;
		ranked = dictionary_image(top->images, (Code) (next - top->held));
		best[count] = (RankedRow){next->place.rank,
								  {ranked.bytes + IMAGE_OFFSET, ranked.length - IMAGE_OFFSET}};
		previous = next;
	}
	return count;
}
