/*
 * distinct_values.c
 *	  Tells the values of every field apart, exactly.
 *
 * Long strings are known by their SHA-256 digests, so that a column of articles takes no more
 * memory than one of names.
 */
#include "compat.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "mb/pg_wchar.h"

#include "fields/coder.h"
#include "schema/distinct_values.h"

#define MAX_STORED_STRING 256
#define EXAMPLE_LENGTH 80

/* A scalar, and the row or element that it belongs to. */
typedef struct Occurrence
{
	uint32 position;
	Code code;
} Occurrence;

typedef struct FieldCensus
{
	Coder *coder;
	Dictionary *digests; /* NULL until there is a long string */
	char *example;

	/* Only if codes are kept. */
	Occurrence *occurrences;
	Size noccurrences;
	Size occurrences_capacity;
	uint32 *owners; /* for a group: by position, the position in the group above */
	Size owners_capacity;
} FieldCensus;

typedef struct Census
{
	Shape *shape;
	Budget *budget; /* inside the shape's */
	bool keep_codes;
} Census;

static void
start_census(void *arg)
{
	Census *census = arg;

	if (census->budget != NULL)
		budget_release(census->budget);
	census->budget = budget_within(census->shape->budget);
}

static inline FieldCensus *
field_census(Census *census, Field *field)
{
	if (field->state == NULL)
		field->state = MemoryContextAllocZero(census->budget->context, sizeof(FieldCensus));
	return field->state;
}

static void
meet_first_value(Census *census, Field *field, const Value *value)
{
	FieldCensus *state = field->state;
	Image text = value_text(value, &field->type);
	int length = pg_mbcharcliplen(text.bytes, (int) text.length, EXAMPLE_LENGTH);

	state->coder = field_in_document(field)
					   ? coder_for_json(census->budget)
					   : coder_for_type(census->budget, field->type.id, field->type.collation);
	state->example =
		MemoryContextStrdup(census->budget->context, psprintf("%.*s%s", length, text.bytes,
															  length < text.length ? "..." : ""));
}

static Code
code_long_string(Census *census, FieldCensus *state, Image text)
{
	pg_cryptohash_ctx *context = pg_cryptohash_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (pg_cryptohash_init(context) < 0 ||
		pg_cryptohash_update(context, (const uint8 *) text.bytes, text.length) < 0 ||
		pg_cryptohash_final(context, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not compute a SHA-256 digest: %s", pg_cryptohash_error(context));
	pg_cryptohash_free(context);

	if (state->digests == NULL)
		state->digests = dictionary_create(census->budget, DICTIONARY_HASHED, NULL, NULL);
	return dictionary_code_bytes(state->digests, (Image){(const char *) digest, sizeof(digest)});
}

/* The two dictionaries' codes are told apart by their top bit. */
#define DIGEST_BIT ((Code) 1 << 31)

static inline Code
code_value(Census *census, Field *field, const Value *value)
{
	FieldCensus *state = field->state;

	if (value->text.length > MAX_STORED_STRING && (value->json != NULL || field->type.bytewise))
		return code_long_string(census, state, value->text) | DIGEST_BIT;
	return value->json != NULL ? coder_code_json(state->coder, value->json)
							   : coder_code_datum(state->coder, value->datum);
}

static uint32
current_position(Census *census, const Field *group)
{
	int64 position = shape_position(census->shape, group);

	if (position >= PG_INT32_MAX)
		budget_check(census->budget, SIZE_MAX);
	return (uint32) position;
}

static void
note_owners(Census *census, Field *group)
{
	for (; group != NULL; group = group->parent->group)
	{
		FieldCensus *state = field_census(census, group);
		uint32 position = current_position(census, group);
		Size known = state->owners_capacity;

		state->owners = budget_reserve(census->budget, state->owners, &state->owners_capacity,
									   (Size) position + 1, sizeof(uint32));
		memset(state->owners + known, 0xFF, (state->owners_capacity - known) * sizeof(uint32));
		state->owners[position] = current_position(census, group->parent->group);
	}
}

static void
count_value(void *arg, Field *field, const Value *value)
{
	Census *census = arg;
	FieldCensus *state;
	Code code;

	if (census->keep_codes && value->kind == VALUE_ARRAY)
		return;
	state = field_census(census, field);
	if (state->coder == NULL)
		meet_first_value(census, field, value);
	code = code_value(census, field, value);
	if (!census->keep_codes)
		return;

	state->occurrences =
		budget_reserve(census->budget, state->occurrences, &state->occurrences_capacity,
					   state->noccurrences + 1, sizeof(Occurrence));
	state->occurrences[state->noccurrences++] =
		(Occurrence){current_position(census, field->group), code};
	note_owners(census, field->group);
}

/* A census that keeps the codes, for census_codes, takes no notice of arrays as values. */
Shape *
census_take(Source *source, bool keep_codes)
{
	Census census = {shape_create(source, source->budget), NULL, keep_codes};

	start_census(&census);
	shape_learn(census.shape,
				&(Visitor){.value = count_value, .restart = start_census, .arg = &census});
	return census.shape;
}

static Code
count_stored(const FieldCensus *state)
{
	return dictionary_size(coder_dictionary(state->coder));
}

int64
census_distinct(const Field *field)
{
	const FieldCensus *state = field->state;

	if (state == NULL || state->coder == NULL)
		return 0;
	return (int64) count_stored(state) + (state->digests ? dictionary_size(state->digests) : 0);
}

/* The first value, cut short; NULL if there is none. */
const char *
census_example(const Field *field)
{
	return field->state != NULL ? ((const FieldCensus *) field->state)->example : NULL;
}

static CodedColumn
empty_column(const Shape *shape, const Field *field, const Field *group)
{
	Size length = shape_position(shape, group) + 1;
	Size size = (length + 1) * sizeof(Code);

	return (CodedColumn){memset(budget_resize(shape->budget, NULL, size), 0, size),
						 (Code) census_distinct(field), (int64) length};
}

/*
 * The codes of a field that has scalars, one for each row or each member of a group.  The group
 * is the field's own, or one inside that, whose members repeat the value of what holds them.
 */
CodedColumn
census_codes(const Shape *shape, const Field *field, const Field *group)
{
	const FieldCensus *state = field->state;
	CodedColumn column = empty_column(shape, field, group);
	Size length = column.nmissing;
	CodedColumn above;

	budget_poll(shape->budget);
	if (group == field->group)
	{
		for (Size i = 0; i < state->noccurrences; i++)
		{
			Code code = state->occurrences[i].code;

			column.codes[state->occurrences[i].position] =
				code & DIGEST_BIT ? (code & ~DIGEST_BIT) + count_stored(state) : code;
		}
		column.nmissing -= (int64) state->noccurrences;
		return column;
	}

	above = census_codes(shape, field, group->parent->group);
	state = group->state;
	for (Size i = 0; i < Min(length, state->owners_capacity); i++)
		if (state->owners[i] != PG_UINT32_MAX)
		{
			column.codes[i] = above.codes[state->owners[i]];
			column.nmissing -= column.codes[i] != NULL_CODE;
		}
	pfree(above.codes);
	return column;
}
