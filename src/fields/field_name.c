/*
 * field_name.c
 *	  Reads and writes the names of fields, such as doc.items[*]."unit price".
 *
 * A step that is not a plain ASCII identifier is written as a JSON string.  When reading, the
 * quotes may be left off unless the step holds a dot, a bracket or a quote.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "utils/json.h"

#include "fields/field_name.h"
#include "support/flat_copy.h"
#include "support/names.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define ELEMENTS "[*]"

/* Reads the four digits of a \u escape.  Returns 0, which no name can hold, if they are bad. */
static pg_wchar
read_code_unit(const char *text)
{
	char digits[5] = {0};

	if (text[0] != '\\' || text[1] != 'u' || strspn(text + 2, DIGITS "abcdefABCDEF") < 4)
		return 0;
	memcpy(digits, text + 2, 4);
	return (pg_wchar) strtoul(digits, NULL, 16);
}

/* Appends the character that an escape stands for.  Returns what follows it, or NULL. */
static const char *
read_escape(const char *text, StringInfo step)
{
	static const char escapes[] = "\"\\/bfnrt";
	const char *simple = text[1] != '\0' ? strchr(escapes, text[1]) : NULL;
	unsigned char encoded[MAX_UNICODE_EQUIVALENT_STRING + 1];
	pg_wchar character = read_code_unit(text);

	if (simple != NULL)
	{
		appendStringInfoChar(step, "\"\\/\b\f\n\r\t"[simple - escapes]);
		return text + 2;
	}
	if (character == 0 || is_utf16_surrogate_second(character))
		return NULL;
	if (is_utf16_surrogate_first(character))
	{
		text += 6;
		if (!is_utf16_surrogate_second(read_code_unit(text)))
			return NULL;
		character = surrogate_pair_to_codepoint(character, read_code_unit(text));
	}
	pg_unicode_to_server(character, encoded);
	appendStringInfoString(step, (const char *) encoded);
	return text + 6;
}

/* Reads one step into *key.  Returns what follows it, or NULL if it is malformed. */
static const char *
read_step(const char *text, char **key)
{
	StringInfoData step;

	if (*text != '"')
	{
		size_t length = strcspn(text, ".[\"");

		*key = pnstrdup(text, length);
		return length > 0 ? text + length : NULL;
	}

	initStringInfo(&step);
	for (text++; text != NULL && *text != '"';)
	{
		if (*text == '\0')
			return NULL;
		if (*text == '\\')
			text = read_escape(text, &step);
		else
			appendStringInfoChar(&step, *text++);
	}
	*key = step.data;
	return text != NULL ? text + 1 : NULL;
}

/* Returns false unless all of "text" is one well-formed name. */
bool
field_name_parse(const char *text, FieldName *name)
{
	name->steps = NIL;
	text = read_step(text, &name->column);
	while (text != NULL && (*text == '.' || *text == '['))
	{
		char *key = NULL;

		if (*text == '.')
			text = read_step(text + 1, &key);
		else
			text = strncmp(text, ELEMENTS, strlen(ELEMENTS)) == 0 ? text + strlen(ELEMENTS) : NULL;
		name->steps = lappend(name->steps, key);
	}
	return text != NULL && *text == '\0';
}

/* Reads names that were stored as text into FieldNames, and passes over any that is malformed. */
List *
field_names_parse(const List *texts)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, texts)
	{
		FieldName *name = palloc(sizeof(FieldName));

		if (field_name_parse(lfirst(cell), name))
			names = lappend(names, name);
	}
	return names;
}

/* Appends a column's name to an empty buffer, or else a key or (for NULL) an array's elements. */
void
field_name_append_step(StringInfo buffer, const char *key)
{
	if (key == NULL)
	{
		appendStringInfoString(buffer, ELEMENTS);
		return;
	}
	if (buffer->len > 0)
		appendStringInfoChar(buffer, '.');
	if (strspn(key, LETTERS) > 0 && key[strspn(key, LETTERS DIGITS)] == '\0')
		appendStringInfoString(buffer, key);
	else
		escape_json(buffer, key);
}

char *
field_name_format(const FieldName *name)
{
	StringInfoData buffer;
	ListCell *cell;

	initStringInfo(&buffer);
	field_name_append_step(&buffer, name->column);
	foreach(cell, name->steps)
		field_name_append_step(&buffer, lfirst(cell));
	return finish_name(&buffer);
}

/* Returns the text of each FieldName. */
List *
field_names_format(const List *fields)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names = lappend(names, field_name_format(lfirst(cell)));
	return names;
}

static bool
same_step(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

bool
path_begins_with(const List *steps, const List *prefix)
{
	ListCell *left;
	ListCell *right;

	forboth(left, steps, right, prefix)
		if (!same_step(lfirst(left), lfirst(right)))
			return false;
	return list_length(prefix) <= list_length(steps);
}

/* Is "inner" the same field as "outer", or inside it? */
bool
field_name_contains(const FieldName *outer, const FieldName *inner)
{
	return strcmp(outer->column, inner->column) == 0 &&
		   path_begins_with(inner->steps, outer->steps);
}

bool
field_name_equals(const FieldName *a, const FieldName *b)
{
	return list_length(a->steps) == list_length(b->steps) && field_name_contains(a, b);
}

/* Up to and including the last [*], and so 0 for a field that is in no array. */
int
count_steps_to_element(const List *steps)
{
	int count = list_length(steps);

	while (count > 0 && list_nth(steps, count - 1) != NULL)
		count--;
	return count;
}

/* The innermost element that a field is or lies in, such as doc.items[*]; or else NULL. */
FieldName *
field_element(const FieldName *name)
{
	FieldName element = {
		name->column, list_truncate(list_copy(name->steps), count_steps_to_element(name->steps))};

	return element.steps != NIL ? flat_copy(&element) : NULL;
}

/* The field itself, or else the outermost array that it is in. */
FieldName *
field_outside_arrays(const FieldName *name)
{
	FieldName *outer = flat_copy(&(FieldName){name->column});

	for (int i = 0; i < list_length(name->steps) && list_nth(name->steps, i) != NULL; i++)
		outer->steps = lappend(outer->steps, list_nth(name->steps, i));
	return outer;
}
