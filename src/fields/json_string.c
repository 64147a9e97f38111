/*
 * json_string.c
 *	  Tells whether a string holds a JSON object or array.
 */
#include "compat.h"

#include "common/jsonapi.h"

#include "fields/characters.h"
#include "fields/json_string.h"

/* The server's parser recurses, and raises an error when it runs out of stack. */
#define MAX_JSON_DEPTH 100

static bool
is_shallow(Cursor text)
{
	bool in_string = false;
	int depth = 0;

	for (; text.at < text.end && depth <= MAX_JSON_DEPTH; text.at++)
	{
		if (*text.at == '"')
			in_string = !in_string;
		else if (in_string)
			text.at += *text.at == '\\' && text.at + 1 < text.end;
		else
			depth += is_one_of(*text.at, "[{") - is_one_of(*text.at, "]}");
	}
	return depth <= MAX_JSON_DEPTH;
}

/* The text must have no spaces around it.  This raises no error for any. */
bool
is_json_string(Image text)
{
	Cursor all = {text.bytes, text.bytes + text.length};
	JsonLexContext *lexer;
	bool is_valid;

	if (text.length < 2 ||
		!((*all.at == '{' && all.end[-1] == '}') || (*all.at == '[' && all.end[-1] == ']')) ||
		(text.length > MAX_JSON_DEPTH && !is_shallow(all)))
		return false;
	lexer = make_json_checker(unconstify(char *, text.bytes), (int) text.length);
	is_valid = pg_parse_json(lexer, &nullSemAction) == JSON_SUCCESS;
	pfree(lexer);
	return is_valid;
}
