/*
 * markdown_text.c
 *	  Writes any text as one line of GitHub's Markdown, which may stand in a table or a heading.
 */
#include "compat.h"

#include "export/escape.h"
#include "export/markdown_text.h"
#include "support/names.h"

/* Would it begin a list, or make a link of an address? */
static bool
is_marker(const Character *character)
{
	Size before = character->at - character->text;

	switch (character->code)
	{
		case '-':
		case '+':
		case '=':
			return before == 0;
		case '.':
			if (before >= 3 && pg_strncasecmp(character->at - 3, "www", 3) == 0)
				return true;
			return before > 0 && strspn(character->text, "0123456789") == before;
		case ')':
			return before > 0 && strspn(character->text, "0123456789") == before;
		case ':':
			return *character->next == '/';
		default:
			return false;
	}
}

/* An underscore between letters or digits begins no emphasis. */
static bool
is_within_word(const Character *character)
{
	return character->at > character->text && isalnum((unsigned char) character->at[-1]) &&
		   isalnum((unsigned char) *character->next);
}

/* Site generators run templates before Markdown, so a brace is written by its code too. */
static bool
escape_in_markdown(StringInfo out, const Character *character)
{
	pg_wchar code = character->code;
	bool is_at_end = character->at == character->text || *character->next == '\0';

	if (code == '\n' && !is_at_end)
		appendStringInfoString(out, "<br>");
	else if (is_control_code(code) || code == '{' || (code == ' ' && is_at_end))
		appendStringInfo(out, "&#%u;", code);
	else if (code <= '~' && (strchr("\\`*[]<>&|~#$", (int) code) != NULL || is_marker(character) ||
							 (code == '_' && !is_within_word(character))))
		appendStringInfo(out, "\\%c", (char) code);
	else
		return false;
	return true;
}

/* NULL gives nothing. */
const char *
markdown_text(const char *text)
{
	return text != NULL ? escape_text(text, escape_in_markdown) : "";
}

/* Nothing can be escaped between backticks, so awkward text goes between tags. */
char *
markdown_code(const char *text)
{
	if (*text == '\0' || *text == ' ' || strpbrk(text, "`|") != NULL || has_control_code(text) ||
		strstr(text, "{{") != NULL || strstr(text, "{%") != NULL)
		return psprintf("<code>%s</code>", markdown_text(text));
	return psprintf("`%s`", text);
}

char *
markdown_codes(const List *texts)
{
	List *codes = NIL;
	ListCell *cell;

	foreach(cell, texts)
		codes = lappend(codes, *(char *) lfirst(cell) != '\0' ? markdown_code(lfirst(cell))
															  : "the empty string");
	return join_names(codes);
}
