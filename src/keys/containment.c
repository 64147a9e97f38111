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

#include "keys/references.h"
#include "keys/sides.h"

/* What a dictionary may take for a value besides twice its bytes, while it grows. */
#define BYTES_PER_VALUE 64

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
	StringInfoData buffer;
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

/* Each value is in one of "count" shares. */
typedef struct Share
{
	uint32 number;
	uint32 count;
	Dictionary *keys;
	bool *matched; /* by code */
} Share;

static inline bool
in_share(const Share *share, Image value)
{
	return share->count == 1 ||
		   hash_bytes_extended((const unsigned char *) value.bytes, (int) value.length, 1) %
				   share->count ==
			   share->number;
}

static void
probe_share(Measurement *measurement, Share *share, Probe *probe)
{
	Tape *tape = probe->side->tape;
	Image value;

	memset(share->matched, 0, (Size) dictionary_size(share->keys) + 1);
	for (tape_rewind(tape); tape_read(tape, &measurement->buffer, &value);)
	{
		Code code = in_share(share, value) ? dictionary_find_bytes(share->keys, value) : NULL_CODE;

		if (code == NULL_CODE)
			continue;
		probe->matches++;
		probe->distinct_matches += !share->matched[code];
		share->matched[code] = true;
	}
}

static void
join_share(Measurement *measurement, Join *join, Share share)
{
	Budget *budget = budget_for_call();
	Tape *tape = join->side.tape;
	Image value;
	ListCell *cell;

	share.keys = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	for (tape_rewind(tape); tape_read(tape, &measurement->buffer, &value);)
		if (in_share(&share, value))
			dictionary_code_bytes(share.keys, value);
	join->distinct += dictionary_size(share.keys);

	share.matched = budget_resize(budget, NULL, (Size) dictionary_size(share.keys) + 1);
	foreach(cell, join->probes)
		if (((Probe *) lfirst(cell))->side != NULL)
			probe_share(measurement, &share, lfirst(cell));
	budget_release(budget);
}

static uint32
count_shares(const Budget *budget, const Tape *tape)
{
	double limit = *budget->max_memory * 1024.0;
	double room = Max(limit - (double) budget_used(budget), limit / 8);

	return (uint32) ((2.0 * (double) tape->bytes + BYTES_PER_VALUE * (double) tape->count) / room) +
		   1;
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

	initStringInfo(&measurement.buffer);
	foreach(cell, measurement.joins)
	{
		Join *join = lfirst(cell);
		Share share = {.count = count_shares(search->budget, join->side.tape)};

		for (; share.number < share.count; share.number++)
			join_share(&measurement, join, share);
		foreach(probe, join->probes)
			conclude(join, lfirst(probe));
	}
}
