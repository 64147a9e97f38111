/*
 * json_facts.c
 *	  What a JSON Schema can say of each field of a shape: its types, format and enumeration.
 *
 * All of it is true of every value.  An ordinary column is taken as to_jsonb writes it, and nothing
 * is said of one whose type may have a cast to json.
 */
#include "compat.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "schema/json_facts.h"
#include "schema/string_formats.h"

/* An enumeration has a few short members. */
#define MAX_ENUM_SIZE 20
#define MAX_ENUM_BYTES 40

/* Where one value is rare, others are likely still to come. */
#define MIN_ROWS_OF_MEMBER 5
#define MIN_ROWS_PER_MEMBER 10

/* Digits mark identifiers and amounts, but a few values such as v1 and v2 may have some. */
#define MAX_NUMBERED_MEMBERS 4
#define MAX_DIGITS_OF_MEMBER 3

/* These name things, of which there can always be more. */
static const char *const naming_words[] = {"name",	   "title",	   "login", "user",
										   "username", "host",	   "city",	"author",
										   "owner",	   "customer", NULL};

typedef struct Member
{
	int64 rows;
	int64 last_row;
	Size length;
	char text[FLEXIBLE_ARRAY_MEMBER];
} Member;

typedef struct JsonFacts
{
	uint32 column_types; /* a document's are in its counts */
	bool has_strings;
	const StringFormat *format; /* of all its strings, or NULL */
	bool has_many;				/* are they too many or too long to be listed? */
	List *members;
} JsonFacts;

static void
note_member(const Shape *shape, JsonFacts *facts, Image text)
{
	MemoryContext caller;
	Member *member;
	ListCell *cell;

	foreach(cell, facts->members)
	{
		member = lfirst(cell);
		if (member->length == text.length && memcmp(member->text, text.bytes, text.length) == 0)
		{
			member->rows += member->last_row != shape->nrows;
			member->last_row = shape->nrows;
			return;
		}
	}
	if (list_length(facts->members) == MAX_ENUM_SIZE || text.length > MAX_ENUM_BYTES)
	{
		facts->has_many = true;
		return;
	}
	member = budget_zeroed(shape->budget, offsetof(Member, text) + text.length + 1);
	member->rows = 1;
	member->last_row = shape->nrows;
	member->length = text.length;
	memcpy(member->text, text.bytes, text.length);
	caller = MemoryContextSwitchTo(shape->budget->context);
	facts->members = lappend(facts->members, member);
	MemoryContextSwitchTo(caller);
}

static void
note_string(const Shape *shape, JsonFacts *facts, Image text)
{
	if (!facts->has_strings)
		facts->format = string_format_of(text);
	else if (facts->format != NULL && !facts->format->accepts(text))
		facts->format = NULL;
	facts->has_strings = true;
	if (!facts->has_many)
		note_member(shape, facts, text);
}

/* JSON has no number for NaN and the infinities, so they become strings. */
static bool
is_finite_number(const Value *value, Oid type)
{
	if (type == NUMERICOID)
	{
		Numeric number = DatumGetNumeric(value->datum);

		return !numeric_is_nan(number) && !numeric_is_inf(number);
	}
	return (type == FLOAT4OID && isfinite(DatumGetFloat4(value->datum))) ||
		   (type == FLOAT8OID && isfinite(DatumGetFloat8(value->datum)));
}

static bool
is_plain_scalar(const ColumnType *type)
{
	return type->is_enum || (type->id < FirstGenbkiObjectId && type->kind != VALUE_OTHER) ||
		   type->id == FLOAT4OID || type->id == FLOAT8OID || type->id == DATEOID ||
		   type->id == TIMESTAMPOID || type->id == TIMESTAMPTZOID;
}

static void
note_column_value(const Shape *shape, JsonFacts *facts, const ColumnType *type, const Value *value)
{
	ValueKind kind = VALUE_STRING;

	if (!is_plain_scalar(type))
		return;
	if (value->kind == VALUE_BOOLEAN ||
		(value->kind == VALUE_INTEGER && type->kind == VALUE_INTEGER))
		kind = value->kind;
	else if (is_finite_number(value, type->id))
		kind = VALUE_DECIMAL;
	else if (type->id == DATEOID || type->id == TIMESTAMPOID || type->id == TIMESTAMPTZOID)
		note_string(shape, facts,
					cstring_image(JsonEncodeDateTime(NULL, value->datum, type->id, &(int){0})));
	else if (value->kind == VALUE_STRING)
		note_string(shape, facts, varlena_image(DatumGetPointer(value->datum)));
	else
		note_string(shape, facts, value_text(value, type));
	facts->column_types |= KIND_BIT(kind);
}

static void
note_value(void *arg, Field *field, const Value *value)
{
	const Shape *shape = arg;

	if (value->json != NULL && value->kind != VALUE_STRING)
		return;
	if (field->state == NULL)
		field->state = budget_zeroed(shape->budget, sizeof(JsonFacts));
	if (value->json != NULL)
		note_string(shape, field->state, value->text);
	else
		note_column_value(shape, field->state, &field->type, value);
}

/* This is also a KindPreparer.  Spellings are not needed, so the shape is spared counting them. */
Visitor
json_facts_visitor(void *arg, Shape *shape)
{
	return (Visitor){.value = note_value, .arg = shape, .tallies_spellings = true};
}

/* A set of ValueKinds, or ANY_JSON_TYPE.  Given the shape, a column's NULL counts as null. */
uint32
json_types_of(const Shape *shape, const Field *field)
{
	const JsonFacts *facts = field->state;
	uint32 types = 0;

	if (field_in_document(field))
	{
		for (ValueKind kind = 0; kind < NUM_VALUE_KINDS; kind++)
			types |= field->base.kinds[kind] > 0 ? KIND_BIT(kind) : 0;
	}
	else if (facts != NULL)
	{
		types = type_is_array(field->type.id) ? KIND_BIT(VALUE_ARRAY) : facts->column_types;
		if (types == ANY_JSON_TYPE)
			return types;
	}
	if (shape != NULL && field->base.path->parent == NULL &&
		field_count_occurrences(&field->base) < shape->nrows)
		types |= KIND_BIT(VALUE_NULL);
	return types;
}

/* The format of all its strings, or NULL. */
const char *
json_format_of(const Field *field)
{
	const JsonFacts *facts = field->state;

	return facts != NULL && facts->format != NULL ? facts->format->name : NULL;
}

static int
compare_strings(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

/* Its distinct strings in order, or NIL if they are many or long. */
List *
json_strings_of(const Field *field)
{
	const JsonFacts *facts = field->state;
	List *strings = NIL;
	ListCell *cell;

	if (facts == NULL || facts->has_many)
		return NIL;
	foreach(cell, facts->members)
		strings = lappend(strings, ((Member *) lfirst(cell))->text);
	list_sort(strings, compare_strings);
	return strings;
}

static bool
names_things(Vocabulary *vocabulary, const Field *field)
{
	Words name = vocabulary_split(vocabulary, path_step_name(path_named_step(field->base.path)));
	Word last = name.count > 0 ? name.words[name.count - 1] : 0;

	return last != 0 && (word_is_among(vocabulary, last, naming_words) ||
						 word_role(vocabulary, last) == ROLE_KEY);
}

static bool
is_like_member(const Member *member, int nmembers)
{
	Size digits = 0;

	for (Size i = 0; i < member->length; i++)
		digits += isdigit((unsigned char) member->text[i]) != 0;
	return member->rows >= MIN_ROWS_OF_MEMBER &&
		   (digits == 0 || (nmembers <= MAX_NUMBERED_MEMBERS && digits <= MAX_DIGITS_OF_MEMBER &&
							!isdigit((unsigned char) member->text[0])));
}

/* Do they look like all that there can be?  One value alone may be a coincidence of these rows. */
bool
json_strings_are_closed(Vocabulary *vocabulary, const Field *field)
{
	const JsonFacts *facts = field->state;
	int nmembers = facts != NULL && !facts->has_many ? list_length(facts->members) : 0;
	ListCell *cell;

	if (nmembers < 2 || facts->format != NULL ||
		field->base.rows < (int64) MIN_ROWS_PER_MEMBER * nmembers)
		return false;
	foreach(cell, facts->members)
		if (!is_like_member(lfirst(cell), nmembers))
			return false;
	return !names_things(vocabulary, field);
}
