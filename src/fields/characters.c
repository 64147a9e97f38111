/*
 * characters.c
 *	  Reads the characters beyond ASCII that values hold, in any server encoding.
 */
#include "compat.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"

#include "fields/characters.h"

/* A longer text is no number, time or placeholder, whatever spaces are around it. */
#define MAX_TRIMMED_LENGTH 160

/* The database's encoding never changes, and neither does the server's conversion from it. */
static pg_wchar
converted_to_unicode(const char *character, int length)
{
	static Oid conversion = InvalidOid;
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN * MAX_CONVERSION_GROWTH + 1];

	if (!OidIsValid(conversion))
		conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, GetDatabaseEncoding(), PG_UTF8);
	if (!OidIsValid(conversion) ||
		pg_do_encoding_conversion_buf(conversion, GetDatabaseEncoding(), PG_UTF8,
									  (unsigned char *) unconstify(char *, character), length, utf8,
									  sizeof(utf8), true) < length)
		return UNKNOWN_CHARACTER;
	return utf8_to_unicode(utf8);
}

/* Text in a database that has no encoding is taken for UTF-8, where it is valid as that. */
pg_wchar
take_wide_character(Cursor *text)
{
	int encoding = GetDatabaseEncoding() == PG_SQL_ASCII ? PG_UTF8 : GetDatabaseEncoding();
	const char *start = text->at;
	int length = pg_encoding_verifymbchar(encoding, start,
										  (int) Min(cursor_length(*text), MAX_MULTIBYTE_CHAR_LEN));

	text->at += Max(length, 1);
	if (length < 0)
		return UNKNOWN_CHARACTER;
	return encoding == PG_UTF8 ? utf8_to_unicode((const unsigned char *) start)
							   : converted_to_unicode(start, length);
}

/* The spaces of Unicode, those of no width, and the byte order mark that begins some files. */
static bool
is_space_character(pg_wchar c)
{
	if (c < 0x80)
		return is_blank((char) c);
	return c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x205F || c == 0x3000 ||
		   c == 0xFEFF;
}

/* In UTF-8 the last character can be found from the end, so most texts need not be read through. */
static bool
may_end_in_space(Cursor text)
{
	Cursor last = {text.end - 1, text.end};

	if (GetDatabaseEncoding() != PG_UTF8)
		return true;
	while (last.at > text.at && (*last.at & 0xC0) == 0x80)
		last.at--;
	return is_space_character(take_character(&last));
}

Cursor
trim_wide_spaces(Cursor text)
{
	Cursor rest = text;

	if (cursor_length(text) > MAX_TRIMMED_LENGTH)
		return text;
	while (rest.at < rest.end && is_space_character(take_character(&rest)))
		text.at = rest.at;
	if (text.at == text.end || !may_end_in_space(text))
		return text;
	for (text.end = rest.at; rest.at < rest.end;)
		if (!is_space_character(take_character(&rest)))
			text.end = rest.at;
	return text;
}
