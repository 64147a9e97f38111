/*
 * containment.c
 *	  Counts exactly how many values of each reference are in its key.
 *
 * First the values of both ends of every reference are spooled, in one scan of each table.  Then
 * one key at a time is loaded, and probed with all that refer to it, as in a hash join.  A key that
 * is too large for memory is loaded in several batches, by hash.
 */
#include "compat.h"

#include <math.h>

#include "common/hashfn.h"

#include "references/containment.h"
#include "references/projection.h"

/* What a dictionary may take for a value besides twice its bytes, while it grows. */
#define BYTES_PER_VALUE 64

/* A key of integers is dense if it has one in so many of its range. */
#define MAX_SPARSENESS 16

/* The referring end of a reference, and its matches so far. */
typedef struct JoinProbe
{
	Reference *reference;
	Projection *projection;
	int64 matches;
	int64 distinct_matches;
} JoinProbe;

/* A key under one way of comparing, and the references that compare with it in that way. */
typedef struct KeyJoin
{
	Projection projection; /* first, so that a key's Projection is its KeyJoin */
	List *probes;
	int64 distinct;
} KeyJoin;

typedef struct Measurement
{
	const ReferenceContext *context;
	List **projections; /* by collection */
	List *joins;
	List *coders; /* ComparedFields, one for each part of a key that is compared by type */
} Measurement;

static Coder *
coder_of(Measurement *measurement, Attribute *part)
{
	ComparedField *field;
	ListCell *cell;

	foreach(cell, measurement->coders)
		if (((ComparedField *) lfirst(cell))->attribute == part)
			return ((ComparedField *) lfirst(cell))->coder;
	field = palloc(sizeof(ComparedField));
	*field = (ComparedField){part, .coder = coder_for_type(measurement->context->budget,
														   part->field->type.id,
														   part->field->type.collation)};
	measurement->coders = lappend(measurement->coders, field);
	return field->coder;
}

/* Equal projections are spooled once.  Each is a KeyJoin, in case it is also a key's. */
static KeyJoin *
find_or_add_projection(Measurement *measurement, const Projection *projection)
{
	const ReferenceContext *context = measurement->context;
	List **projections =
		&measurement->projections[projection->fields[0].attribute->collection->number];
	Size size = projection->size * sizeof(ComparedField);
	ListCell *cell;
	KeyJoin *join;

	foreach(cell, *projections)
		if (projections_equal(lfirst(cell), projection))
			return lfirst(cell);
	join = budget_resize(context->budget, NULL, sizeof(KeyJoin));
	*join = (KeyJoin){*projection};
	join->projection.fields =
		memcpy(budget_resize(context->budget, NULL, size), projection->fields, size);
	join->projection.spool = value_spool_create(context->tapes, context->budget);
	*projections = lappend(*projections, join);
	return join;
}

/* Without values to compare, all that is measured is whether the key is one. */
static void
plan_reference(Measurement *measurement, Reference *reference)
{
	bool compare_values = measurement->context->options.compare_values;
	ComparedField from_fields[INDEX_MAX_KEYS];
	ComparedField to_fields[INDEX_MAX_KEYS];
	Projection from = {reference->key->size, from_fields, reference->subset};
	Projection to = {reference->key->size, to_fields, reference->key->subset};
	JoinProbe *probe = palloc0(sizeof(JoinProbe));
	KeyJoin *join;

	for (int i = 0; i < to.size; i++)
	{
		ComparedFields fields = compare_part(reference, i);

		if (fields.to.comparison == COMPARE_BY_TYPE)
			fields.from.coder = fields.to.coder = coder_of(measurement, fields.to.attribute);
		from_fields[i] = fields.from;
		to_fields[i] = fields.to;
	}
	probe->reference = reference;
	probe->projection =
		compare_values ? &find_or_add_projection(measurement, &from)->projection : NULL;
	join = find_or_add_projection(measurement, &to);
	if (join->probes == NIL)
		measurement->joins = lappend(measurement->joins, join);
	join->probes = lappend(join->probes, probe);
}

/*
 * A key's values, or one of "count" batches of them.  Each value has a place: an integer in the
 * dense range has one by its size, and any other has one after those, by its code.
 */
typedef struct KeyBatch
{
	uint32 number;
	uint32 count;
	int64 dense_min;
	Size ndense;
	Dictionary *others;
	uint8 *states; /* by place */
	Size nplaces;
} KeyBatch;

enum
{
	ABSENT,
	PRESENT,
	MATCHED
};

static inline bool
has_dense_place(const KeyBatch *batch, Image value, Size *place)
{
	int32 integer;

	if (batch->ndense == 0 || !comparison_small_integer(value, &integer))
		return false;
	*place = (Size) (integer - batch->dense_min);
	return integer >= batch->dense_min && *place < batch->ndense;
}

static inline bool
in_batch(const KeyBatch *batch, Image value)
{
	return batch->count == 1 ||
		   hash_bytes_extended((const unsigned char *) value.bytes, (int) value.length, 1) %
				   batch->count ==
			   batch->number;
}

static void
load_batch(KeyBatch *batch, Budget *budget, ValueSpool *spool)
{
	Image value;
	Size place;

	batch->others = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	batch->states =
		memset(budget_resize(budget, NULL, batch->ndense + 1), ABSENT, batch->ndense + 1);
	for (value_spool_rewind(spool); value_spool_read(spool, &value);)
	{
		if (has_dense_place(batch, value, &place))
			batch->states[place] = PRESENT;
		else if (in_batch(batch, value))
			dictionary_code_bytes(batch->others, value);
	}
	batch->nplaces = batch->ndense + 1 + dictionary_size(batch->others);
	batch->states = budget_resize(budget, batch->states, batch->nplaces);
	memset(batch->states + batch->ndense + 1, PRESENT, dictionary_size(batch->others));
}

/* Counts the places in a state other than ABSENT, and leaves them PRESENT. */
static int64
count_and_reset(KeyBatch *batch, uint8 state)
{
	uint8 *states = batch->states;
	Size nplaces = batch->nplaces;
	int64 count = 0;

	for (Size place = 0; place < nplaces; place++)
	{
		count += states[place] == state;
		states[place] = Min(states[place], PRESENT);
	}
	return count;
}

static void
probe_batch(KeyBatch *batch, JoinProbe *probe)
{
	ValueSpool *spool = probe->projection->spool;
	Image value;
	Size place;

	for (value_spool_rewind(spool); value_spool_read(spool, &value);)
	{
		if (!has_dense_place(batch, value, &place))
			place =
				batch->ndense +
				(in_batch(batch, value) ? dictionary_find_bytes(batch->others, value) : NULL_CODE);
		if (batch->states[place] == ABSENT)
			continue;
		batch->states[place] = MATCHED;
		probe->matches++;
	}
	probe->distinct_matches += count_and_reset(batch, MATCHED);
}

static void
join_batch(const Budget *parent, KeyJoin *join, KeyBatch batch)
{
	Budget *budget = budget_within(parent);
	ListCell *cell;

	load_batch(&batch, budget, join->projection.spool);
	join->distinct += count_and_reset(&batch, PRESENT);
	foreach(cell, join->probes)
		if (((JoinProbe *) lfirst(cell))->projection != NULL)
			probe_batch(&batch, lfirst(cell));
	budget_release(budget);
}

/* Returns the first batch.  A serial key takes a byte for each number in its range. */
static KeyBatch
plan_batches(const Budget *budget, const Projection *key)
{
	const ValueSums *part = &key->fields[0].attribute->counts;
	double count = (double) key->spool->count;
	double range = (double) part->max - (double) part->min + 1;
	double limit = *budget->max_memory * 1024.0;
	double room = Max(limit - (double) budget_used(budget), limit / 8);

	if (key->size == 1 && key->fields[0].comparison == COMPARE_AS_NUMBERS && part->whole > 0 &&
		part->whole == part->values && part->min >= PG_INT32_MIN && part->max <= PG_INT32_MAX &&
		range <= Min(MAX_SPARSENESS * count, room / 2))
		return (KeyBatch){.count = 1, .dense_min = part->min, .ndense = (Size) range};
	return (KeyBatch){
		.count =
			(uint32) ((2.0 * (double) key->spool->bytes + BYTES_PER_VALUE * count) / room) + 1};
}

/*
 * Distinct orphans are not counted, as that would take memory.  They are estimated from the
 * field's sketch, or for several fields or a subset from how often the matching values repeat.
 */
static double
distinct_containment(const JoinProbe *probe)
{
	const Reference *reference = probe->reference;
	double matched = (double) probe->distinct_matches;
	double unmatched = (double) reference->orphans;

	if (probe->matches == 0)
		return 0;
	if (reference->key->size == 1 && reference->subset.attribute == NULL)
		unmatched = Min(unmatched, Max(1, reference->from[0]->summary.distinct - matched));
	else
		unmatched *= matched / (double) probe->matches;
	return matched / (matched + unmatched);
}

static void
store_counts(const KeyJoin *join, const JoinProbe *probe)
{
	Reference *reference = probe->reference;
	int64 nkeys = join->projection.spool->count;

	reference->evidence.key_uniqueness = nkeys > 0 ? (double) join->distinct / (double) nkeys : 1;
	if (probe->projection == NULL)
		return;
	reference->measured = true;
	reference->nvalues = probe->projection->spool->count;
	reference->orphans = reference->nvalues - probe->matches;
	reference->evidence.matches = (double) probe->distinct_matches;
	reference->evidence.containment = distinct_containment(probe);
	reference->evidence.coverage =
		(double) probe->distinct_matches / (double) Max(join->distinct, 1);
}

/* Replaces the estimates in each reference's evidence. */
void
measure_containment(const ReferenceContext *context, const List *collections,
					const List *references)
{
	Measurement measurement = {context, palloc0((list_length(collections) + 1) * sizeof(List *))};
	ListCell *cell;
	ListCell *probe;

	foreach(cell, references)
	{
		budget_poll(context->budget);
		if (((Reference *) lfirst(cell))->operators == NULL)
			plan_reference(&measurement, lfirst(cell));
	}
	foreach(cell, collections)
		if (measurement.projections[foreach_current_index(cell)] != NIL)
			spool_projections(lfirst(cell), measurement.projections[foreach_current_index(cell)]);

	foreach(cell, measurement.joins)
	{
		KeyJoin *join = lfirst(cell);
		KeyBatch batch = plan_batches(context->budget, &join->projection);

		for (; batch.number < batch.count; batch.number++)
			join_batch(context->budget, join, batch);
		foreach(probe, join->probes)
			store_counts(join, lfirst(probe));
	}
}
