/*
 * presence_sample.c
 *	  Which paths each row of a sample has, and its values of some fields.
 *
 * The shape has been learned, so the number of rows is known and the others are passed over without
 * being read.  The choice of rows is the same on every call.
 *
 * Each key of a map is noted as well.  Where there are hundreds of kinds of document, their fields
 * are so many and so rare that they have been taken for the keys of a map.
 */
#include "compat.h"

#include "common/pg_prng.h"

#include "fields/child_cursor.h"
#include "fields/markers.h"
#include "schema/presence_sample.h"

/* These rows suffice for a thousand kinds.  Of large documents, fewer are taken. */
#define MAX_SAMPLED_ROWS 10000
#define MIN_SAMPLED_ROWS 1000
#define MAX_SAMPLED_CELLS 1000000
#define MAX_MAP_KEYS 20000

/* Values are kept only while they are as few and as short as labels are. */
#define MAX_LABELS 2000
#define MAX_LABEL_BYTES 500

StaticAssertDecl(MAX_SAMPLED_ROWS <= PG_UINT16_MAX, "a SampledRow must number every row");

/* What is kept for each Field of the shape. */
typedef struct FieldSample
{
	Presence *presence;
	SampledField *values; /* NULL unless they are wanted */
} FieldSample;

typedef struct Sampler
{
	PresenceSample sample;
	Shape *shape;
	Budget *budget;
	FieldSample *by_number;
	Dictionary *map_keys; /* a map's number and then a key */
	List *by_map_key;	  /* their Presences */
	int64 rows_wanted;
	int64 rows_left;
	pg_prng_state random;
} Sampler;

Coder *
coder_for_field(Budget *budget, const Field *field)
{
	return field_in_document(field) ? coder_for_json(budget)
									: coder_for_type(budget, field->type.id, field->type.collation);
}

static Presence *
add_presence(Sampler *sampler, const PathNode *path, Presence *parent)
{
	MemoryContext caller = MemoryContextSwitchTo(sampler->budget->context);
	Presence *presence = budget_resize(sampler->budget, NULL, sizeof(Presence));

	*presence = (Presence){path, parent, list_length(sampler->sample.presences), .is_leaf = true};
	if (parent != NULL)
		parent->is_leaf = false;
	sampler->sample.presences = lappend(sampler->sample.presences, presence);
	if (path == NULL)
		sampler->by_map_key = lappend(sampler->by_map_key, presence);
	MemoryContextSwitchTo(caller);
	return presence;
}

static Presence *
presence_at(Sampler *sampler, const PathNode *path)
{
	FieldSample *state = &sampler->by_number[field_table_find(sampler->shape->table, path)->number];

	if (state->presence == NULL)
		state->presence = add_presence(
			sampler, path, path->parent != NULL ? presence_at(sampler, path->parent) : NULL);
	return state->presence;
}

static void
note_presence(Sampler *sampler, Presence *presence)
{
	SampledRow row = (SampledRow) sampler->sample.nrows;

	if (presence->nrows > 0 && presence->rows[presence->nrows - 1] == row)
		return;
	presence->rows = budget_reserve(sampler->budget, presence->rows, &presence->capacity,
									presence->nrows + 1, sizeof(SampledRow));
	presence->rows[presence->nrows++] = row;
}

static void
note_map_keys(Sampler *sampler, Presence *map, JsonbContainer *object)
{
	int count = JsonContainerSize(object);
	ChildCursor keys = {object->children, (char *) (object->children + (Size) count * 2), 0};
	StringInfoData name;

	initStringInfo(&name);
	for (int i = 0; i < count; i++)
	{
		Image key = next_bytes(&keys);
		Code code;

		if (path_find_member(sampler->shape->table->tree, map->path, key) != NULL)
			continue;
		resetStringInfo(&name);
		appendBinaryStringInfo(&name, (const char *) &map->number, sizeof(map->number));
		appendBinaryStringInfo(&name, key.bytes, (int) key.length);
		key = (Image){name.data, name.len};
		code = dictionary_find_bytes(sampler->map_keys, key);
		if (code == NULL_CODE && list_length(sampler->by_map_key) < MAX_MAP_KEYS)
		{
			code = dictionary_code_bytes(sampler->map_keys, key);
			add_presence(sampler, NULL, map);
		}
		if (code != NULL_CODE)
			note_presence(sampler, list_nth(sampler->by_map_key, (int) code - 1));
	}
	pfree(name.data);
}

static void
note_label(Sampler *sampler, SampledField *values, const Value *value)
{
	Code known = dictionary_size(coder_dictionary(values->coder));
	Size length =
		value->kind == VALUE_ARRAY ? (Size) value->json->val.binary.len : value->text.length;
	Code code;

	if (length > MAX_LABEL_BYTES || known > MAX_LABELS)
	{
		values->codes = budget_resize(sampler->budget, values->codes, 0);
		return;
	}
	code = value->json != NULL ? coder_code_json(values->coder, value->json)
							   : coder_code_datum(values->coder, value->datum);
	values->codes[sampler->sample.nrows] = code;
	if (code > known)
		spelling_tally_add(&values->spellings, sampler->budget, value, &values->field->type, 1);
}

static void
note_value(void *arg, Field *field, const Value *value)
{
	Sampler *sampler = arg;
	SampledField *values = sampler->by_number[field->base.number].values;
	Presence *presence;

	if (value->kind == VALUE_NULL || (value->kind == VALUE_STRING && is_placeholder(value->text)))
		return;
	presence = presence_at(sampler, field->base.path);
	note_presence(sampler, presence);
	if (value->kind == VALUE_OBJECT && field->base.path->any_key != NULL)
		note_map_keys(sampler, presence, value->json->val.binary.data);
	if (value->kind != VALUE_OBJECT && values != NULL && values->codes != NULL)
		note_label(sampler, values, value);
}

/* This is Knuth's Algorithm S.  Taking every nth row would miss kinds that come by turns. */
static void
consider_row(void *arg, Row *row, int64 copies)
{
	Sampler *sampler = arg;
	int64 missing = sampler->rows_wanted - sampler->sample.nrows;

	if (missing == 0 ||
		pg_prng_double(&sampler->random) * (double) sampler->rows_left-- >= (double) missing)
		return;
	shape_inspect_row(sampler->shape, row, &(Visitor){.value = note_value, .arg = sampler});
	sampler->sample.nrows++;
}

static int64
sample_size(const Shape *shape)
{
	double cells = 1;
	ListCell *cell;

	foreach(cell, shape->fields)
		cells += shape_support(shape, lfirst(cell));
	return Min(shape->nrows,
			   Max(MIN_SAMPLED_ROWS, Min(MAX_SAMPLED_ROWS, (int64) (MAX_SAMPLED_CELLS / cells))));
}

/* Scans the shape's rows.  The budget's memory context must be current, and holds the result. */
PresenceSample
sample_presence(Shape *shape, const List *fields, Budget *budget)
{
	Sampler sampler = {
		.shape = shape,
		.budget = budget,
		.by_number = budget_zeroed(budget, shape->table->nfields * sizeof(FieldSample)),
		.map_keys = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
		.rows_wanted = sample_size(shape),
		.rows_left = shape->nrows,
	};
	ListCell *cell;

	foreach(cell, fields)
	{
		Field *field = lfirst(cell);
		SampledField *values = palloc(sizeof(SampledField));

		*values = (SampledField){field, coder_for_field(budget, field),
								 budget_zeroed(budget, sampler.rows_wanted * sizeof(Code))};
		sampler.by_number[field->base.number].values = values;
		sampler.sample.fields = lappend(sampler.sample.fields, values);
	}
	pg_prng_seed(&sampler.random, 0);
	shape_scan_rows(shape, (RowSink){consider_row, &sampler});
	return sampler.sample;
}
