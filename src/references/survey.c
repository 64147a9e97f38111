/*
 * survey.c
 *	  The first pass over a table in the search for references.
 *
 * It leaves a sketch of each field and a sample of the rows.  Both hold hashes under which the
 * spellings of a value agree, such as 7, "7" and "7.0".  They only nominate pairs: every figure
 * that is reported comes from the values themselves.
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

#include "references/collection.h"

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

typedef struct FieldSurvey
{
	Attribute attribute;
	Sketch *sketch;
	bool is_sampled;
	uint32 *hashes;
	Size capacity;
} FieldSurvey;

typedef struct Survey
{
	Collection *collection;
	LogicalTapeSet *tapes;
	Budget *scratch;
	List *sampled; /* FieldSurveys */
	int64 place;   /* of the current row in the sample, or -1 */
	pg_prng_state random;
} Survey;

static void
start_survey(void *arg)
{
	Survey *survey = arg;

	if (survey->scratch != NULL)
		budget_release(survey->scratch);
	*survey =
		(Survey){survey->collection, survey->tapes, budget_within(survey->collection->budget)};
	pg_prng_seed(&survey->random, SAMPLE_SEED);
}

/* The finalizer of SplitMix64. */
static inline uint64
mix(uint64 word)
{
	word += UINT64CONST(0x9E3779B97F4A7C15);
	word = (word ^ (word >> 30)) * UINT64CONST(0xBF58476D1CE4E5B9);
	word = (word ^ (word >> 27)) * UINT64CONST(0x94D049BB133111EB);
	return word ^ (word >> 31);
}

static inline uint64
hash_whole(Attribute *attribute, int64 integer, Spelling spelling)
{
	attribute->nwhole += spelling == WHOLE;
	attribute->npadded += spelling == WHOLE_PADDED;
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
	int64 integer;
	Spelling spelling = text.bytes[0] <= '9' ? read_whole_number(text, &integer) : NOT_WHOLE;

	attribute->length += (double) text.length;
	if (spelling != NOT_WHOLE)
	{
		attribute->oddly_written |= text.length != (Size) pg_lltoa(integer, (char *) plain);
		return hash_whole(attribute, integer, spelling);
	}
	if (read_uuid(text, plain))
	{
		for (Size i = 0; i < text.length; i++)
			attribute->oddly_written |=
				text.bytes[i] == '{' || (text.bytes[i] >= 'A' && text.bytes[i] <= 'F');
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
			return hash_whole(attribute, value->integer, WHOLE);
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
static FieldSurvey *
start_field(Survey *survey, Field *field)
{
	Collection *collection = survey->collection;
	MemoryContext caller = MemoryContextSwitchTo(survey->scratch->context);
	FieldSurvey *state = palloc(sizeof(FieldSurvey));

	*state = (FieldSurvey){
		.attribute = {collection, field, .min = PG_INT64_MAX, .max = PG_INT64_MIN},
		.sketch = sketch_create(survey->scratch, collection->budget,
								field->group == NULL ? survey->tapes : NULL),
		.is_sampled = field->group == NULL &&
					  (collection->shape->nrows <= RUN_LENGTH || !field_in_document(field)),
	};
	if (state->is_sampled)
		survey->sampled = lappend(survey->sampled, state);
	MemoryContextSwitchTo(caller);
	return field->state = state;
}

static void
reserve_sample(Survey *survey, FieldSurvey *state, Size nrows)
{
	Size known = state->capacity;

	if (nrows <= known)
		return;
	state->hashes = budget_reserve(survey->scratch, state->hashes, &state->capacity,
								   TYPEALIGN(RUN_LENGTH, nrows), sizeof(uint32));
	memset(state->hashes + known, 0, (state->capacity - known) * sizeof(uint32));
}

static void
survey_value(void *arg, Field *field, const Value *value)
{
	Survey *survey = arg;
	FieldSurvey *state = field->state;
	uint64 hash;

	if (value->kind == VALUE_ARRAY || (value->kind == VALUE_STRING && value->text.length == 0))
		return;
	if (state == NULL)
		state = start_field(survey, field);
	hash = hash_value(&state->attribute, value);
	state->attribute.nvalues++;
	sketch_add(state->sketch, hash);
	if (state->is_sampled && survey->place >= 0)
	{
		reserve_sample(survey, state, survey->place + 1);
		state->hashes[survey->place] = Max((uint32) hash, 1);
	}
}

/* Finds the next row's place in the sample, which is a reservoir of runs. */
static void
end_row(void *arg)
{
	Survey *survey = arg;
	int64 nrows = survey->collection->shape->nrows;
	uint64 run = nrows / RUN_LENGTH;
	ListCell *cell;

	if (nrows % RUN_LENGTH != 0 || run < SAMPLED_RUNS)
	{
		survey->place += survey->place >= 0;
		return;
	}
	run = pg_prng_uint64_range(&survey->random, FIXED_RUNS, run);
	survey->place = run < SAMPLED_RUNS ? (int64) run * RUN_LENGTH : -1;
	if (survey->place < 0)
		return;
	foreach(cell, survey->sampled)
	{
		FieldSurvey *state = lfirst(cell);

		reserve_sample(survey, state, survey->place + RUN_LENGTH);
		memset(state->hashes + survey->place, 0, RUN_LENGTH * sizeof(uint32));
	}
}

/* Every value of a field of numbers or UUIDs can be cast to that type, empty strings aside. */
static Family
family_of(const Attribute *attribute)
{
	const Field *field = attribute->field;
	const int64 *kinds = field->tally.kinds;
	int64 strings = kinds[VALUE_STRING] - field->tally.empty_strings;
	int64 numbers = kinds[VALUE_INTEGER] + kinds[VALUE_DECIMAL];
	HiddenType hidden = field_string_type(field);

	if (!field_in_document(field) && field->type.kind != VALUE_STRING)
	{
		if (field->type.kind == VALUE_OTHER && attribute->nvalues > 0)
			return attribute->nwhole == attribute->nvalues ? FAMILY_NUMBER : FAMILY_OTHER;
		if (field->type.kind == VALUE_INTEGER || field->type.kind == VALUE_DECIMAL)
			return FAMILY_NUMBER;
		return field->type.kind == VALUE_UUID ? FAMILY_UUID : FAMILY_OTHER;
	}
	if (hidden == HIDDEN_INTEGER || hidden == HIDDEN_FLOAT)
		numbers += strings;
	if (numbers > 0 && numbers == attribute->nvalues)
		return FAMILY_NUMBER;
	return hidden == HIDDEN_UUID && strings == attribute->nvalues ? FAMILY_UUID : FAMILY_TEXT;
}

static bool
is_plausible(const Attribute *attribute)
{
	const Field *field = attribute->field;

	if (attribute->length > MAX_KEY_LENGTH || field->type.kind == VALUE_BOOLEAN ||
		field->tally.kinds[VALUE_BOOLEAN] * 2 > attribute->nvalues)
		return false;
	if (attribute->family == FAMILY_OTHER)
		return field->type.id != FLOAT4OID && field->type.id != FLOAT8OID &&
			   !type_is_rowtype(field->type.id);

	return attribute->family != FAMILY_NUMBER || attribute->nwhole == attribute->nvalues ||
		   attribute->huge || field_string_type(field) == HIDDEN_INTEGER;
}

static Attribute *
finish_attribute(Survey *survey, Field *field)
{
	FieldSurvey *state = field->state != NULL ? field->state : start_field(survey, field);
	Attribute *attribute = budget_resize(survey->collection->budget, NULL, sizeof(Attribute));

	budget_poll(survey->scratch);
	*attribute = state->attribute;
	attribute->number = list_length(survey->collection->attributes);
	attribute->summary = sketch_finish(state->sketch);
	attribute->length /= (double) Max(attribute->nvalues, 1);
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
survey_collection(Collection *collection, LogicalTapeSet *tapes)
{
	MemoryContext caller = MemoryContextSwitchTo(collection->budget->context);
	Shape *shape = collection->shape = shape_create(collection->source, collection->budget);
	Survey survey = {collection, tapes};
	RowSample sample;
	ListCell *cell;

	start_survey(&survey);
	shape_open_array_columns(shape);
	shape_learn(shape, &(Visitor){survey_value, end_row, start_survey, &survey});

	sample = (RowSample){survey.scratch, (uint32) Min(shape->nrows, SAMPLED_RUNS * RUN_LENGTH),
						 (uint32) Min(shape->nrows, FIXED_RUNS * RUN_LENGTH),
						 MemoryContextAllocZero(survey.scratch->context,
												list_length(shape->fields) * sizeof(uint32 *))};
	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);
		Attribute *attribute;
		FieldSurvey *state;

		if (field_in_document(field) && field_count_scalars(field) == 0)
			continue;
		attribute = finish_attribute(&survey, field);
		collection->attributes = lappend(collection->attributes, attribute);
		state = field->state;
		if (state->is_sampled && attribute->plausible)
		{
			reserve_sample(&survey, state, sample.nrows);
			sample.hashes[attribute->number] = state->hashes;
		}
		field->state = NULL;
	}
	MemoryContextSwitchTo(caller);
	return sample;
}
