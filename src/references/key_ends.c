/*
 * key_ends.c
 *	  The two ends of a foreign key rule, and the values that a row has at either.
 *
 * A value is the bytes that comparison.c makes of each part, with their length before them.  So two
 * values match if they are identical.  The last part needs no length, and has one byte that tells
 * whether it is NULL, which lets a dictionary keep an integer key in a word.
 *
 * As in cod3_references, an array or an object where a scalar is expected is no value, and anything
 * but an array has no elements.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "references/key_ends.h"
#include "rows/elements.h"
#include "support/flat_copy.h"

/* In place of a part's length. */
#define NULL_PART (-1)

/* Returns false if the relation has no such field. */
static bool
resolve_part(KeyPart *part, Oid relid, const FieldName *name)
{
	HeapTuple row = SearchSysCacheCopyAttName(relid, name->column);
	Form_pg_attribute attribute;
	Field *field;
	Oid type;

	if (row == NULL)
		return false;
	attribute = (Form_pg_attribute) GETSTRUCT(row);
	type = getBaseType(attribute->atttypid);
	*part = (KeyPart){name, count_steps_to_element(name->steps)};
	part->column = (ScopeColumn){.attnum = attribute->attnum,
								 .name = name->column,
								 .type = type,
								 .has_domain = type != attribute->atttypid,
								 .collation = attribute->attcollation,
								 .is_document = type == JSONBOID || type == JSONOID};
	field = palloc0(sizeof(Field));
	field->base.column = &part->column;
	field->base.path =
		flat_copy(&(PathNode){.step = name->steps == NIL ? STEP_COLUMN : STEP_ELEMENTS});
	part->compared.attribute = flat_copy(&(Attribute){.field = field});
	if (part->column.is_document)
		return true;
	if (name->steps != NIL)
		type = list_length(name->steps) == 1 && part->steps_to_element == 1 ? get_element_type(type)
																			: InvalidOid;
	if (OidIsValid(type))
		field->type = column_type(type, attribute->attcollation);
	return OidIsValid(type);
}

/* Returns a field that the relation lacks, or NULL. */
static const FieldName *
resolve_end(KeyEnd *end, Oid relid, const List *names, NullsReading nulls)
{
	int size = list_length(names);

	*end = (KeyEnd){relid, size, palloc(size * sizeof(KeyPart)), NULL, nulls, palloc(size)};
	initStringInfo(&end->bytes);
	for (int i = 0; i < size; i++)
	{
		if (!resolve_part(&end->parts[i], relid, list_nth(names, i)))
			return list_nth(names, i);
		if (end->parts[i].steps_to_element > 0)
			end->in_array = &end->parts[i];
	}
	return NULL;
}

static char *
describe_part(const KeyPart *part)
{
	return psprintf(
		"%s of type %s", field_name_format(part->name),
		format_type_be(part->column.is_document ? part->column.type : key_part_type(part)->id));
}

/*
 * Fills in an end for each side, and returns NULL or else what stands in the way.  This reads only
 * the server's caches, and so needs no lock.
 */
char *
key_ends_resolve(KeyEnd *ends, const ForeignKey *key, Oid child, NullsReading nulls)
{
	const FieldName *missing = resolve_end(&ends[SIDE_CHILD], child, key->from, nulls);

	if (missing != NULL)
		return psprintf("the table has no field %s", field_name_format(missing));
	if (get_rel_name(key->parent) == NULL)
		return PARENT_IS_GONE;

	/* A parent's NULL can only ever match where NULL is a value. */
	missing = resolve_end(&ends[SIDE_PARENT], key->parent, key->to,
						  nulls == NULLS_EQUAL ? NULLS_EQUAL : NULLS_IGNORE);
	if (missing != NULL)
		return psprintf("the parent has no field %s", field_name_format(missing));
	for (int i = 0; i < ends->size; i++)
	{
		KeyPart *from = &ends[SIDE_CHILD].parts[i];
		KeyPart *to = &ends[SIDE_PARENT].parts[i];
		ComparedFields fields = compare_exactly(from->compared.attribute, to->compared.attribute);

		if (fields.to.comparison == COMPARE_NEVER)
			return psprintf("%s cannot be compared with %s", describe_part(from),
							describe_part(to));
		from->compared = fields.from;
		to->compared = fields.to;
	}
	return NULL;
}

/* This must come before either end reads a row. */
void
key_ends_add_coders(KeyEnd *ends, Budget *budget)
{
	for (int i = 0; i < ends->size; i++)
	{
		KeyPart *to = &ends[SIDE_PARENT].parts[i];

		if (to->compared.comparison == COMPARE_BY_TYPE)
			ends[SIDE_CHILD].parts[i].compared.coder = to->compared.coder =
				coder_for_type(budget, key_part_type(to)->id, key_part_type(to)->collation);
	}
}

/* Is an enum compared by the text of its labels? */
bool
key_ends_read_labels(const KeyEnd *ends)
{
	for (const KeyEnd *end = ends; end < ends + NUM_SIDES; end++)
		for (const KeyPart *part = end->parts; part < end->parts + end->size; part++)
			if (key_part_type(part)->is_enum && part->compared.comparison != COMPARE_BY_TYPE)
				return true;
	return false;
}

Bitmapset *
key_end_attnums(const KeyEnd *end)
{
	Bitmapset *attnums = NULL;

	for (int i = 0; i < end->size; i++)
		attnums = bms_add_member(attnums, end->parts[i].column.attnum);
	return attnums;
}

/* Has an end read the rows of a scope.  Returns false if that lacks a column as it was resolved. */
bool
key_end_use_scope(KeyEnd *end, const Scope *scope)
{
	for (KeyPart *part = end->parts; part < end->parts + end->size; part++)
	{
		const ScopeColumn *column = scope->each != NULL && part->steps_to_element > 0
										? scope_each_column(scope)
										: scope_find_field(scope, field_outside_arrays(part->name));

		if (column == NULL || column->attnum != part->column.attnum ||
			column->type != part->column.type || column->collation != part->column.collation)
			return false;
		part->column.position = column->position;
	}
	return true;
}

/* A row on its way through an end. */
typedef struct RowReading
{
	KeyEnd *end;
	Row *row;
	KeyValueSink sink;
	void *arg;
	NullableDatum element; /* the present one of an SQL array */
} RowReading;

/* A value from a document points to "json". */
static bool
find_value(const RowReading *reading, const KeyPart *part, Value *value, JsonbValue *json)
{
	const Row *row = reading->row;
	int position = part->column.position;

	if (row->nulls[position])
		return false;
	if (!part->column.is_document)
	{
		if (part->steps_to_element > 0 && reading->element.isnull)
			return false;
		value_of_datum(value, key_part_type(part),
					   part->steps_to_element > 0 ? reading->element.value : row->values[position]);
		return true;
	}
	if (!row_find(reading->row, &part->column, part->name->steps, json))
		return false;
	value_of_json(value, json);
	return value->kind < VALUE_ARRAY;
}

/* The values of a row that does not count are not coded, lest their spelling be the one shown. */
static bool
may_code(const RowReading *reading)
{
	const KeyEnd *end = reading->end;
	JsonbValue json;
	Value value;

	for (int i = 0; end->size > 1 && end->nulls == NULLS_IGNORE && i < end->size; i++)
		if (!find_value(reading, &end->parts[i], &value, &json))
			return false;
	return true;
}

static void
hand_over_value(const RowReading *reading)
{
	KeyEnd *end = reading->end;
	StringInfo bytes = &end->bytes;
	bool counts = true;

	CHECK_FOR_INTERRUPTS();
	resetStringInfo(bytes);
	for (int i = 0; i < end->size; i++)
	{
		bool is_last = i == end->size - 1;
		int start = bytes->len;
		int32 length = NULL_PART;
		JsonbValue json;
		Value value;

		end->has_value[i] = find_value(reading, &end->parts[i], &value, &json);
		if (is_last)
			appendStringInfoCharMacro(bytes, (char) end->has_value[i]);
		else
			appendBinaryStringInfoNT(bytes, (const char *) &length, sizeof(length));
		if (!end->has_value[i])
		{
			counts &= end->nulls != NULLS_IGNORE;
			continue;
		}
		if (end->parts[i].compared.coder != NULL && !may_code(reading))
			continue;
		counts &= comparison_append_value(bytes, &end->parts[i].compared, &value);
		length = bytes->len - start - (int32) sizeof(length);
		if (!is_last)
			memcpy(bytes->data + start, &length, sizeof(length));
	}
	reading->sink(reading->arg, counts ? (Image){bytes->data, bytes->len} : (Image){NULL});
}

static void
accept_element(void *reading, Row *row, int64 copies)
{
	hand_over_value(reading);
}

static void
read_sql_elements(RowReading *reading, Datum array)
{
	const ColumnType *type = key_part_type(reading->end->in_array);
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0,
												   &(ArrayMetaState){.typlen = type->length,
																	 .typbyval = type->by_value,
																	 .typalign = type->alignment});

	while (array_iterate(iterator, &reading->element.value, &reading->element.isnull))
		hand_over_value(reading);
}

/* Calls the sink once for the row, or once for each element.  This may leak memory. */
void
key_end_read_row(KeyEnd *end, Row *row, KeyValueSink sink, void *arg)
{
	RowReading reading = {end, row, sink, arg};
	const ScopeColumn *column = end->in_array != NULL ? &end->in_array->column : NULL;

	if (column == NULL)
		hand_over_value(&reading);
	else if (row->nulls[column->position])
		return;
	else if (!column->is_document)
		read_sql_elements(&reading, row->values[column->position]);
	else
		row_open_arrays(row, column, end->in_array->name->steps,
						(RowSink){accept_element, &reading}, 1);
}

/* Finds the bytes of each part of a value.  A NULL has none. */
void
key_end_split_bytes(const KeyEnd *end, Image value, Image *parts)
{
	const char *next = value.bytes;

	for (int i = 0; i < end->size; i++)
	{
		int32 length;

		if (i == end->size - 1)
		{
			bool has_value = *next++;

			length = has_value ? (int32) (value.bytes + value.length - next) : NULL_PART;
		}
		else
		{
			memcpy(&length, next, sizeof(length));
			next += sizeof(length);
		}
		parts[i] = length != NULL_PART ? (Image){next, length} : (Image){NULL};
		next += parts[i].length;
	}
}

/* Returns an array with each part of a value, in which a NULL has no text. */
ComparedValue *
key_end_split_value(const KeyEnd *end, Image value)
{
	ComparedValue *parts = palloc0(end->size * sizeof(ComparedValue));
	Image *bytes = palloc(end->size * sizeof(Image));

	key_end_split_bytes(end, value, bytes);
	for (int i = 0; i < end->size; i++)
		if (bytes[i].bytes != NULL)
			parts[i] = comparison_read_value(&end->parts[i].compared, bytes[i]);
	return parts;
}
