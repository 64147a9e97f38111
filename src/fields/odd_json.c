/*
 * odd_json.c
 *	  Carries into jsonb, and back, what the json type accepts and jsonb does not.
 *
 * The odd parts are the escape of NUL, half of a surrogate pair, the escape of a character that the
 * server's encoding lacks, and a number beyond numeric.  Each is kept as text behind a mark, which
 * is ASCII's substitute character and a backslash.  So an odd escape stays where it was in its
 * string or key, and an odd number becomes a string.
 *
 * Where a document has those two characters itself, the first counts as an odd escape.  So every
 * mark is ours, values that differ stay different, and the way back is exact.
 */
#include "compat.h"

#include "catalog/namespace.h"
#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "fields/json_text.h"
#include "fields/odd_json.h"

#define SUBSTITUTE 0x1A
#define MARK "\\u001a\\\\" /* as JSON text has it */
#define MARK_LENGTH (sizeof(MARK) - 1)
#define ESCAPE_LENGTH 6
#define NO_ESCAPE ((pg_wchar) -1)

/* The most digits that a numeric has before its point, and after it. */
#define MAX_WHOLE_DIGITS 131072
#define MAX_SCALE 16383

/* Rewrites parts of a text.  Most texts have none, so nothing is copied before the first. */
typedef struct TextRewriter
{
	const char *copied; /* all before this has been dealt with */
	const char *end;
	StringInfo result; /* NULL until a part is rewritten */
} TextRewriter;

/* Drops the bytes from "start" to "resume", and returns the buffer for what takes their place. */
static StringInfo
rewrite(TextRewriter *text, const char *start, const char *resume)
{
	if (text->result == NULL)
		text->result = makeStringInfo();
	appendBinaryStringInfo(text->result, text->copied, (int) (start - text->copied));
	text->copied = resume;
	return text->result;
}

/* The code in the "uXXXX" that follows a backslash, or NO_ESCAPE. */
static pg_wchar
escape_at(const char *backslash, const char *end)
{
	char digits[5] = "";

	if (end - backslash < ESCAPE_LENGTH || backslash[0] != '\\' || backslash[1] != 'u')
		return NO_ESCAPE;
	memcpy(digits, backslash + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : NO_ESCAPE;
}

/* Would pg_unicode_to_server succeed?  Before PostgreSQL 16 it has no form that only tells. */
static bool
encoding_has(pg_wchar code)
{
	int encoding = GetDatabaseEncoding();
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN + 1] = "";
	unsigned char converted[MAX_MULTIBYTE_CHAR_LEN * MAX_CONVERSION_GROWTH + 1];
	Oid conversion;

	if (code < 0x80 || encoding == PG_UTF8)
		return true;
	conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, PG_UTF8, encoding);
	unicode_to_utf8(code, utf8);
	return OidIsValid(conversion) &&
		   pg_do_encoding_conversion_buf(conversion, PG_UTF8, encoding, utf8, pg_utf_mblen(utf8),
										 converted, sizeof(converted), true) > 0;
}

/* This and the next two return the end of what they were given the start of. */
static const char *
mark_escape(TextRewriter *text, const char *start)
{
	pg_wchar code = escape_at(start, text->end);
	const char *next = start + ESCAPE_LENGTH;
	pg_wchar second;
	bool is_odd;

	if (code == NO_ESCAPE)
		return Min(start + 2, text->end);
	second = escape_at(next, text->end);
	if (is_utf16_surrogate_first(code) && is_utf16_surrogate_second(second) &&
		encoding_has(surrogate_pair_to_codepoint(code, second)))
		return next + ESCAPE_LENGTH;

	if (code == SUBSTITUTE)
		is_odd = second == '\\' || (text->end - next >= 2 && next[0] == '\\' && next[1] == '\\');
	else
		is_odd = code == 0 || is_utf16_surrogate_first(code) || is_utf16_surrogate_second(code) ||
				 !encoding_has(code);
	if (is_odd)
		appendStringInfo(rewrite(text, start, next), "%su%04x", MARK, code);
	return next;
}

static const char *
mark_string(TextRewriter *text, const char *at)
{
	const char *end = text->end;

	for (at++; at < end && *at != '"';)
		at = likely(*at != '\\') ? at + 1 : mark_escape(text, at);
	return Min(at + 1, end);
}

static const char *
skip_digits(const char *at, const char *end)
{
	while (at < end && *at >= '0' && *at <= '9')
		at++;
	return at;
}

static const char *
mark_number(TextRewriter *text, const char *start)
{
	const char *end = text->end;
	const char *first = start + (*start == '-');
	const char *point = skip_digits(first, end);
	const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
	const char *next = last;
	int64 exponent = 0;

	if (end - last > 1 && (*last == 'e' || *last == 'E'))
	{
		next = skip_digits(last + 1 + (last[1] == '+' || last[1] == '-'), end);
		exponent = strtoi64(pnstrdup(last + 1, next - last - 1), NULL, 10);
	}
	while (first < last && (*first == '0' || *first == '.'))
		first++;

	if (exponent >= PG_INT32_MAX / 2 || exponent < Max(last - point - 1, 0) - MAX_SCALE ||
		(first < last && point - first + (first > point) + exponent > MAX_WHOLE_DIGITS))
		appendStringInfo(rewrite(text, start, next), "\"%s%.*s\"", MARK, (int) (next - start),
						 start);
	return next;
}

/* Returns the text itself if it has no odd part.  No server encoding hides ASCII in a character. */
static Image
mark_odd_parts(Image json)
{
	TextRewriter text = {json.bytes, json.bytes + json.length};

	for (const char *at = json.bytes; at < text.end;)
	{
		CHECK_FOR_INTERRUPTS();
		if (*at == '"')
			at = mark_string(&text, at);
		else if (*at == '-' || (*at >= '0' && *at <= '9'))
			at = mark_number(&text, at);
		else
			at++;
	}
	if (text.result == NULL)
		return json;
	rewrite(&text, text.end, text.end);
	return (Image){text.result->data, text.result->len};
}

/* Might the server's own operators and casts fail on it? */
bool
json_is_odd(Image json)
{
	return mark_odd_parts(json).bytes != json.bytes;
}

/* Takes any text that the json type does.  One with no odd part gives what a cast would. */
Jsonb *
odd_json_to_jsonb(Image json)
{
	Image marked = mark_odd_parts(json);

	return json_text_to_jsonb(marked.bytes, marked.length);
}

/* Anyone can write a mark into a jsonb, so one is removed only if valid JSON is left. */
static const char *
unmark_string(TextRewriter *text, const char *quote)
{
	const char *at = quote + 1;

	for (; *at != '"'; at += *at == '\\' ? 2 : 1)
	{
		const char *part = at + MARK_LENGTH;
		Size length;

		if (*at != '\\' || strncmp(at, MARK, MARK_LENGTH) != 0)
			continue;
		length = strspn(part, "0123456789+-.eE");
		if (escape_at(part - 1, text->end) != NO_ESCAPE)
			rewrite(text, at, part - 1);
		else if (at == quote + 1 && part[length] == '"' && part[length + 1] != ':' &&
				 IsValidJsonNumber(part, (int) length))
			appendBinaryStringInfo(rewrite(text, quote, part + length + 1), part, (int) length);
	}
	return at + 1;
}

/* The text that jsonb prints, but with the odd parts as they were. */
char *
odd_json_from_jsonb(Jsonb *document)
{
	const char *json = JsonbToCString(NULL, &document->root, (int) VARSIZE(document));
	TextRewriter text = {json, json + strlen(json)};

	for (const char *at = json; (at = strchr(at, '"')) != NULL; at = unmark_string(&text, at))
		CHECK_FOR_INTERRUPTS();
	return rewrite(&text, text.end, text.end)->data;
}
