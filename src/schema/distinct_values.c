/*
 * distinct_values.c
 *	  Counts the distinct values of every field of a shape, in one scan.
 *
 * Where a field has many values, most of the time would go to waiting for the memory in which each
 * is looked up.  So such a value is copied to a short queue, and counted once that memory has come.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/uuid.h"

#include "fields/coder.h"
#include "schema/distinct_values.h"
#include "schema/shown_value.h"

#define QUEUE_LENGTH 16

/* A scalar, and the row or element that it belongs to. */
typedef struct Occurrence
{
	uint32 position;
	Code code;
} Occurrence;

typedef struct FieldValues
{
	ValueCounts *counts; /* NULL until there is a value */
	char *example;

	/* Only if codes are kept. */
	Occurrence *occurrences;
	Size noccurrences;
	Size occurrences_capacity;
	Code nplaceholders; /* distinct ones, which the codes leave out */
	uint32 *owners;		/* for a group: by position, the position in the group above */
	Size owners_capacity;
} FieldValues;

typedef struct QueuedValue
{
	FieldValues *state; /* NULL for an empty place */
	Size occurrence;
	Value value;

	/* What the value points to. */
	JsonbValue json;
	uint32 varlena[1 + MAX_EXPECTED_STRING / sizeof(uint32)];
} QueuedValue;

typedef struct ValueCounter
{
	Shape *shape;
	Budget *budget; /* inside the shape's */
	bool keep_codes;
	QueuedValue queue[QUEUE_LENGTH];
	unsigned nqueued; /* ever */
} ValueCounter;

static void
start_counting(void *arg)
{
	ValueCounter *counter = arg;

	if (counter->budget != NULL)
		budget_release(counter->budget);
	counter->budget = budget_within(counter->shape->budget);
	memset(counter->queue, 0, sizeof(counter->queue));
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

	state->counts = value_counts_create(counter->budget, &field->type);
	state->example = MemoryContextStrdup(counter->budget->context,
										 shown_text(value_text(value, &field->type), false));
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

static inline void
add_value(const ValueCounter *counter, FieldValues *state, Size occurrence, const Value *value)
{
	Code code = value_counts_add(state->counts, value, 1);

	if (counter->keep_codes)
		state->occurrences[occurrence].code = code;
}

static inline void
dequeue(const ValueCounter *counter, QueuedValue *queued)
{
	if (queued->state != NULL)
		add_value(counter, queued->state, queued->occurrence, &queued->value);
	queued->state = NULL;
}

/* Takes a value that value_counts_expect has.  Returns false for a numeric that is too long. */
static inline bool
enqueue(ValueCounter *counter, FieldValues *state, Size occurrence, const Value *value)
{
	QueuedValue *queued = &counter->queue[counter->nqueued++ % QUEUE_LENGTH];
	Image contents = value->is_numeric ? varlena_image(DatumGetPointer(value->datum)) : value->text;
	Value *copy = &queued->value;

	dequeue(counter, queued);
	if (contents.length > MAX_EXPECTED_STRING)
		return false;
	queued->state = state;
	queued->occurrence = occurrence;
	*copy = *value;
	if (value->kind == VALUE_UUID)
		copy->datum =
			PointerGetDatum(memcpy(queued->varlena, DatumGetPointer(value->datum), UUID_LEN));
	else if (value->is_numeric || value->kind == VALUE_STRING)
	{
		SET_VARSIZE(queued->varlena, VARHDRSZ + contents.length);
		contents.bytes = memcpy(queued->varlena + 1, contents.bytes, contents.length);
		copy->datum = PointerGetDatum(queued->varlena);
		if (!value->is_numeric)
			copy->text = contents;
	}
	if (value->json != NULL && value->is_numeric)
		queued->json = (JsonbValue){jbvNumeric, .val.numeric = (Numeric) queued->varlena};
	else if (value->json != NULL)
		value_image_json((ValueImage){EQUAL_BYTES, contents}, &queued->json);
	if (value->json != NULL)
		copy->json = &queued->json;
	return true;
}

static void
count_value(void *arg, Field *field, const Value *value)
{
	ValueCounter *counter = arg;
	FieldValues *state;
	Size occurrence;

	if (counter->keep_codes && value->kind == VALUE_ARRAY)
	{
		spelling_tally_add(&field->tally.spellings, counter->shape->budget, value, &field->type, 1);
		return;
	}
	state = field_values(counter, field);
	if (state->counts == NULL)
		meet_first_value(counter, field, value);
	occurrence = state->noccurrences;
	if (counter->keep_codes)
	{
		state->occurrences =
			budget_reserve(counter->budget, state->occurrences, &state->occurrences_capacity,
						   ++state->noccurrences, sizeof(Occurrence));
		state->occurrences[occurrence].position = current_position(counter, field->group);
		note_owners(counter, field->group);
	}
	if (!value_counts_expect(state->counts, value) || !enqueue(counter, state, occurrence, value))
		add_value(counter, state, occurrence, value);
}

/* Drops the occurrences of placeholders, and renumbers the other codes so that they have no gaps.
 */
static void
drop_placeholders(Budget *budget, const Field *field)
{
	FieldValues *state = field->state;
	FieldFormat format = field_format(field);
	Code last = value_counts_last_code(state->counts);
	Size nkept = 0;
	Code *codes;

	if (format.placeholders == 0)
		return;
	codes = budget_zeroed(budget, ((Size) last + 1) * sizeof(Code));
	for (Code code = 1; code <= last; code++)
	{
		if (format_verdict(&format, value_counts_usual_spelling(state->counts, code)) ==
			READ_PLACEHOLDER)
			state->nplaceholders++;
		else
			codes[code] = code - state->nplaceholders;
		CHECK_FOR_INTERRUPTS();
	}
	for (Size i = 0; i < state->noccurrences; i++)
	{
		Occurrence occurrence = state->occurrences[i];

		if ((occurrence.code = codes[occurrence.code]) != NULL_CODE)
			state->occurrences[nkept++] = occurrence;
	}
	state->noccurrences = nkept;
	pfree(codes);
}

/* Scans the source.  If the codes are kept, for distinct_values_codes, arrays are not counted. */
Shape *
distinct_values_count(Source *source, bool keep_codes)
{
	ValueCounter counter = {shape_create(source, source->budget), NULL, keep_codes};
	ListCell *cell;

	start_counting(&counter);
	shape_learn(counter.shape, &(Visitor){.value = count_value,
										  .restart = start_counting,
										  .arg = &counter,
										  .tallies_spellings = true});
	for (int i = 0; i < QUEUE_LENGTH; i++)
		dequeue(&counter, &counter.queue[i]);
	foreach(cell, counter.shape->fields)
	{
		Field *field = lfirst(cell);

		if (distinct_values_counts(field) == NULL)
			continue;
		value_counts_tally(distinct_values_counts(field), &field->tally.spellings, source->budget);
		if (keep_codes)
			drop_placeholders(counter.budget, field);
	}
	return counter.shape;
}

/* NULL if the field has no value. */
ValueCounts *
distinct_values_counts(const Field *field)
{
	return field->state != NULL ? ((const FieldValues *) field->state)->counts : NULL;
}

int64
distinct_values_of(const Field *field)
{
	const ValueCounts *counts = distinct_values_counts(field);

	return counts != NULL ? value_counts_distinct(counts) : 0;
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
	const FieldValues *state = field->state;
	Size length = shape_position(shape, group) + 1;
	Code ncodes = state != NULL ? (Code) distinct_values_of(field) - state->nplaceholders : 0;

	return (CodedColumn){budget_zeroed(shape->budget, (length + 1) * sizeof(Code)), ncodes,
						 (int64) length};
}

/*
 * The codes of a field that has scalars, one for each row or each member of a group.  The group
 * is the field's own, or one inside that, whose members repeat the value of what holds them.  A
 * placeholder has no code, just as a null has none.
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
			column.codes[state->occurrences[i].position] = state->occurrences[i].code;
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
