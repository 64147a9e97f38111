/*
 * field_statistics.c
 *	  Collects the statistics of a table's fields, in the first of the two scans of it.
 *
 * The scan leaves a sketch of each field and a sample of the rows.  Both hold hashes under which
 * the spellings of a value agree, such as 7, "7" and "7.0".  The hashes only serve to choose keys
 * and candidate pairs.  The orphans that are reported are counted from the values themselves.
 */
#include "compat.h"

#include <math.h>

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/uuid.h"

#include "fields/number_text.h"
#include "fields/uuid_text.h"
#include "references/field_statistics.h"
#include "support/scramble.h"

/*
 * Rows are sampled in runs, because the rows that spoil a would-be key tend to lie together.
 * The first runs always stay, because the top of a hierarchy tends to be there.
 */
#define RUN_LENGTH 64
#define SAMPLED_RUNS 256
#define FIXED_RUNS 32
#define SAMPLE_SEED 3

/* In bytes.  No more of a value is hashed, and a field whose values average more is no key. */
#define MAX_KEY_LENGTH 256

typedef struct FieldCollector
{
	Attribute attribute;
	Sketch *sketch;
	bool is_sampled;
	uint32 *hashes;
	Size capacity;
} FieldCollector;

typedef struct StatisticsScan
{
	Collection *collection;
	LogicalTapeSet *tapes;
	Budget *scratch;
	List *sampled; /* FieldCollectors */
	int64 place;   /* of the current row in the sample, or -1 */
	pg_prng_state random;
} StatisticsScan;

static void
start_scan(void *arg)
{
	StatisticsScan *scan = arg;

	if (scan->scratch != NULL)
		budget_release(scan->scratch);
	*scan =
		(StatisticsScan){scan->collection, scan->tapes, budget_within(scan->collection->budget)};
	pg_prng_seed(&scan->random, SAMPLE_SEED);
}

/* Adds SplitMix64's increment first, so that 0 does not hash to 0. */
static inline uint64
mix(uint64 word)
{
	return scramble(word + UINT64CONST(0x9E3779B97F4A7C15));
}

static inline uint64
hash_whole(Attribute *attribute, int64 integer, bool is_padded)
{
	attribute->nwhole += !is_padded;
	attribute->npadded += is_padded;
	attribute->min = Min(attribute->min, integer);
	attribute->max = Max(attribute->max, integer);
	return mix((uint64) integer);
}

static inline uint64
hash_span(const void *bytes, Size length)
{
	return hash_bytes_extended(bytes, (int) Min(length, MAX_KEY_LENGTH), length);
}

static uint64
hash_string(Attribute *attribute, const Value *value)
{
	Image text = value->text;
	unsigned char plain[MAX_KEY_LENGTH];
	NumberSpelling number;

	attribute->nstrings++;
	attribute->length += (double) text.length;
	if (text.bytes[0] <= '9' && read_number(text, &number) && number.is_integer)
	{
		attribute->oddly_written |= text.length != (Size) pg_lltoa(number.integer, (char *) plain);
		return hash_whole(attribute, number.integer, number.is_padded);
	}
	if (read_uuid(text, plain))
	{
		attribute->oddly_written |= text.length != UUID_TEXT_LENGTH;
		for (Size i = 0; i < text.length; i++)
			attribute->oddly_written |= text.bytes[i] >= 'A' && text.bytes[i] <= 'F';
		return hash_span(plain, UUID_LEN);
	}
	if (value->json != NULL || attribute->field->type.bytewise)
		return hash_span(text.bytes, text.length);

	/* Where strings that differ can be equal, it is mostly their case that differs. */
	for (Size i = 0; i < Min(text.length, MAX_KEY_LENGTH); i++)
		plain[i] = pg_ascii_tolower(text.bytes[i]);
	return hash_span(plain, text.length);
}

/* The first such value tells whether the field has amounts, or long keys that strings may spell. */
static uint64
hash_decimal(Attribute *attribute, Datum datum)
{
	char *digits;

	if (!attribute->huge && attribute->nvalues > attribute->nwhole)
		return mix(
			DatumGetUInt64(DirectFunctionCall2(hash_numeric_extended, datum, UInt64GetDatum(0))));
	digits = numeric_normalize(DatumGetNumeric(datum));
	attribute->huge |= strpbrk(digits, ".aI") == NULL; /* nor NaN or Infinity */
	return hash_span(digits, strlen(digits));
}

static uint64
hash_other(Attribute *attribute, Datum datum)
{
	const ColumnType *type = &attribute->field->type;
	struct varlena *varlena;
	Size length;

	if (type->by_value)
		return mix(type->length < (int) sizeof(uint64) ? DatumGetUInt32(datum) : (uint64) datum);
	length = type->length == -1 ? toast_raw_datum_size(datum) - VARHDRSZ
								: datumGetSize(datum, false, type->length);
	attribute->length += (double) length;
	if (type->length != -1)
		return hash_span(DatumGetPointer(datum), length);
	if (length > MAX_KEY_LENGTH)
		return mix(length);
	varlena = PG_DETOAST_DATUM_PACKED(datum);
	return hash_span(VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena));
}

static inline uint64
hash_value(Attribute *attribute, const Value *value)
{
	switch (value->kind)
	{
		case VALUE_INTEGER:
			return hash_whole(attribute, value->integer, false);
		case VALUE_STRING:
			return hash_string(attribute, value);
		case VALUE_DECIMAL:
			return hash_decimal(attribute, value->datum);
		case VALUE_BOOLEAN:
			return mix(DatumGetBool(value->datum));
		default:
			return hash_other(attribute, value->datum);
	}
}

/* Only a field that most rows have can be part of a key, and it shows within the first run. */
static FieldCollector *
start_field(StatisticsScan *scan, Field *field)
{
	Collection *collection = scan->collection;
	MemoryContext caller = MemoryContextSwitchTo(scan->scratch->context);
	FieldCollector *state = palloc(sizeof(FieldCollector));

	*state = (FieldCollector){
		.attribute = {collection, field, .min = PG_INT64_MAX, .max = PG_INT64_MIN},
		.sketch = sketch_create(scan->scratch, collection->budget,
								field->group == NULL ? scan->tapes : NULL),
		.is_sampled = field->group == NULL &&
					  (collection->shape->nrows <= RUN_LENGTH || !field_in_document(field)),
	};
	if (state->is_sampled)
		scan->sampled = lappend(scan->sampled, state);
	MemoryContextSwitchTo(caller);
	return field->state = state;
}

static void
reserve_sample(StatisticsScan *scan, FieldCollector *state, Size nrows)
{
	Size known = state->capacity;

	if (nrows <= known)
		return;
	state->hashes = budget_reserve(scan->scratch, state->hashes, &state->capacity,
								   TYPEALIGN(RUN_LENGTH, nrows), sizeof(uint32));
	memset(state->hashes + known, 0, (state->capacity - known) * sizeof(uint32));
}

static void
collect_value(void *arg, Field *field, const Value *value)
{
	StatisticsScan *scan = arg;
	FieldCollector *state = field->state;
	uint64 hash;

	if (value->kind == VALUE_ARRAY || (value->kind == VALUE_STRING && is_placeholder(value->text)))
		return;
	if (state == NULL)
		state = start_field(scan, field);
	hash = hash_value(&state->attribute, value);
	state->attribute.nvalues++;
	sketch_add(state->sketch, hash);
	if (state->is_sampled && scan->place >= 0)
	{
		reserve_sample(scan, state, scan->place + 1);
		state->hashes[scan->place] = Max((uint32) hash, 1);
	}
}

/* Finds the next row's place in the sample, which is a reservoir of runs. */
static void
end_row(void *arg)
{
	StatisticsScan *scan = arg;
	int64 nrows = scan->collection->shape->nrows;
	uint64 run = nrows / RUN_LENGTH;
	ListCell *cell;

	if (nrows % RUN_LENGTH != 0 || run < SAMPLED_RUNS)
	{
		scan->place += scan->place >= 0;
		return;
	}
	run = pg_prng_uint64_range(&scan->random, FIXED_RUNS, run);
	scan->place = run < SAMPLED_RUNS ? (int64) run * RUN_LENGTH : -1;
	if (scan->place < 0)
		return;
	foreach(cell, scan->sampled)
	{
		FieldCollector *state = lfirst(cell);

		reserve_sample(scan, state, scan->place + RUN_LENGTH);
		memset(state->hashes + scan->place, 0, RUN_LENGTH * sizeof(uint32));
	}
}

/* Every value of a field of numbers or UUIDs is of that type, placeholders aside. */
static Family
family_of(const Attribute *attribute)
{
	const Field *field = attribute->field;
	const SpellingTally *spellings = &field->tally.spellings;
	int64 numbers = spelling_tally_sum(spellings, SORT_NUMBER, 0, AMOUNT_ORNATE | AMOUNT_PADDED);

	if (!field_in_document(field) && field->type.kind != VALUE_STRING)
	{
		if (field->type.kind == VALUE_OTHER && attribute->nvalues > 0)
			return attribute->nwhole == attribute->nvalues ? FAMILY_NUMBER : FAMILY_OTHER;
		if (field->type.kind == VALUE_INTEGER || field->type.kind == VALUE_DECIMAL)
			return FAMILY_NUMBER;
		return field->type.kind == VALUE_UUID ? FAMILY_UUID : FAMILY_OTHER;
	}
	if (numbers > 0 && numbers == attribute->nvalues)
		return FAMILY_NUMBER;
	return attribute->format.type == HIDDEN_UUID && attribute->format.values == attribute->nvalues
			   ? FAMILY_UUID
			   : FAMILY_TEXT;
}

static bool
is_plausible(const Attribute *attribute)
{
	const Field *field = attribute->field;

	if (attribute->length > MAX_KEY_LENGTH || field->type.kind == VALUE_BOOLEAN ||
		field->base.kinds[VALUE_BOOLEAN] * 2 > attribute->nvalues)
		return false;
	if (attribute->family == FAMILY_OTHER)
		return field->type.id != FLOAT4OID && field->type.id != FLOAT8OID &&
			   !type_is_rowtype(field->type.id);

	return attribute->family != FAMILY_NUMBER || attribute->nwhole == attribute->nvalues ||
		   attribute->huge || attribute->format.is_huge;
}

static Attribute *
finish_attribute(StatisticsScan *scan, Field *field)
{
	FieldCollector *state = field->state != NULL ? field->state : start_field(scan, field);
	Attribute *attribute = budget_resize(scan->collection->budget, NULL, sizeof(Attribute));

	budget_poll(scan->scratch);
	*attribute = state->attribute;
	attribute->number = list_length(scan->collection->attributes);
	attribute->summary = sketch_finish(state->sketch);
	attribute->length /= (double) Max(attribute->nvalues, 1);
	attribute->format = field_format(field);
	attribute->family = family_of(attribute);
	if (attribute->huge)
		attribute->length = MAXINT8LEN;
	else if (attribute->family == FAMILY_NUMBER && attribute->nwhole > 0)
		attribute->length =
			log10(Max(fabs((double) attribute->min), fabs((double) attribute->max)) + 1) + 1;
	attribute->plausible = is_plausible(attribute);
	return attribute;
}

/* Sets the shape and the attributes, all but their names.  "tapes" may be NULL. */
RowSample
collect_field_statistics(Collection *collection, LogicalTapeSet *tapes)
{
	MemoryContext caller = MemoryContextSwitchTo(collection->budget->context);
	Shape *shape = collection->shape = shape_create(collection->source, collection->budget);
	StatisticsScan scan = {collection, tapes};
	RowSample sample;
	ListCell *cell;

	start_scan(&scan);
	shape_open_array_columns(shape);
	shape_learn(shape, &(Visitor){collect_value, end_row, start_scan, &scan});

	sample = (RowSample){scan.scratch, (uint32) Min(shape->nrows, SAMPLED_RUNS * RUN_LENGTH),
						 (uint32) Min(shape->nrows, FIXED_RUNS * RUN_LENGTH),
						 MemoryContextAllocZero(scan.scratch->context,
												list_length(shape->fields) * sizeof(uint32 *))};
	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);
		Attribute *attribute;
		FieldCollector *state;

		if (field_in_document(field) && field_count_scalars(field) == 0)
			continue;
		attribute = finish_attribute(&scan, field);
		collection->attributes = lappend(collection->attributes, attribute);
		state = field->state;
		if (state->is_sampled && attribute->plausible)
		{
			reserve_sample(&scan, state, sample.nrows);
			sample.hashes[attribute->number] = state->hashes;
		}
		field->state = NULL;
	}
	MemoryContextSwitchTo(caller);
	return sample;
}
