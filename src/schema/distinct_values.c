/*
 * distinct_values.c
 *	  Counts the distinct values of every field, as GROUP BY would.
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

typedef struct FieldValues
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
} FieldValues;

typedef struct ValueCounter
{
	Shape *shape;
	Budget *budget; /* inside the shape's */
	bool keep_codes;
} ValueCounter;

static void
start_counting(void *arg)
{
	ValueCounter *counter = arg;

	if (counter->budget != NULL)
		budget_release(counter->budget);
	counter->budget = budget_within(counter->shape->budget);
}

static inline FieldValues *
field_values(ValueCounter *counter, Field *field)
{
	if (field->state == NULL)
		field->state = MemoryContextAllocZero(counter->budget->context, sizeof(FieldValues));
	return field->state;
}

static void
meet_first_value(ValueCounter *counter, Field *field, const Value *value)
{
	FieldValues *state = field->state;
	Image text = value_text(value, &field->type);
	int length = pg_mbcharcliplen(text.bytes, (int) text.length, EXAMPLE_LENGTH);

	state->coder = field_in_document(field)
					   ? coder_for_json(counter->budget)
					   : coder_for_type(counter->budget, field->type.id, field->type.collation);
	state->example =
		MemoryContextStrdup(counter->budget->context, psprintf("%.*s%s", length, text.bytes,
															   length < text.length ? "..." : ""));
}

static Code
code_long_string(ValueCounter *counter, FieldValues *state, Image text)
{
	pg_cryptohash_ctx *context = pg_cryptohash_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (pg_cryptohash_init(context) < 0 ||
		pg_cryptohash_update(context, (const uint8 *) text.bytes, text.length) < 0 ||
		pg_cryptohash_final(context, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not compute a SHA-256 digest: %s", pg_cryptohash_error(context));
	pg_cryptohash_free(context);

	if (state->digests == NULL)
		state->digests = dictionary_create(counter->budget, DICTIONARY_HASHED, NULL, NULL);
	return dictionary_code_bytes(state->digests, (Image){(const char *) digest, sizeof(digest)});
}

/* The two dictionaries' codes are told apart by their top bit. */
#define DIGEST_BIT ((Code) 1 << 31)

static inline Code
code_value(ValueCounter *counter, Field *field, const Value *value)
{
	FieldValues *state = field->state;

	if (value->text.length > MAX_STORED_STRING && (value->json != NULL || field->type.bytewise))
		return code_long_string(counter, state, value->text) | DIGEST_BIT;
	return value->json != NULL ? coder_code_json(state->coder, value->json)
							   : coder_code_datum(state->coder, value->datum);
}

static uint32
current_position(ValueCounter *counter, const Field *group)
{
	int64 position = shape_position(counter->shape, group);

	if (position >= PG_INT32_MAX)
		budget_check(counter->budget, SIZE_MAX);
	return (uint32) position;
}

static void
note_owners(ValueCounter *counter, Field *group)
{
	for (; group != NULL; group = group->outer_group)
	{
		FieldValues *state = field_values(counter, group);
		uint32 position = current_position(counter, group);
		Size known = state->owners_capacity;

		state->owners = budget_reserve(counter->budget, state->owners, &state->owners_capacity,
									   (Size) position + 1, sizeof(uint32));
		memset(state->owners + known, 0xFF, (state->owners_capacity - known) * sizeof(uint32));
		state->owners[position] = current_position(counter, group->outer_group);
	}
}

static void
count_value(void *arg, Field *field, const Value *value)
{
	ValueCounter *counter = arg;
	FieldValues *state;
	Code code;

	if (counter->keep_codes && value->kind == VALUE_ARRAY)
		return;
	state = field_values(counter, field);
	if (state->coder == NULL)
		meet_first_value(counter, field, value);
	code = code_value(counter, field, value);
	if (!counter->keep_codes)
		return;

	state->occurrences =
		budget_reserve(counter->budget, state->occurrences, &state->occurrences_capacity,
					   state->noccurrences + 1, sizeof(Occurrence));
	state->occurrences[state->noccurrences++] =
		(Occurrence){current_position(counter, field->group), code};
	note_owners(counter, field->group);
}

/* Scans the source.  If the codes are kept, for distinct_values_codes, arrays are not counted. */
Shape *
distinct_values_count(Source *source, bool keep_codes)
{
	ValueCounter counter = {shape_create(source, source->budget), NULL, keep_codes};

	start_counting(&counter);
	shape_learn(counter.shape,
				&(Visitor){.value = count_value, .restart = start_counting, .arg = &counter});
	return counter.shape;
}

static Code
count_stored(const FieldValues *state)
{
	return dictionary_size(coder_dictionary(state->coder));
}

int64
distinct_values_of(const Field *field)
{
	const FieldValues *state = field->state;

	if (state == NULL || state->coder == NULL)
		return 0;
	return (int64) count_stored(state) + (state->digests ? dictionary_size(state->digests) : 0);
}

/* The first value, cut short; NULL if there is none. */
const char *
distinct_values_example(const Field *field)
{
	return field->state != NULL ? ((const FieldValues *) field->state)->example : NULL;
}

static CodedColumn
empty_column(const Shape *shape, const Field *field, const Field *group)
{
	Size length = shape_position(shape, group) + 1;
	Size size = (length + 1) * sizeof(Code);

	return (CodedColumn){budget_zeroed(shape->budget, size), (Code) distinct_values_of(field),
						 (int64) length};
}

/*
 * The codes of a field that has scalars, one for each row or each member of a group.  The group
 * is the field's own, or one inside that, whose members repeat the value of what holds them.
 */
CodedColumn
distinct_values_codes(const Shape *shape, const Field *field, const Field *group)
{
	const FieldValues *state = field->state;
	CodedColumn column = empty_column(shape, field, group);
	Size length = column.nmissing;
	CodedColumn above;

	budget_poll(shape->budget);
	if (state == NULL)
		return column;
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

	above = distinct_values_codes(shape, field, group->outer_group);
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
