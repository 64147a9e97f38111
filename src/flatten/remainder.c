/*
 * remainder.c
 *	  Divides a document among the columns and the children of a flat relation, and gives the rest.
 *
 * A relation says what it takes in a list of texts:
 *
 *	$.name								any scalar at that path
 *	$.sent: timestamp, epoch seconds	a scalar that can be read so
 *	$.items[*]							the elements of an array
 *	$.prices.*							the entries of an object, but for keys that other texts name
 *
 * The remainder has every other value at its own path.  So nothing is lost or doubled, whatever a
 * document holds, provided that this file and the SQL of a column agree on each value.  They do
 * because both call json_scalar_text and then lenient_read, with a format made from the same words.
 *
 * A scalar in one of MongoDB's wrappers counts as that scalar, and never as an object.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/child_cursor.h"
#include "fields/document.h"
#include "fields/extended_json.h"
#include "fields/field_name.h"
#include "flatten/remainder.h"

#define ROOT "$"
#define ELEMENTS "[*]"
#define ENTRIES ".*"

struct Takings
{
	Image key;
	List *members; /* Takings, in the order in which jsonb keeps keys */
	bool scalars;
	FieldFormat format; /* that those must fit, unless its type is HIDDEN_NONE */
	bool elements;
	bool entries;
};

/* An object of the remainder, which is begun only when there is something to put in it. */
typedef struct PendingObject
{
	JsonbParseState **state;
	struct PendingObject *parent;
	Image key;
	bool has_begun;
} PendingObject;

static const ColumnType no_column = {0};

/* Returns the keys of a path such as $.a."b c". */
List *
json_path_parse(const char *text)
{
	FieldName name;

	if (!field_name_parse(text, &name) || strcmp(name.column, ROOT) != 0 ||
		list_member_ptr(name.steps, NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("malformed path \"%s\"", text),
				errhint("Write $ and then a dot before each key, as in $.item.\"unit price\"."));
	return name.steps;
}

char *
json_path_format(const List *keys)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	appendStringInfoString(&text, ROOT);
	foreach(cell, keys)
		field_name_append_step(&text, lfirst(cell));
	return text.data;
}

static inline bool
unwrap_scalar(const JsonbValue *value, JsonbValue *scalar)
{
	*scalar = *value;
	if (value->type == jbvBinary)
		json_unwrap(scalar, WRAPPER_SYMBOL);
	return scalar->type != jbvBinary && scalar->type != jbvNull;
}

/* Returns false unless the value is a string, a number or a boolean. */
bool
json_scalar_text(const JsonbValue *value, Image *text)
{
	JsonbValue scalar;
	Value read;

	if (!unwrap_scalar(value, &scalar))
		return false;
	value_of_json(&read, &scalar);
	*text = value_text(&read, &no_column);
	return true;
}

static bool
json_has_entries(const JsonbValue *value)
{
	JsonbValue scalar;

	return is_json_object(value) && !unwrap_scalar(value, &scalar);
}

/* The keys may include NULLs. */
static bool
key_is_among(Image key, const List *keys)
{
	ListCell *cell;

	foreach(cell, keys)
		if (lfirst(cell) != NULL && compare_images(key, cstring_image(lfirst(cell))) == 0)
			return true;
	return false;
}

/* A value that is no map, or no array if that is asked for, has no members. */
Members
members_open(const JsonbValue *value, bool is_map, const List *except_keys)
{
	Members members = {.except_keys = except_keys};

	if (is_map ? json_has_entries(value) : is_json_array(value))
		members.iterator = JsonbIteratorInit(value->val.binary.data);
	return members;
}

/* Returns false after the last. */
bool
members_next(Members *members, JsonbValue *member)
{
	JsonbIteratorToken token;

	while ((token = JsonbIteratorNext(&members->iterator, member, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			members->key = (Image){member->val.string.val, member->val.string.len};
		else if (token == WJB_ELEM ||
				 (token == WJB_VALUE && !key_is_among(members->key, members->except_keys)))
			return true;
	}
	return false;
}

char *
taken_scalars_text(const List *keys, const FieldFormat *format)
{
	const char *words;

	if (format == NULL || format->type == HIDDEN_NONE)
		return json_path_format(keys);
	words = format_argument_text(format);
	return psprintf("%s: %s%s%s", json_path_format(keys),
					hidden_type_name(format->is_huge ? HIDDEN_FLOAT : format->type),
					*words != '\0' ? ", " : "", words);
}

char *
taken_members_text(const List *keys, bool is_map)
{
	return psprintf("%s%s", json_path_format(keys), is_map ? ENTRIES : ELEMENTS);
}

/* Shorter keys come first in a jsonb object. */
static inline int
compare_keys(Image a, Image b)
{
	return a.length != b.length ? (a.length > b.length ? 1 : -1)
								: memcmp(a.bytes, b.bytes, a.length);
}

static Takings *
enter_member(Takings *object, Image key)
{
	Takings *member;
	int place = 0;

	for (; place < list_length(object->members); place++)
	{
		int order;

		member = list_nth(object->members, place);
		order = compare_keys(member->key, key);
		if (order == 0)
			return member;
		if (order > 0)
			break;
	}
	member = palloc0(sizeof(Takings));
	member->key = key;
	object->members = list_insert_nth(object->members, place, member);
	return member;
}

static bool
cut_suffix(char *text, const char *suffix)
{
	Size length = strlen(text);

	if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0)
		return false;
	text[length - strlen(suffix)] = '\0';
	return true;
}

static FieldFormat
parse_format(const char *text)
{
	const char *name = text + strspn(text, " ");
	Image word = {name, strcspn(name, ",")};

	for (HiddenType type = HIDDEN_INTEGER; type <= HIDDEN_UUID; type++)
		if (compare_images(word, cstring_image(hidden_type_name(type))) == 0)
			return format_from_argument(type, name + word.length);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized type \"%.*s\"", (int) word.length, word.bytes),
			errhint("Use integer, float, boolean, date, timestamp or uuid."));
}

static void
add_taking(Takings *takings, char *text)
{
	char *colon = strrchr(text, ':');
	bool has_format = colon != NULL && strchr(colon, '"') == NULL;
	bool elements = !has_format && cut_suffix(text, ELEMENTS);
	bool entries = !has_format && !elements && cut_suffix(text, ENTRIES);
	ListCell *cell;

	if (has_format)
		*colon = '\0';
	foreach(cell, json_path_parse(text))
		takings = enter_member(takings, cstring_image(lfirst(cell)));
	takings->elements |= elements;
	takings->entries |= entries;
	takings->scalars |= !elements && !entries;
	if (has_format)
		takings->format = parse_format(colon + 1);
}

/* A null among the texts takes nothing. */
Takings *
takings_parse(const List *texts)
{
	Takings *root = palloc0(sizeof(Takings));
	ListCell *cell;

	foreach(cell, texts)
	{
		CHECK_FOR_INTERRUPTS();
		if (lfirst(cell) != NULL)
			add_taking(root, pstrdup(lfirst(cell)));
	}
	return root;
}

/* Nulls and empty containers are no values. */
static bool
has_values(const JsonbValue *value)
{
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue inner;

	if (value->type != jbvBinary)
		return value->type != jbvNull;
	iterator = JsonbIteratorInit(value->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &inner, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if ((token == WJB_VALUE || token == WJB_ELEM) && inner.type != jbvNull)
			return true;
	}
	return false;
}

static bool
scalar_fits(const JsonbValue *scalar, const FieldFormat *format)
{
	Value value = {.kind = VALUE_STRING};

	if (format->type == HIDDEN_NONE)
		return true;
	if (format_needs_json(format))
		value_of_json(&value, scalar);
	else
		json_scalar_text(scalar, &value.text);
	return lenient_fits(format, &value, &no_column);
}

/* For a value that has no entries. */
static bool
is_taken(const JsonbValue *value, const Takings *takings)
{
	JsonbValue scalar;

	if (unwrap_scalar(value, &scalar))
		return takings->scalars && scalar_fits(value, &takings->format);
	return takings->elements || value->type == jbvNull;
}

static void
push_key(JsonbParseState **state, Image key)
{
	JsonbValue string = {.type = jbvString,
						 .val.string = {(int) key.length, unconstify(char *, key.bytes)}};

	pushJsonbValue(state, WJB_KEY, &string);
}

static void
begin_object(PendingObject *object)
{
	if (object->has_begun)
		return;
	if (object->parent != NULL)
	{
		begin_object(object->parent);
		push_key(object->state, object->key);
	}
	pushJsonbValue(object->state, WJB_BEGIN_OBJECT, NULL);
	object->has_begun = true;
}

/* Moves on through the sorted members as far as a key.  Returns NULL if none has that key. */
static inline const Takings *
advance_to_member(const List *members, int *place, Image key)
{
	for (; *place < list_length(members); (*place)++)
	{
		const Takings *member = list_nth(members, *place);
		int order = compare_keys(member->key, key);

		if (order >= 0)
			return order == 0 ? list_nth(members, (*place)++) : NULL;
	}
	return NULL;
}

/* Returns the finished object, or NULL if all of it is taken. */
static JsonbValue *
keep_rest_of_object(PendingObject *rest, JsonbContainer *object, const Takings *takings)
{
	int count = JsonContainerSize(object);
	char *data = (char *) (object->children + (Size) count * 2);
	ChildCursor keys = {object->children, data, 0};
	ChildCursor values = {object->children + count, data, getJsonbOffset(object, count)};
	int place = 0;

	check_stack_depth();
	for (int i = 0; i < count; i++)
	{
		Image key = next_bytes(&keys);
		const Takings *member = advance_to_member(takings->members, &place, key);
		JsonbValue value;

		CHECK_FOR_INTERRUPTS();
		next_value(&values, &value);
		if (member != NULL && json_has_entries(&value))
			keep_rest_of_object(&(PendingObject){rest->state, rest, key}, value.val.binary.data,
								member);
		else if (!(member != NULL ? is_taken(&value, member) : takings->entries) &&
				 has_values(&value))
		{
			begin_object(rest);
			push_key(rest->state, key);
			pushJsonbValue(rest->state, WJB_VALUE, &value);
		}
	}
	return rest->has_begun ? pushJsonbValue(rest->state, WJB_END_OBJECT, NULL) : NULL;
}

/* Returns NULL if no value remains. */
Jsonb *
document_remainder(Jsonb *document, const Takings *takings)
{
	JsonbParseState *state = NULL;
	JsonbValue root;
	JsonbValue *rest;

	jsonb_as_value(document, &root);
	if (!json_has_entries(&root))
		return !is_taken(&root, takings) && has_values(&root) ? document : NULL;
	rest = keep_rest_of_object(&(PendingObject){&state}, &document->root, takings);
	return rest != NULL ? JsonbValueToJsonb(rest) : NULL;
}
