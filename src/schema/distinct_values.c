/*
 * distinct_values.c
 *	  Counts the distinct values of every field of a shape, in one scan.
 *
 * Where a field has many values, most of the time would go to waiting for the memory in which each
 * is looked up.  So such a value is copied to a short queue, and counted once that memory has come.
 *
 * When the counts and codes could no longer double in size, the largest are moved to a temporary
 * file and begun afresh.  After the scan the fields are added up one by one, those in memory first,
 * so that each of the others has nearly all of it.
 */
#include "compat.h"

#include "utils/uuid.h"

#include "engine/clusters.h"
#include "fields/coder.h"
#include "schema/distinct_values.h"
#include "schema/profile_sum.h"
#include "schema/shard_values.h"
#include "schema/shown_value.h"
#include "support/progress.h"

#define QUEUE_LENGTH 16

/* Memory is measured whenever the counts and codes have grown by this part of the limit. */
#define MEASURING_SHARE 64

typedef struct FieldValues
{
	DistinctValues result;
	ValueCounts *counts; /* since they were last spilled; NULL if there are none */
	SpilledCounts spilled;
	int64 last_member; /* of a group: how many it had when its latest owner was noted */
} FieldValues;

typedef struct QueuedValue
{
	FieldValues *state; /* NULL for an empty place */
	Size occurrence;
	int64 copies;
	Value value;

	/* What the value points to. */
	JsonbValue json;
	uint32 varlena[1 + MAX_EXPECTED_STRING / sizeof(uint32)];
} QueuedValue;

typedef struct ValueCounter
{
	Shape *shape;
	Budget *budget;		/* inside the shape's */
	Budget *for_counts; /* inside that, since only its release gives back their small arrays */
	bool keep_profiles;
	bool keep_codes;
	ByteFile file;
	Size held;		 /* about what the counts and codes take in memory */
	Size measure_at; /* when that has grown so large */
	QueuedValue queue[QUEUE_LENGTH];
	unsigned nqueued; /* ever */
} ValueCounter;

/* A field that was spilled, while its parts come. */
typedef struct FieldSum
{
	DistinctValues *result;
	FieldFormat format;
	ProfileSum *profile; /* or NULL */
	bool keep_codes;
	bool is_repeated; /* have they come before? */
} FieldSum;

static void
start_counting(void *arg)
{
	ValueCounter *counter = arg;

	byte_file_close(&counter->file);
	if (counter->budget != NULL)
		budget_release(counter->budget);
	counter->file.budget = counter->budget = budget_within(counter->shape->budget);
	counter->for_counts = budget_within(counter->budget);
	counter->held = 0;
	counter->measure_at = budget_limit(counter->budget) / MEASURING_SHARE;
	memset(counter->queue, 0, sizeof(counter->queue));
}

static inline FieldValues *
field_values(ValueCounter *counter, Field *field)
{
	FieldValues *state = field->state;

	if (state != NULL)
		return state;
	state = field->state = MemoryContextAllocZero(counter->budget->context, sizeof(FieldValues));
	state->spilled.forms = (RecordSpool){counter->file.budget, &counter->file};
	state->result.owners.file = state->result.coded.occurrences.file = &counter->file;
	return state;
}

static void
begin_counts(ValueCounter *counter, Field *field, const Value *value)
{
	FieldValues *state = field->state;

	state->counts = value_counts_create(counter->for_counts, &field->type);
	value_counts_set_meter(state->counts, &counter->held);
	if (state->result.example == NULL)
		state->result.example = MemoryContextStrdup(
			counter->budget->context, shown_text(value_text(value, &field->type), false));
}

static uint32
current_position(const ValueCounter *counter, const Field *group)
{
	int64 position = shape_position(counter->shape, group);

	if (position >= MAX_ROWS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot find the identifiers of more than %u rows or elements", MAX_ROWS),
				hint_ways_out(counter->budget->function, "Narrow the search with",
							  "filter, sample_rows", NULL));
	return (uint32) position;
}

static void
note_owners(ValueCounter *counter, Field *group)
{
	for (; group != NULL; group = group->outer_group)
	{
		FieldValues *state = field_values(counter, group);

		if (state->last_member == group->visits)
			break;
		state->last_member = group->visits;
		occurrences_add(&state->result.owners, current_position(counter, group),
						current_position(counter, group->outer_group) + 1);
		counter->held += sizeof(Occurrence);
	}
}

static inline void
add_value(const ValueCounter *counter, FieldValues *state, Size occurrence, const Value *value,
		  int64 copies)
{
	Code code = value_counts_add(state->counts, value, copies);

	if (counter->keep_codes)
		state->result.coded.occurrences.latest[occurrence].code =
			(Code) state->spilled.nvalues + code;
}

static inline void
dequeue(const ValueCounter *counter, QueuedValue *queued)
{
	if (queued->state != NULL)
		add_value(counter, queued->state, queued->occurrence, &queued->value, queued->copies);
	queued->state = NULL;
}

static void
empty_queue(ValueCounter *counter)
{
	for (int i = 0; i < QUEUE_LENGTH; i++)
		dequeue(counter, &counter->queue[i]);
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
	queued->copies = counter->shape->table->copies;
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
tally_spellings(const ValueCounter *counter, Field *field)
{
	value_counts_tally(((FieldValues *) field->state)->counts, &field->tally.spellings,
					   counter->shape->budget);
}

static void
free_counts(ValueCounter *counter, FieldValues *state)
{
	counter->held -= value_counts_size(state->counts);
	value_counts_free(state->counts);
	state->counts = NULL;
}

static void
spill_counts(ValueCounter *counter, Field *field)
{
	FieldValues *state = field->state;

	tally_spellings(counter, field);
	spilled_counts_add(&state->spilled, state->counts);
	if (counter->keep_codes)
		coded_values_note_spill(&state->result.coded, &state->spilled);
	free_counts(counter, state);
}

/* Returns the size of what stays in memory. */
static Size
spill_occurrences_from(ValueCounter *counter, Occurrences *occurrences, Size least)
{
	Size size = occurrences->nlatest * sizeof(Occurrence);

	if (size < least)
		return size;
	occurrences_spill(occurrences);
	counter->held -= size;
	return 0;
}

/* Spills all that has at least this size, and returns the size of the largest that stays. */
static Size
spill_from(ValueCounter *counter, Size least)
{
	const FieldTable *table = counter->shape->table;
	Size largest = 0;

	for (int number = 0; number < table->nfields; number++)
	{
		Field *field = (Field *) table->fields[number];
		FieldValues *state = field->state;
		Size sizes[3] = {0};

		if (state == NULL)
			continue;
		if (state->counts != NULL && value_counts_size(state->counts) >= least)
			spill_counts(counter, field);
		if (state->counts != NULL)
			sizes[0] = value_counts_size(state->counts);
		sizes[1] = spill_occurrences_from(counter, &state->result.coded.occurrences, least);
		sizes[2] = spill_occurrences_from(counter, &state->result.owners, least);
		for (int i = 0; i < lengthof(sizes); i++)
			largest = Max(largest, sizes[i]);
	}
	return largest;
}

static pg_noinline void
make_room(ValueCounter *counter)
{
	Size step = budget_limit(counter->budget) / MEASURING_SHARE;
	Size largest = SIZE_MAX;

	while (largest > 0 && counter->held > Max(step, budget_left(counter->budget)))
	{
		empty_queue(counter);
		largest = spill_from(counter, largest - largest / 2);
	}
	counter->measure_at = counter->held + step;
}

static void
count_value(void *arg, Field *field, const Value *value)
{
	ValueCounter *counter = arg;
	FieldValues *state;
	Size occurrence = 0;

	if (counter->keep_codes && value->kind == VALUE_ARRAY)
	{
		spelling_tally_add(&field->tally.spellings, counter->shape->budget, value, &field->type, 1);
		return;
	}
	if (unlikely(counter->held > counter->measure_at))
		make_room(counter);
	state = field_values(counter, field);
	if (state->counts == NULL)
		begin_counts(counter, field, value);
	if (counter->keep_codes)
	{
		occurrence = occurrences_add(&state->result.coded.occurrences,
									 current_position(counter, field->group), NULL_CODE);
		counter->held += sizeof(Occurrence);
		note_owners(counter, field->group);
	}
	if (!value_counts_expect(state->counts, value) || !enqueue(counter, state, occurrence, value))
		add_value(counter, state, occurrence, value, counter->shape->table->copies);
}

static char *
keep_text(const ValueCounter *counter, const char *text)
{
	return text != NULL ? MemoryContextStrdup(counter->budget->context, text) : NULL;
}

static ColumnProfile
keep_profile(const ValueCounter *counter, ColumnProfile profile)
{
	return (ColumnProfile){keep_text(counter, profile.minimum), keep_text(counter, profile.maximum),
						   keep_text(counter, profile.top_values),
						   keep_text(counter, profile.pattern)};
}

static void
finish_counts(ValueCounter *counter, Field *field, Budget *scratch)
{
	FieldValues *state = field->state;
	FieldFormat format;

	tally_spellings(counter, field);
	format = field_format(field);
	state->result.count = value_counts_distinct(state->counts);
	if (counter->keep_profiles)
		state->result.profile =
			keep_profile(counter, column_profile(state->counts, &format, scratch));
	if (counter->keep_codes)
		coded_values_settle(&state->result.coded, state->counts, &format);
	free_counts(counter, state);
}

static void
add_part(void *arg, const CountsPart *part)
{
	const FieldSum *sum = arg;

	if (sum->profile != NULL)
		profile_sum_add(sum->profile, part->counts);
	if (sum->is_repeated)
		return;
	progress_advance((int64) part->norigins);
	sum->result->count += value_counts_distinct(part->counts);
	if (sum->keep_codes)
		coded_values_add_part(&sum->result->coded, part, &sum->format);
}

static void
finish_spilled(const ValueCounter *counter, Field *field, Budget *scratch)
{
	FieldValues *state = field->state;
	FieldSum sum = {&state->result, field_format(field), .keep_codes = counter->keep_codes};
	ColumnProfile profile = {0};

	if (counter->keep_profiles)
		sum.profile = profile_sum_create(&field->type, &sum.format, scratch);
	do
	{
		spilled_counts_read(&state->spilled, &field->type, (PartSink){add_part, &sum});
		sum.is_repeated = true;
	} while (sum.profile != NULL && !profile_sum_finish(sum.profile, &profile));
	state->result.profile = keep_profile(counter, profile);
	coded_values_end_parts(&state->result.coded);
}

static int64
count_spilled(const ValueCounter *counter)
{
	int64 count = 0;
	ListCell *cell;

	foreach(cell, counter->shape->fields)
	{
		const FieldValues *state = ((Field *) lfirst(cell))->state;

		count += state != NULL ? state->spilled.forms.count : 0;
	}
	return count;
}

/* Finishes the fields that are in memory, or else those that are not. */
static void
finish_fields(ValueCounter *counter, bool in_memory)
{
	ListCell *cell;

	progress_phase(in_memory ? "profiling fields" : "adding up counts from temporary files",
				   in_memory ? list_length(counter->shape->fields) : count_spilled(counter));
	foreach(cell, counter->shape->fields)
	{
		Field *field = lfirst(cell);
		const FieldValues *state = field->state;
		Budget *scratch;
		MemoryContext caller;

		progress_advance(in_memory);
		if (state == NULL || (in_memory ? state->counts == NULL : state->spilled.forms.count == 0))
			continue;
		scratch = budget_within(counter->budget);
		caller = MemoryContextSwitchTo(scratch->context);
		if (!in_memory)
			finish_spilled(counter, field, scratch);
		else if (state->spilled.forms.count > 0)
			spill_counts(counter, field);
		else
			finish_counts(counter, field, scratch);
		MemoryContextSwitchTo(caller);
		budget_release(scratch);
	}
}

/* Scans the source.  Codes may lie in a file, so the caller must drop those that it asks for. */
Shape *
distinct_values_count(Source *source, int wanted)
{
	ValueCounter *counter = budget_zeroed(source->budget, sizeof(ValueCounter));
	Shape *shape = counter->shape = shape_create(source, source->budget);
	Visitor visitor = {
		.value = count_value, .restart = start_counting, .arg = counter, .tallies_spellings = true};

	shape->state = counter;
	counter->keep_profiles = (wanted & KEEP_PROFILES) != 0;
	counter->keep_codes = (wanted & KEEP_CODES) != 0;
	start_counting(counter);
	if (counter->keep_codes || shape_count_on_shards(shape))
		shape_learn(shape, &visitor);
	else
		shape_learn_counts(shape, &visitor);
	empty_queue(counter);
	finish_fields(counter, true);
	budget_release(counter->for_counts);

	/* The codes will be read from the file anyway, and the search for identifiers needs room. */
	if (counter->file.size > 0)
	{
		spill_from(counter, BLCKSZ);
		finish_fields(counter, false);
	}
	if (!counter->keep_codes)
		distinct_values_drop_codes(shape);
	return shape;
}

void
distinct_values_drop_codes(const Shape *shape)
{
	byte_file_close(&((ValueCounter *) shape->state)->file);
}

/* For a field of a shape from distinct_values_count. */
const DistinctValues *
distinct_values_of(const Field *field)
{
	static const DistinctValues none;

	return field->state != NULL ? &((const FieldValues *) field->state)->result : &none;
}
