/*
 * field_statistics.c
 *	  Collects the statistics of a table's fields, in the first of the two scans of it.
 *
 * The scan leaves sums and a sketch for each field, and a sample of the rows.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "references/field_statistics.h"
#include "references/reference_weights.h"

typedef struct FieldCollector
{
	ValueSums counts;
	Sketch *sketch;
	bool is_sampled;
	uint32 *hashes;
	Size capacity;
} FieldCollector;

typedef struct StatisticsScan
{
	Collection *collection;
	ByteFile *spool_file;
	Budget *scratch;
	List *sampled; /* FieldCollectors */
	SampleCursor cursor;
} StatisticsScan;

static void
start_scan(void *arg)
{
	StatisticsScan *scan = arg;

	if (scan->scratch != NULL)
		budget_release(scan->scratch);
	*scan = (StatisticsScan){scan->collection, scan->spool_file,
							 budget_within(scan->collection->budget)};
	scan->cursor = sample_cursor_begin();
}

/* Only a field that most rows have can be part of a key, and it mostly shows in the first run. */
static FieldCollector *
start_field(StatisticsScan *scan, Field *field)
{
	Collection *collection = scan->collection;
	MemoryContext caller = MemoryContextSwitchTo(scan->scratch->context);
	FieldCollector *state = palloc(sizeof(FieldCollector));

	*state = (FieldCollector){
		.counts = {.min = PG_INT64_MAX, .max = PG_INT64_MIN},
		.sketch = sketch_create(scan->scratch, collection->budget,
								field->group == NULL ? scan->spool_file : NULL),
		.is_sampled = field->group == NULL &&
					  (collection->shape->nrows <= RUN_LENGTH || !field_in_document(field) ||
					   list_length(scan->sampled) < MIN_SAMPLED_FIELDS),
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
	int64 place = scan->cursor.place;
	HashedValue hashed;

	if (value->kind == VALUE_ARRAY)
		return;
	if (state == NULL)
		state = start_field(scan, field);
	if (!sum_value(&state->counts, field, value, 1, &hashed))
		return;
	sketch_add(state->sketch, &hashed);
	if (state->is_sampled && place >= 0)
	{
		reserve_sample(scan, state, place + 1);
		state->hashes[place] = row_sample_hash(&hashed);
	}
}

static void
end_row(void *arg)
{
	StatisticsScan *scan = arg;
	ListCell *cell;

	if (!sample_cursor_advance(&scan->cursor))
		return;
	foreach(cell, scan->sampled)
	{
		FieldCollector *state = lfirst(cell);

		reserve_sample(scan, state, scan->cursor.place + RUN_LENGTH);
		memset(state->hashes + scan->cursor.place, 0, RUN_LENGTH * sizeof(uint32));
	}
}

/* Are nearly all of its values whole numbers?  Tools that lack a null integer make them floats. */
static bool
is_nearly_whole(const Attribute *attribute)
{
	const ValueSums *counts = &attribute->counts;

	return (double) (counts->whole + counts->huge) >=
		   NEARLY_ALL_WHOLE * (double) attribute->nvalues;
}

static Family
family_of_column(const Attribute *attribute)
{
	const ColumnType *type = &attribute->field->type;

	if (type->kind == VALUE_INTEGER || type->kind == VALUE_DECIMAL)
		return FAMILY_NUMBER;
	if (type->id == FLOAT4OID || type->id == FLOAT8OID)
		return attribute->nvalues > 0 && is_nearly_whole(attribute) ? FAMILY_NUMBER : FAMILY_OTHER;
	if (type->id == DATEOID || type->id == TIMESTAMPOID || type->id == TIMESTAMPTZOID)
		return FAMILY_TIME;
	return type->kind == VALUE_UUID ? FAMILY_UUID : type->is_enum ? FAMILY_TEXT : FAMILY_OTHER;
}

/* Every value of a field of numbers or UUIDs is of that type, placeholders aside. */
static Family
family_of(const Attribute *attribute)
{
	const Field *field = attribute->field;
	const FieldFormat *format = &attribute->format;
	int64 numbers =
		spelling_tally_sum(&field->tally.spellings, SORT_NUMBER, 0, AMOUNT_ORNATE | AMOUNT_PADDED);

	if (!field_in_document(field) && field->type.kind != VALUE_STRING)
		return family_of_column(attribute);
	if (numbers > 0 && numbers >= attribute->nvalues)
		return FAMILY_NUMBER;
	if (is_time_type(format->type) && !format_has_digit_times(format))
		return FAMILY_TIME;
	return format->type == HIDDEN_UUID && format->values >= attribute->nvalues ? FAMILY_UUID
																			   : FAMILY_TEXT;
}

static bool
is_plausible(const Attribute *attribute)
{
	const Field *field = attribute->field;
	int64 booleans = field->base.kinds[VALUE_BOOLEAN];

	/* Among other values, false stands for none. */
	if (attribute->length > MAX_KEY_LENGTH || field->type.kind == VALUE_BOOLEAN ||
		(booleans - (attribute->counts.values - attribute->nvalues)) * 2 > attribute->nvalues)
		return false;
	if (attribute->family == FAMILY_OTHER)
		return field->type.id != FLOAT4OID && field->type.id != FLOAT8OID &&
			   !type_is_rowtype(field->type.id);
	return attribute->family != FAMILY_NUMBER || is_nearly_whole(attribute) ||
		   attribute->format.is_huge;
}

/* That of numbers is the length of the longest. */
static double
mean_length(const Attribute *attribute)
{
	const ValueSums *counts = &attribute->counts;

	if (counts->huge > 0)
		return MAXINT8LEN;
	if (attribute->family == FAMILY_NUMBER && counts->whole > 0)
		return log10(Max(fabs((double) counts->min), fabs((double) counts->max)) + 1) + 1;
	return (double) counts->bytes / (double) Max(counts->values, 1);
}

bool
field_is_attribute(const Field *field)
{
	return !field_in_document(field) || field_count_scalars(field) > 0;
}

/*
 * Fills in an attribute, all but its name and what comes of keys.  They must come in field order.
 */
void
collection_add_attribute(Collection *collection, Attribute *attribute, Field *field,
						 const ValueSums *sums, SketchSummary summary)
{
	*attribute = (Attribute){collection,
							 field,
							 list_length(collection->attributes),
							 .format = field_format(field),
							 .counts = *sums,
							 .summary = summary};
	attribute->nvalues = Min(sums->values, attribute->format.values + attribute->format.misfits);
	/* The sketch has counted a placeholder such as "-" as a value that repeats. */
	if (attribute->nvalues < sums->values && attribute->nvalues > 0)
		attribute->summary.uniqueness =
			Max(summary.uniqueness, Min(1, summary.distinct / (double) attribute->nvalues));
	attribute->family = family_of(attribute);
	attribute->length = mean_length(attribute);
	attribute->plausible = is_plausible(attribute);
	collection->attributes = lappend(collection->attributes, attribute);
}

/* Sets the shape and the attributes, all but their names.  "spool_file" may be NULL. */
RowSample
collect_field_statistics(Collection *collection, ByteFile *spool_file)
{
	MemoryContext caller = MemoryContextSwitchTo(collection->budget->context);
	Shape *shape = collection->shape = shape_create(collection->source, collection->budget);
	StatisticsScan scan = {collection, spool_file};
	RowSample sample;
	ListCell *cell;

	start_scan(&scan);
	shape_open_array_columns(shape);
	shape_learn(shape, &(Visitor){collect_value, end_row, start_scan, &scan});

	sample = (RowSample){scan.scratch, row_sample_size(shape->nrows),
						 MemoryContextAllocZero(scan.scratch->context,
												list_length(shape->fields) * sizeof(uint32 *))};
	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);
		Attribute *attribute;
		FieldCollector *state;

		if (!field_is_attribute(field))
			continue;
		budget_poll(scan.scratch);
		state = field->state != NULL ? field->state : start_field(&scan, field);
		attribute = budget_resize(collection->budget, NULL, sizeof(Attribute));
		collection_add_attribute(collection, attribute, field, &state->counts,
								 sketch_finish(state->sketch));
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
