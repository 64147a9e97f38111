/*
 * containment.c
 *	  Counts exactly how many values of each reference are in its key.
 *
 * First the values of both ends of every reference are spooled, in one scan of each table.  Then
 * one key at a time is loaded, and probed with all that refer to it, as in a hash join.  A key that
 * is too large for memory is loaded in a few batches, by hash, or else left to spilled_join.c.
 */
#include "compat.h"

#include <math.h>

#include "common/hashfn.h"

#include "references/containment.h"
#include "references/reference_weights.h"
#include "references/spilled_join.h"
#include "support/progress.h"

/* What a dictionary may take for a value besides twice its bytes, while it grows. */
#define BYTES_PER_VALUE 64

/* A key of integers is dense if it has one in so many of its range. */
#define MAX_SPARSENESS 16

/* Each batch reads all the probes again, so beyond this many it pays to split those too. */
#define MAX_BATCHES 4

/* The coders of the fields that are compared by type may take this part of the free memory. */
#define CODERS_SHARE 4

typedef struct Measurement
{
	const ReferenceContext *context;
	List **projections; /* by collection */
	List *joins;
	List *coders; /* ComparedFields, one for each part of a key that is compared by type */
	bool coders_fit;
} Measurement;

static Coder *
coder_of(void *arg, Attribute *part)
{
	Measurement *measurement = arg;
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
	join->spool = record_spool_create(context->budget, context->spool_file);
	*projections = lappend(*projections, join);
	return join;
}

void
find_pair_ends(const Reference *reference, CoderFinder find_coder, void *arg, PairEnds *ends)
{
	const Key *key = reference->key;

	ends->from = (Projection){key->size, ends->fields[0], reference->subset};
	ends->to = (Projection){key->size, ends->fields[1], key->subset};
	for (int i = 0; i < key->size; i++)
	{
		ComparedFields fields = compare_part(reference, i);

		if (fields.to.comparison == COMPARE_BY_TYPE)
			fields.from.coder = fields.to.coder = find_coder(arg, fields.to.attribute);
		ends->from.fields[i] = fields.from;
		ends->to.fields[i] = fields.to;
	}
}

/* A sketch cannot tell long values apart. */
static double
coder_size(const Attribute *field)
{
	return (field->length > MAX_KEY_LENGTH ? (double) field->nvalues : field->summary.distinct) *
		   (2 * field->length + BYTES_PER_VALUE);
}

static bool
coders_would_fit(const Budget *budget, const List *references)
{
	double size = 0;
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);

		for (int i = 0; reference->operators == NULL && i < reference->key->size; i++)
			if (compare_part(reference, i).to.comparison == COMPARE_BY_TYPE)
				size += coder_size(reference->from[i]) + coder_size(reference->key->parts[i]);
	}
	return size <= (double) budget_left(budget) / CODERS_SHARE;
}

/* Without values to compare, all that is measured is whether the key is one. */
static void
plan_reference(Measurement *measurement, Reference *reference)
{
	JoinProbe *probe = palloc0(sizeof(JoinProbe));
	PairEnds ends;
	KeyJoin *join;

	find_pair_ends(reference, coder_of, measurement, &ends);
	for (int i = 0; i < ends.to.size && !measurement->coders_fit; i++)
		ends.from.fields[i].is_uncoded = ends.to.fields[i].is_uncoded =
			ends.to.fields[i].coder != NULL;
	probe->reference = reference;
	if (measurement->context->options.compare_values)
		probe->spool = find_or_add_projection(measurement, &ends.from)->spool;
	join = find_or_add_projection(measurement, &ends.to);
	if (join->probes == NIL)
		measurement->joins = lappend(measurement->joins, join);
	join->probes = lappend(join->probes, probe);
}

static void
spool_value(void *arg, Projection *projection, Image value)
{
	record_spool_add(((KeyJoin *) projection)->spool, value.bytes, value.length);
}

/* Fills the spools of all of a collection's projections in one scan. */
static void
spool_projections(Collection *collection, const List *projections)
{
	Projector *projector = projector_create(collection->shape, projections, spool_value, NULL);

	shape_revisit(collection->shape,
				  &(Visitor){projector_value, projector_end_row, NULL, projector});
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
load_batch(KeyBatch *batch, Budget *budget, RecordSpool *spool)
{
	Image value;
	Size place;

	batch->others = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	batch->states =
		memset(budget_resize(budget, NULL, batch->ndense + 1), ABSENT, batch->ndense + 1);
	for (RecordCursor cursor = record_cursor_begin(spool);
		 record_cursor_read(&cursor, &value.bytes, &value.length);)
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
	RecordSpool *spool = probe->spool;
	Image value;
	Size place;

	for (RecordCursor cursor = record_cursor_begin(spool);
		 record_cursor_read(&cursor, &value.bytes, &value.length);)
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

	load_batch(&batch, budget, join->spool);
	join->distinct += count_and_reset(&batch, PRESENT);
	foreach(cell, join->probes)
		if (((JoinProbe *) lfirst(cell))->spool != NULL)
			probe_batch(&batch, lfirst(cell));
	budget_release(budget);
}

/* Returns the first batch.  A serial key takes a byte for each number in its range. */
static KeyBatch
plan_batches(const Budget *budget, const KeyJoin *join)
{
	const Projection *key = &join->projection;
	const ValueSums *part = &key->fields[0].attribute->counts;
	double count = (double) join->spool->count;
	double range = (double) part->max - (double) part->min + 1;
	double room = (double) Max(budget_left(budget), 1);

	if (key->size == 1 && key->fields[0].comparison == COMPARE_AS_NUMBERS && part->whole > 0 &&
		part->whole == part->values && part->min >= PG_INT32_MIN && part->max <= PG_INT32_MAX &&
		range <= Min(MAX_SPARSENESS * count, room / 2))
		return (KeyBatch){.count = 1, .dense_min = part->min, .ndense = (Size) range};
	return (KeyBatch){.count = (uint32) Min(MAX_BATCHES, (2.0 * (double) join->spool->bytes +
														  BYTES_PER_VALUE * count) /
															 room) +
							   1};
}

static bool
compares_bytes(const Projection *key)
{
	for (const ComparedField *field = key->fields; field < key->fields + key->size; field++)
		if (field->is_uncoded && !images_are_canonical(coder_equality(field->coder)->method))
			return false;
	return true;
}

static void
join_key(Budget *budget, KeyJoin *join)
{
	KeyBatch batch = plan_batches(budget, join);

	if (batch.count > MAX_BATCHES || !compares_bytes(&join->projection))
		join_in_files(budget, join);
	else
		for (; batch.number < batch.count; batch.number++)
			join_batch(budget, join, batch);
}

/*
 * Distinct orphans are not counted, as that would take memory.  They are estimated from the
 * field's sketch, or for several fields or a subset from how often the matching values repeat.
 */
static double
distinct_containment(const Reference *reference, const PairCounts *counts)
{
	double matched = (double) counts->distinct_matches;
	double unmatched = (double) reference->orphans;

	if (counts->matches == 0)
		return 0;
	if (reference->key->size == 1 && reference->subset.attribute == NULL)
		unmatched = Min(unmatched, Max(1, reference->from[0]->summary.distinct - matched));
	else
		unmatched *= matched / (double) counts->matches;
	return matched / (matched + unmatched);
}

static double
key_uniqueness(const PairCounts *counts)
{
	return counts->keys > 0 ? (double) counts->distinct_keys / (double) counts->keys : 1;
}

void
store_pair_counts(Reference *reference, const PairCounts *counts)
{
	reference->measured = true;
	reference->nvalues = counts->values;
	reference->orphans = counts->values - counts->matches;
	reference->evidence.key_uniqueness = key_uniqueness(counts);
	reference->evidence.matches = (double) counts->distinct_matches;
	reference->evidence.containment = distinct_containment(reference, counts);
	reference->evidence.coverage =
		(double) counts->distinct_matches / (double) Max(counts->distinct_keys, 1);
}

static void
store_counts(const KeyJoin *join, const JoinProbe *probe)
{
	PairCounts counts = {probe->spool != NULL ? probe->spool->count : 0, probe->matches,
						 probe->distinct_matches, join->spool->count, join->distinct};

	if (probe->spool != NULL)
		store_pair_counts(probe->reference, &counts);
	else
		probe->reference->evidence.key_uniqueness = key_uniqueness(&counts);
}

/* Replaces the estimates in each reference's evidence.  As a Measurer, it never fails. */
bool
measure_containment(const ReferenceContext *context, const List *collections,
					const List *references)
{
	Measurement measurement = {context, palloc0((list_length(collections) + 1) * sizeof(List *)),
							   .coders_fit = coders_would_fit(context->budget, references)};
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

		progress_phase("matching references", list_length(measurement.joins));
		progress_set(foreach_current_index(cell));
		join_key(context->budget, join);
		foreach(probe, join->probes)
			store_counts(join, lfirst(probe));
	}
	return true;
}
