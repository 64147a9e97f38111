/*
 * jinja.c
 *	  Keeps dbt from taking text for a template.
 *
 * dbt renders most strings of a YAML file once.  A test's configuration, and the name of its
 * column, are also pasted into templates and rendered again, so no escape is right for those.
 */
#include "compat.h"

#include "export/escape.h"
#include "export/jinja.h"

/* dbt evaluates a test's argument that looks like a call of one of its own functions. */
static bool
looks_like_call(const char *text)
{
	static const char *const functions[] = {"env_var", "ref", "var", "source", "doc"};
	Size length = strcspn(text, "(");

	/* Any kind of space may stand around the name. */
	for (Size i = 0; text[length] != '\0' && i < lengthof(functions); i++)
	{
		const char *name = strstr(text, functions[i]);
		Size letters = 0;

		for (Size j = 0; j < length; j++)
			letters += text[j] > ' ' && text[j] <= '~';
		if (name != NULL && name < text + length && letters == strlen(functions[i]))
			return true;
	}
	return false;
}

/* Rendering also changes the ends of lines. */
static bool
renders_as_itself(const char *text)
{
	for (const char *brace = text; (brace = strchr(brace, '{')) != NULL; brace++)
		if (brace[1] != '\0' && strchr("{%#", brace[1]) != NULL)
			return false;
	return !has_control_code(text) && !looks_like_call(text);
}

/* A template that renders as the text, which may be NULL. */
const char *
jinja_text(const char *text)
{
	if (text == NULL || renders_as_itself(text))
		return text;
	return psprintf("{{ \"%s\" }}", escape_text(text, append_backslash_escape));
}

/* Does it stay the same however often it is pasted into a string and rendered? */
bool
jinja_is_inert(const char *text)
{
	return strpbrk(text, "{}\\") == NULL && renders_as_itself(text);
}
