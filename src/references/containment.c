/*
 * containment.c
 *	  Counts exactly how many values of each reference are in its key.
 *
 * Once every side is on tape, one key at a time is loaded, and all that refer to it are run past
 * it.  A key too large for memory is loaded in several shares, by hash.
 */
#include "compat.h"

#include <math.h>

#include "common/hashfn.h"

#include "references/references.h"
#include "references/sides.h"

/* What a dictionary may take for a value besides twice its bytes, while it grows. */
#define BYTES_PER_VALUE 64

/* A key of integers is dense if it has one in so many of its range. */
#define MAX_SPARSENESS 16

typedef struct Probe
{
	Reference *reference;
	Side *side;
	int64 matches;
	int64 distinct_matches;
} Probe;

/* A key as some references read it. */
typedef struct Join
{
	Side side; /* first, so that a key's Side is its Join */
	List *probes;
	int64 distinct;
} Join;

typedef struct Measurement
{
	ReferenceSearch *search;
	List **sides; /* by collection */
	List *joins;
	List *coders; /* Operands */
} Measurement;

static Coder *
coder_of(Measurement *measurement, Attribute *part)
{
	Operand *operand;
	ListCell *cell;

	foreach(cell, measurement->coders)
		if (((Operand *) lfirst(cell))->attribute == part)
			return ((Operand *) lfirst(cell))->coder;
	operand = palloc(sizeof(Operand));
	*operand = (Operand){part, COMPARE_BY_TYPE,
						 coder_for_type(measurement->search->budget, part->field->type.id,
										part->field->type.collation)};
	measurement->coders = lappend(measurement->coders, operand);
	return operand->coder;
}

static bool
sides_equal(const Side *a, const Side *b)
{
	for (int i = 0; i < a->size && a->size == b->size; i++)
		if (a->operands[i].attribute != b->operands[i].attribute ||
			a->operands[i].comparison != b->operands[i].comparison ||
			a->operands[i].coder != b->operands[i].coder)
			return false;
	return a->size == b->size;
}

/* Every side has the room to be a key's. */
static Join *
share_side(Measurement *measurement, const Side *side)
{
	ReferenceSearch *search = measurement->search;
	List **sides = &measurement->sides[side->operands[0].attribute->collection->number];
	ListCell *cell;
	Join *join;

	foreach(cell, *sides)
		if (sides_equal(lfirst(cell), side))
			return lfirst(cell);
	join = budget_resize(search->budget, NULL, sizeof(Join));
	*join = (Join){*side};
	join->side.tape = tape_create(search->tapes, search->budget);
	*sides = lappend(*sides, join);
	return join;
}

/* Without values to compare, all that is measured is whether the key is one. */
static void
plan_reference(Measurement *measurement, Reference *reference)
{
	bool compare_values = measurement->search->options.compare_values;
	Side from = {reference->key->size};
	Side to = {reference->key->size};
	Probe *probe = palloc0(sizeof(Probe));
	Join *join;

	for (int i = 0; i < to.size; i++)
	{
		Attribute *part = reference->key->parts[i];
		Comparison comparison = choose_comparison(reference->from[i], part);
		Coder *coder = comparison == COMPARE_BY_TYPE ? coder_of(measurement, part) : NULL;

		from.operands[i] = (Operand){reference->from[i], comparison, coder};
		to.operands[i] = (Operand){part, comparison, coder};
	}
	probe->reference = reference;
	probe->side = compare_values ? &share_side(measurement, &from)->side : NULL;
	join = share_side(measurement, &to);
	if (join->probes == NIL)
		measurement->joins = lappend(measurement->joins, join);
	join->probes = lappend(join->probes, probe);
}

/*
 * A key's values, or one of "count" shares of them.  Each value has a place: an integer in the
 * dense range has one by its size, and any other has one after those, by its code.
 */
typedef struct Share
{
	uint32 number;
	uint32 count;
	int64 dense_min;
	Size ndense;
	Dictionary *others;
	uint8 *states; /* by place */
	Size nplaces;
} Share;

enum
{
	ABSENT,
	PRESENT,
	MATCHED
};

static inline bool
has_dense_place(const Share *share, Image value, Size *place)
{
	int32 integer;

	if (share->ndense == 0 || !comparison_small_integer(value, &integer))
		return false;
	*place = (Size) (integer - share->dense_min);
	return integer >= share->dense_min && *place < share->ndense;
}

static inline bool
in_share(const Share *share, Image value)
{
	return share->count == 1 ||
		   hash_bytes_extended((const unsigned char *) value.bytes, (int) value.length, 1) %
				   share->count ==
			   share->number;
}

static void
load_share(Share *share, Budget *budget, Tape *tape)
{
	Image value;
	Size place;

	share->others = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	share->states =
		memset(budget_resize(budget, NULL, share->ndense + 1), ABSENT, share->ndense + 1);
	for (tape_rewind(tape); tape_read(tape, &value);)
	{
		if (has_dense_place(share, value, &place))
			share->states[place] = PRESENT;
		else if (in_share(share, value))
			dictionary_code_bytes(share->others, value);
	}
	share->nplaces = share->ndense + 1 + dictionary_size(share->others);
	share->states = budget_resize(budget, share->states, share->nplaces);
	memset(share->states + share->ndense + 1, PRESENT, dictionary_size(share->others));
}

/* Counts the places in a state other than ABSENT, and leaves them PRESENT. */
static int64
count_and_reset(Share *share, uint8 state)
{
	uint8 *states = share->states;
	Size nplaces = share->nplaces;
	int64 count = 0;

	for (Size place = 0; place < nplaces; place++)
	{
		count += states[place] == state;
		states[place] = Min(states[place], PRESENT);
	}
	return count;
}

static void
probe_share(Share *share, Probe *probe)
{
	Tape *tape = probe->side->tape;
	Image value;
	Size place;

	for (tape_rewind(tape); tape_read(tape, &value);)
	{
		if (!has_dense_place(share, value, &place))
			place =
				share->ndense +
				(in_share(share, value) ? dictionary_find_bytes(share->others, value) : NULL_CODE);
		if (share->states[place] == ABSENT)
			continue;
		share->states[place] = MATCHED;
		probe->matches++;
	}
	probe->distinct_matches += count_and_reset(share, MATCHED);
}

static void
join_share(const Budget *parent, Join *join, Share share)
{
	Budget *budget = budget_within(parent);
	ListCell *cell;

	load_share(&share, budget, join->side.tape);
	join->distinct += count_and_reset(&share, PRESENT);
	foreach(cell, join->probes)
		if (((Probe *) lfirst(cell))->side != NULL)
			probe_share(&share, lfirst(cell));
	budget_release(budget);
}

/* Returns the first share.  A serial key takes a byte for each number in its range. */
static Share
plan_shares(const Budget *budget, const Side *key)
{
	const Attribute *part = key->operands[0].attribute;
	double count = (double) key->tape->count;
	double range = (double) part->max - (double) part->min + 1;
	double limit = *budget->max_memory * 1024.0;
	double room = Max(limit - (double) budget_used(budget), limit / 8);

	if (key->size == 1 && key->operands[0].comparison == COMPARE_AS_NUMBERS && part->nwhole > 0 &&
		part->nwhole == part->nvalues && part->min >= PG_INT32_MIN && part->max <= PG_INT32_MAX &&
		range <= Min(MAX_SPARSENESS * count, room / 2))
		return (Share){.count = 1, .dense_min = part->min, .ndense = (Size) range};
	return (Share){
		.count = (uint32) ((2.0 * (double) key->tape->bytes + BYTES_PER_VALUE * count) / room) + 1};
}

/* Distinct orphans are not counted, but follow from the sketch, or else from the matches. */
static double
distinct_containment(const Probe *probe)
{
	const Reference *reference = probe->reference;
	double matched = (double) probe->distinct_matches;
	double unmatched = (double) reference->orphans;

	if (probe->matches == 0)
		return 0;
	if (reference->key->size == 1)
		unmatched = Min(unmatched, Max(1, reference->from[0]->summary.distinct - matched));
	else
		unmatched *= matched / (double) probe->matches;
	return matched / (matched + unmatched);
}

static void
conclude(const Join *join, const Probe *probe)
{
	Reference *reference = probe->reference;
	int64 nkeys = join->side.tape->count;

	reference->evidence.key_uniqueness = nkeys > 0 ? (double) join->distinct / (double) nkeys : 1;
	if (probe->side == NULL)
		return;
	reference->measured = true;
	reference->nvalues = probe->side->tape->count;
	reference->orphans = reference->nvalues - probe->matches;
	reference->evidence.containment = distinct_containment(probe);
	reference->evidence.coverage =
		(double) probe->distinct_matches / (double) Max(join->distinct, 1);
}

/* Replaces the estimates in each reference's evidence. */
void
measure_references(ReferenceSearch *search, const List *references)
{
	Measurement measurement = {search,
							   palloc0((list_length(search->collections) + 1) * sizeof(List *))};
	ListCell *cell;
	ListCell *probe;

	foreach(cell, references)
	{
		budget_poll(search->budget);
		plan_reference(&measurement, lfirst(cell));
	}
	foreach(cell, search->collections)
		if (measurement.sides[foreach_current_index(cell)] != NIL)
			record_sides(lfirst(cell), measurement.sides[foreach_current_index(cell)]);

	foreach(cell, measurement.joins)
	{
		Join *join = lfirst(cell);
		Share share = plan_shares(search->budget, &join->side);

		for (; share.number < share.count; share.number++)
			join_share(search->budget, join, share);
		foreach(probe, join->probes)
			conclude(join, lfirst(probe));
	}
}
