/*
 * escape.c
 *	  What the formats share in writing text and numbers.
 */
#include "compat.h"

#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "export/escape.h"
#include "support/names.h"

char *
escape_text(const char *text, Escaper escape)
{
	Cursor rest = {text, text + strlen(text)};
	StringInfoData out;

	CHECK_FOR_INTERRUPTS();
	initStringInfo(&out);
	while (rest.at < rest.end)
	{
		Character character = {.text = text, .at = rest.at};

		character.code = take_character(&rest);
		character.next = rest.at;
		if (!escape(&out, &character))
			appendBinaryStringInfo(&out, character.at, (int) (character.next - character.at));
	}
	return finish_name(&out);
}

/* Is it one that some reader refuses, drops, or takes for the end of a line? */
bool
is_control_code(pg_wchar code)
{
	return code < ' ' || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029 ||
		   code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

bool
has_control_code(const char *text)
{
	for (Cursor rest = {text, text + strlen(text)}; rest.at < rest.end;)
		if (is_control_code(take_character(&rest)))
			return true;
	return false;
}

/*
 * An Escaper for a string in double quotes, which YAML and Jinja write alike.  Their files are in
 * UTF-8, so from a database in another encoding they get only ASCII.
 */
bool
append_backslash_escape(StringInfo out, const Character *character)
{
	pg_wchar code = character->code;

	if (code == '"' || code == '\\')
		appendStringInfo(out, "\\%c", (char) code);
	else if (code == '\n')
		appendStringInfoString(out, "\\n");
	else if (is_control_code(code) || (code > 0x7F && GetDatabaseEncoding() != PG_UTF8))
		appendStringInfo(out, code > 0xFFFF ? "\\U%08X" : "\\u%04X", code);
	else
		return false;
	return true;
}

/* A product, as exact as the number was written.  It has no exponent, which YAML 1.1 misreads. */
char *
decimal_text(double number, int factor)
{
	Datum exact =
		DirectFunctionCall3(numeric_in, CStringGetDatum(double_to_shortest_decimal(number)),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	return numeric_normalize(DatumGetNumeric(
		DirectFunctionCall2(numeric_mul, exact, NumericGetDatum(int64_to_numeric(factor)))));
}
