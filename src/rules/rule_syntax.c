/*
 * rule_syntax.c
 *	  What the kinds of rule share for reading and writing their text.
 */
#include "compat.h"

#include "rules/rule_syntax.h"

#define SPACES " \t\r\n"

void
rule_syntax_error(const RuleParser *parser, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("malformed rule \"%s\"", parser->text), errdetail_internal("%s", detail),
			errhint("%s", parser->hint));
}

static char *
trimmed(const char *start, const char *end)
{
	while (start < end && strchr(SPACES, *start) != NULL)
		start++;
	while (start < end && strchr(SPACES, end[-1]) != NULL)
		end--;
	return pnstrdup(start, end - start);
}

/* Splits at each separator that is outside double quotes, and trims the pieces. */
List *
rule_split(const char *text, const char *separator)
{
	const char *start = text;
	List *pieces = NIL;
	bool quoted = false;

	for (; *text != '\0'; text++)
	{
		if (quoted && *text == '\\' && text[1] != '\0')
			text++;
		else if (*text == '"')
			quoted = !quoted;
		else if (!quoted && strncmp(text, separator, strlen(separator)) == 0)
		{
			pieces = lappend(pieces, trimmed(start, text));
			start = text + strlen(separator);
			text = start - 1;
		}
	}
	return lappend(pieces, trimmed(start, text));
}

/* If the text begins with a keyword, in any case, returns the rest, trimmed; or else NULL. */
char *
rule_after_keyword(const char *text, const char *keyword)
{
	text += strspn(text, SPACES);
	if (pg_strncasecmp(text, keyword, strlen(keyword)) != 0)
		return NULL;
	return trimmed(text + strlen(keyword), text + strlen(text));
}

bool
rule_fields_include(const List *fields, const FieldName *name)
{
	ListCell *cell;

	foreach(cell, fields)
		if (field_name_equals(lfirst(cell), name))
			return true;
	return false;
}

/* Reads FieldNames that have commas between them, and drops repeats.  There may be none. */
List *
rule_parse_fields(const RuleParser *parser, const char *list)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, list[strspn(list, SPACES)] != '\0' ? rule_split(list, ",") : NIL)
	{
		const char *piece = lfirst(cell);
		FieldName *name = palloc(sizeof(FieldName));

		if (piece[0] == '\0' || (parser->rel == NULL && !field_name_parse(piece, name)))
			rule_syntax_error(parser, "A field's name is missing.");
		if (parser->rel != NULL)
			scope_resolve_value(parser->rel, piece, name);
		if (!rule_fields_include(fields, name))
			fields = lappend(fields, name);
	}
	return fields;
}

/* Makes a rule that consists of nothing but its fields. */
Rule *
rule_make(const RuleKind *kind, List *fields)
{
	Rule *rule = palloc(sizeof(Rule));

	*rule = (Rule){kind, fields};
	return rule;
}

/* The "rename_column" of such a rule. */
void
rule_rename_in_fields(Rule *rule, const char *old_name, char *new_name)
{
	ListCell *cell;

	foreach(cell, rule->fields)
		if (strcmp(((FieldName *) lfirst(cell))->column, old_name) == 0)
			((FieldName *) lfirst(cell))->column = new_name;
}
