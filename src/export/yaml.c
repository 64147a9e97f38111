/*
 * yaml.c
 *	  Writes YAML in block style.
 *
 * Readers follow YAML 1.1 or 1.2, which take different plain scalars for numbers, times and truth
 * values.  So a text is left unquoted only if it is a string to both.
 */
#include "compat.h"

#include "export/escape.h"
#include "export/yaml.h"
#include "support/names.h"

#define INDENT 2

static bool
is_reserved(const char *text)
{
	static const char *const words[] = {"y",	"n",	 "yes",	 "no",	"on", "off",
										"true", "false", "null", "inf", "nan"};

	for (Size i = 0; i < lengthof(words); i++)
		if (pg_strcasecmp(text, words[i]) == 0)
			return true;
	return false;
}

/* Within brackets, a comma or a bracket would end it. */
static bool
can_be_plain(const char *text, bool in_brackets)
{
	const char *at = text;

	if (!isalpha((unsigned char) *text) || is_reserved(text))
		return false;
	for (; *at != '\0'; at++)
		if (*at < ' ' || *at > '~' || *at == '#' ||
			(*at == ':' && (at[1] == ' ' || at[1] == '\0')) ||
			(in_brackets && strchr(",[]{}:?", *at) != NULL))
			return false;
	return at[-1] != ' ';
}

static const char *
scalar(const char *text, bool in_brackets)
{
	return can_be_plain(text, in_brackets)
			   ? text
			   : psprintf("\"%s\"", escape_text(text, append_backslash_escape));
}

static void
begin_line(Yaml *place)
{
	appendStringInfoSpaces(place->out, (place->depth - place->needs_dash) * INDENT);
	if (place->needs_dash)
		appendStringInfoString(place->out, "- ");
	place->needs_dash = false;
}

/* Begins a mapping or a sequence, which must not stay empty. */
Yaml
yaml_open(Yaml *mapping, const char *key)
{
	begin_line(mapping);
	appendStringInfo(mapping->out, "%s:\n", key);
	return (Yaml){mapping->out, mapping->depth + 1};
}

/* Begins a mapping within a sequence. */
Yaml
yaml_item(const Yaml *sequence)
{
	return (Yaml){sequence->out, sequence->depth + 1, true};
}

/* For numbers, truth values and empty collections. */
void
yaml_verbatim(Yaml *mapping, const char *key, const char *yaml)
{
	begin_line(mapping);
	appendStringInfo(mapping->out, "%s: %s\n", key, yaml);
}

/* Writes nothing for NULL. */
void
yaml_text(Yaml *mapping, const char *key, const char *text)
{
	if (text != NULL)
		yaml_verbatim(mapping, key, scalar(text, false));
}

void
yaml_texts(Yaml *mapping, const char *key, const List *texts)
{
	List *scalars = NIL;
	ListCell *cell;

	foreach(cell, texts)
		scalars = lappend(scalars, unconstify(char *, scalar(lfirst(cell), true)));
	yaml_verbatim(mapping, key, psprintf("[%s]", join_names(scalars)));
}

/* An item that is a constant. */
void
yaml_word_item(const Yaml *sequence, const char *word)
{
	Yaml item = yaml_item(sequence);

	begin_line(&item);
	appendStringInfo(item.out, "%s\n", word);
}

static bool
escape_in_comment(StringInfo out, const Character *character)
{
	return character->code != '"' && character->code != '\\' &&
		   append_backslash_escape(out, character);
}

/* It takes one line, whatever the text has. */
void
yaml_comment(const Yaml *place, const char *text)
{
	appendStringInfoSpaces(place->out, place->depth * INDENT);
	appendStringInfo(place->out, "#%s%s\n", *text != '\0' ? " " : "",
					 escape_text(text, escape_in_comment));
}
