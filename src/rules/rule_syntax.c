/*
 * rule_syntax.c
 *	  What the kinds of rule share for reading and writing their text.
 */
#include "compat.h"

#include "mb/pg_wchar.h"

#include "rules/rule_syntax.h"

#define SPACES " \t\r\n"

/* The first place outside double quotes where a text has a token, or NULL. */
const char *
rule_find(const char *text, const char *token)
{
	bool quoted = false;

	for (; *text != '\0'; text++)
	{
		if (quoted && *text == '\\' && text[1] != '\0')
			text++;
		else if (*text == '"')
			quoted = !quoted;
		else if (!quoted && strncmp(text, token, strlen(token)) == 0)
			return text;
	}
	return NULL;
}

/* If the text begins with a keyword, in any case, returns what follows it and its spaces. */
const char *
rule_after_keyword(const char *text, const char *keyword)
{
	text += strspn(text, SPACES);
	if (pg_strncasecmp(text, keyword, strlen(keyword)) != 0)
		return NULL;
	text += strlen(keyword);
	return text + strspn(text, SPACES);
}

/*
 * Does the text begin like "keyword(...)"?  A column may be called "check (old)", so with an arrow
 * after such plain parentheses the text is a dependency.
 */
bool
rule_is_call(const char *text, const char *keyword)
{
	text = rule_after_keyword(text, keyword);
	if (text == NULL || *text != '(')
		return false;
	text += 1 + strcspn(text + 1, "()'\"");
	return *text != ')' || rule_find(text, RULE_ARROW) == NULL;
}

bool
rule_is_at_end(RuleParser *parser)
{
	parser->next = Min(parser->next + strspn(parser->next, SPACES), parser->end);
	return parser->next == parser->end;
}

static void
point_at(void *arg)
{
	const RuleParser *parser = arg;

	internalerrquery(parser->text);
	internalerrposition(pg_mbstrlen_with_len(parser->text, (int) (parser->next - parser->text)) +
						1);
}

void
rule_point_errors_at(RuleParser *part, ErrorContextCallback *context)
{
	rule_is_at_end(part);
	*context = (ErrorContextCallback){error_context_stack, point_at, part};
	error_context_stack = context;
}

void
rule_syntax_error(RuleParser *parser, const char *detail)
{
	ErrorContextCallback context;

	rule_point_errors_at(parser, &context);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("malformed rule \"%s\"", parser->text), errdetail_internal("%s", detail),
			errhint("%s", parser->hint));
}

/* Reads a sign, or a word in any case, if it comes next. */
bool
rule_accept(RuleParser *parser, const char *token)
{
	if (rule_is_at_end(parser) || (Size) (parser->end - parser->next) < strlen(token) ||
		pg_strncasecmp(parser->next, token, strlen(token)) != 0)
		return false;
	parser->next += strlen(token);
	return true;
}

void
rule_expect(RuleParser *parser, const char *token)
{
	if (!rule_accept(parser, token))
		rule_syntax_error(parser, psprintf("It needs \"%s\" here.", token));
}

void
rule_expect_end(RuleParser *parser)
{
	if (!rule_is_at_end(parser))
		rule_syntax_error(parser, "It should end here.");
}

/* Leaves to read only what is between the parentheses of "keyword(...)". */
void
rule_open_call(RuleParser *parser, const char *keyword)
{
	const char *close = strrchr(parser->text, ')');
	RuleParser after = *parser;

	rule_expect(parser, keyword);
	rule_expect(parser, "(");
	after.next = close != NULL ? close : parser->end;
	rule_expect(&after, ")");
	rule_expect_end(&after);
	parser->end = close;
}

/* Takes off the part before a token, or else all that is left, and returns a parser of that. */
RuleParser
rule_take_until(RuleParser *parser, const char *token)
{
	const char *found = rule_find(parser->next, token);
	RuleParser part = *parser;

	if (found != NULL && found < parser->end)
		part.end = found;
	parser->next = part.end;
	return part;
}

/* A copy of what is left, without the spaces around it.  That stays unread. */
char *
rule_rest(RuleParser *parser)
{
	const char *end = parser->end;

	rule_is_at_end(parser);
	while (end > parser->next && strchr(SPACES, end[-1]) != NULL)
		end--;
	return pnstrdup(parser->next, end - parser->next);
}

/* Reads up to a comma.  Whether the field may be in an array is for the scope to say. */
FieldName *
rule_read_field(RuleParser *parser)
{
	RuleParser part = rule_take_until(parser, ",");
	const char *text = rule_rest(&part);
	FieldName *name = palloc(sizeof(FieldName));
	ErrorContextCallback context;

	if (text[0] == '\0' || (parser->rel == NULL && !field_name_parse(text, name)))
		rule_syntax_error(&part, "A field's name is missing.");
	if (parser->rel == NULL)
		return name;
	rule_point_errors_at(&part, &context);
	scope_resolve_name(parser->rel, text, false, name);
	error_context_stack = context.previous;
	return name;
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

/* Reads one or more FieldNames that have commas between them, and drops repeats. */
List *
rule_read_fields(RuleParser *parser)
{
	List *fields = NIL;

	do
	{
		FieldName *name = rule_read_field(parser);

		if (!rule_fields_include(fields, name))
			fields = lappend(fields, name);
	} while (rule_accept(parser, ","));
	return fields;
}

/* Reads a string in single quotes, inside which a quote is doubled. */
char *
rule_read_string(RuleParser *parser)
{
	StringInfoData string;

	if (!rule_accept(parser, "'"))
		rule_syntax_error(parser, "It needs a string in single quotes here.");
	initStringInfo(&string);
	while (parser->next < parser->end)
	{
		char character = *parser->next++;

		if (character == '\'' && *parser->next != '\'')
			return string.data;
		parser->next += character == '\'';
		appendStringInfoChar(&string, character);
	}
	rule_syntax_error(parser, "A string lacks its closing quote.");
}

char *
rule_quote_string(const char *string)
{
	StringInfoData quoted;

	initStringInfo(&quoted);
	appendStringInfoChar(&quoted, '\'');
	for (; *string != '\0'; string++)
	{
		if (*string == '\'')
			appendStringInfoChar(&quoted, '\'');
		appendStringInfoChar(&quoted, *string);
	}
	appendStringInfoChar(&quoted, '\'');
	return quoted.data;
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
