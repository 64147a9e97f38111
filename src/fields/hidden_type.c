/*
 * hidden_type.c
 *	  Recognizes the numbers, times and other values that strings spell.
 *
 * The server's input functions are too willing for this: they take the postal code 01907 for a
 * number and "now" for a time, and their reading of 01/02/2003 depends on a setting.  Whatever
 * passes here as a number or a UUID can be cast to numeric or uuid.
 *
 * A window needs a time's value, and so reads only what can mean one thing.  Here it is enough
 * that a string is some time, so the spellings that people use are accepted besides those.
 */
#include "compat.h"

#include "common/int.h"
#include "utils/datetime.h"
#include "utils/uuid.h"

#include "fields/hidden_type.h"
#include "fields/instant.h"

/* Nothing longer is taken for anything but a string. */
#define MAX_SPELLING 64
#define MAX_EXPONENT_DIGITS 3
#define UUID_TEXT_LENGTH 36

#define is_digit(c) ((c) >= '0' && (c) <= '9')
#define is_blank(c) ((c) == ' ' || (c) == '\t' || (c) == '\r' || (c) == '\n')
#define is_letter(c) (((c) >= 'a' && (c) <= 'z') || ((c) >= 'A' && (c) <= 'Z'))

/* The unread part of a string. */
typedef struct Reader
{
	const char *at;
	const char *end;
} Reader;

static Reader
trimmed(Image text)
{
	Reader reader = {text.bytes, text.bytes + text.length};

	while (reader.at < reader.end && is_blank(*reader.at))
		reader.at++;
	while (reader.at < reader.end && is_blank(reader.end[-1]))
		reader.end--;
	return reader;
}

static inline bool
take_one_of(Reader *reader, const char *characters)
{
	for (; reader->at < reader->end && *characters != '\0'; characters++)
		if (*reader->at == *characters)
		{
			reader->at++;
			return true;
		}
	return false;
}

/* Returns how many digits it took.  The number means something only if they are few. */
static inline int
take_digits(Reader *reader, uint32 *number)
{
	const char *start = reader->at;

	for (*number = 0; reader->at < reader->end && is_digit(*reader->at); reader->at++)
		*number = *number * 10 + (*reader->at - '0');
	return (int) (reader->at - start);
}

/* Takes one of some words, or its first three letters or more.  Gives its place from 1, or 0. */
static int
take_word(Reader *reader, const char *const *words)
{
	size_t length = 0;

	while (reader->at + length < reader->end && is_letter(reader->at[length]))
		length++;
	for (int i = 0; length > 0 && words[i] != NULL; i++)
		if ((length >= 3 || length == strlen(words[i])) &&
			pg_strncasecmp(reader->at, words[i], length) == 0)
		{
			reader->at += length;
			return i + 1;
		}
	return 0;
}

static int
number_types(Reader reader)
{
	int types = HIDDEN_INTEGER | HIDDEN_FLOAT;
	uint32 ignored;
	int ndigits;

	take_one_of(&reader, "+-");
	ndigits = take_digits(&reader, &ignored);
	if (ndigits > 1 && reader.at[-ndigits] == '0')
		return HIDDEN_NONE;
	if (take_one_of(&reader, "."))
	{
		ndigits += take_digits(&reader, &ignored);
		types = HIDDEN_FLOAT;
	}
	if (take_one_of(&reader, "eE"))
	{
		int exponent_digits;

		take_one_of(&reader, "+-");
		exponent_digits = take_digits(&reader, &ignored);
		types = exponent_digits > 0 && exponent_digits <= MAX_EXPONENT_DIGITS ? HIDDEN_FLOAT : 0;
	}
	return ndigits > 0 && reader.at == reader.end ? types : HIDDEN_NONE;
}

static bool
is_boolean(Reader reader)
{
	static const char *const words[] = {"true", "false", "t", "f", "yes", "no", "y", "n"};
	size_t length = reader.end - reader.at;

	for (size_t i = 0; i < lengthof(words); i++)
		if (length == strlen(words[i]) && pg_strncasecmp(reader.at, words[i], length) == 0)
			return true;
	return false;
}

/* Takes Z, or an abbreviation such as UTC, BST or AEDT. */
static void
take_zone_name(Reader *reader)
{
	static const char *const universal[] = {"z", "utc", "gmt", NULL};
	int length = 0;

	if (take_word(reader, universal) > 0)
		return;
	while (reader->at + length < reader->end && reader->at[length] >= 'A' &&
		   reader->at[length] <= 'Z')
		length++;
	if (length >= 3 && length <= 5 && reader->at[length - 1] == 'T')
		reader->at += length;
}

/* Takes 10:30, 10:30:59.25 or 10:30 PM, and a zone if there is one. */
static bool
take_time(Reader *reader)
{
	static const char *const halves[] = {"am", "pm", NULL};
	uint32 number;
	int ndigits = take_digits(reader, &number);

	if (ndigits < 1 || ndigits > 2 || number > HOURS_PER_DAY || !take_one_of(reader, ":") ||
		take_digits(reader, &number) != 2 || number >= MINS_PER_HOUR)
		return false;
	if (take_one_of(reader, ":") && (take_digits(reader, &number) != 2 || number > SECS_PER_MINUTE))
		return false;
	if (take_one_of(reader, ".,") && take_digits(reader, &number) == 0)
		return false;

	take_one_of(reader, " ");
	if (take_word(reader, halves) > 0)
		take_one_of(reader, " ");
	take_zone_name(reader);
	if (!take_one_of(reader, "+-"))
		return true;
	ndigits = take_digits(reader, &number);
	return ndigits == 4 ||
		   (ndigits == 2 && (!take_one_of(reader, ":") || take_digits(reader, &number) == 2));
}

static bool
is_day(uint32 year, uint32 month, uint32 day)
{
	return month >= 1 && month <= MONTHS_PER_YEAR && day >= 1 &&
		   day <= (uint32) day_tab[isleap(year)][month - 1];
}

/* The parts of a date, in the order written. */
typedef struct DateParts
{
	int count;
	uint32 numbers[3];
	int year;		 /* the place of the year, or -1 */
	int named_month; /* likewise of a month's name */
} DateParts;

/* A year of two digits must follow a slash or a month's name, since 1.2.24 is a version. */
static bool
take_date_part(Reader *reader, DateParts *parts)
{
	static const char *const month_names[] = {
		"january", "february",	"march",   "april",	   "may",	   "june", "july",
		"august",  "september", "october", "november", "december", NULL};
	static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
	uint32 *number = &parts->numbers[parts->count];
	bool may_be_year = parts->count == 2 && (parts->named_month >= 0 || reader->at[-1] == '/');
	int ndigits = take_digits(reader, number);

	if (ndigits == 4 && parts->year < 0)
		parts->year = parts->count;
	else if (ndigits == 0 && parts->named_month < 0 &&
			 (*number = take_word(reader, month_names)) > 0)
		parts->named_month = parts->count;
	else if (ndigits != 1 && ndigits != 2)
		return false;
	else if (take_word(reader, ordinals) == 0 && ndigits == 2 && may_be_year && parts->year < 0)
		parts->year = parts->count;
	parts->count++;
	return true;
}

/* The year comes first or last.  When it is last, the month may come before or after the day. */
static bool
is_date(const DateParts *parts)
{
	const uint32 *n = parts->numbers;

	if (parts->year == 0)
		return parts->named_month != 2 && is_day(n[0], n[1], n[2]);
	return parts->year == 2 && ((parts->named_month != 1 && is_day(n[2], n[0], n[1])) ||
								(parts->named_month != 0 && is_day(n[2], n[1], n[0])));
}

static int
time_types(Reader reader)
{
	static const char *const weekdays[] = {"monday", "tuesday",	 "wednesday", "thursday",
										   "friday", "saturday", "sunday",	  NULL};
	DateParts parts = {.year = -1, .named_month = -1};
	bool has_time = false;

	if (take_word(&reader, weekdays) > 0)
		take_one_of(&reader, ",");
	while (parts.count < 3)
	{
		Reader ahead;

		take_one_of(&reader, parts.count > 0 ? "-/.," : "");
		take_one_of(&reader, " ");

		/* As in "Wed Oct 10 20:19:24 +0000 2018". */
		ahead = reader;
		if (parts.count == 2 && parts.named_month >= 0 && take_time(&ahead))
		{
			has_time = true;
			reader = ahead;
			take_one_of(&reader, " ");
		}
		if (!take_date_part(&reader, &parts))
			return HIDDEN_NONE;
	}
	if (!has_time && reader.at < reader.end)
	{
		take_one_of(&reader, ",");
		if (!take_one_of(&reader, " Tt") || !take_time(&reader))
			return HIDDEN_NONE;
		has_time = true;
	}
	if (reader.at < reader.end || !is_date(&parts))
		return HIDDEN_NONE;
	return has_time ? HIDDEN_TIMESTAMP : HIDDEN_DATE | HIDDEN_TIMESTAMP;
}

/* Any spelling of ISO 8601 that has a time of day, such as 20240131T101500Z. */
static bool
is_instant(Image text)
{
	JsonbValue json = {
		.type = jbvString,
		.val.string = {.len = (int) text.length, .val = unconstify(char *, text.bytes)}};
	TimestampTz ignored;

	return (memchr(text.bytes, 'T', text.length) != NULL ||
			memchr(text.bytes, ':', text.length) != NULL) &&
		   instant_from_json(&json, &ignored);
}

static int
hex_digit(char c)
{
	char lower = (char) (c | 0x20);

	return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Reads the usual form, in either case and with or without braces, into UUID_LEN bytes. */
bool
read_uuid(Image text, unsigned char *bytes)
{
	const char *at = text.bytes;

	if (text.length == UUID_TEXT_LENGTH + 2 && at[0] == '{' && at[text.length - 1] == '}')
		at++;
	else if (text.length != UUID_TEXT_LENGTH)
		return false;
	for (int i = 0; i < UUID_LEN; i++, at += 2)
	{
		if ((i == 4 || i == 6 || i == 8 || i == 10) && *at++ != '-')
			return false;
		if (hex_digit(at[0]) < 0 || hex_digit(at[1]) < 0)
			return false;
		bytes[i] = (unsigned char) (hex_digit(at[0]) << 4 | hex_digit(at[1]));
	}
	return true;
}

/* Reads 7, -7, +7, 7.00 or 007. */
Spelling
read_whole_number(Image text, int64 *integer)
{
	Reader reader = trimmed(text);
	int sign = reader.at < reader.end && *reader.at == '-' ? -1 : 1;
	const char *first;
	Spelling spelling;

	take_one_of(&reader, "+-");
	first = reader.at;
	for (*integer = 0; reader.at < reader.end && is_digit(*reader.at); reader.at++)
		if (pg_mul_s64_overflow(*integer, 10, integer) ||
			pg_add_s64_overflow(*integer, (int64) sign * (*reader.at - '0'), integer))
			return NOT_WHOLE;
	if (reader.at == first)
		return NOT_WHOLE;
	spelling = reader.at > first + 1 && *first == '0' ? WHOLE_PADDED : WHOLE;
	if (take_one_of(&reader, "."))
		while (reader.at < reader.end && *reader.at == '0')
			reader.at++;
	return reader.at == reader.end ? spelling : NOT_WHOLE;
}

/* Returns those of the candidate types that the string can be read as. */
int
hidden_types_among(Image text, int candidates)
{
	unsigned char uuid[UUID_LEN];
	int types = HIDDEN_NONE;

	if (text.length > MAX_SPELLING)
		return HIDDEN_NONE;
	if (candidates & HIDDEN_FLOAT)
		types |= number_types(trimmed(text));
	if (candidates & HIDDEN_TIMESTAMP)
		types |= time_types(trimmed(text));
	if ((candidates & ~types & HIDDEN_TIMESTAMP) && is_instant(text))
		types |= HIDDEN_TIMESTAMP;
	if ((candidates & HIDDEN_BOOLEAN) && is_boolean(trimmed(text)))
		types |= HIDDEN_BOOLEAN;
	if ((candidates & HIDDEN_UUID) && read_uuid(text, uuid))
		types |= HIDDEN_UUID;
	return types & candidates;
}

/* NULL for HIDDEN_NONE. */
const char *
hidden_type_name(HiddenType type)
{
	static const char *const names[] = {"integer", "float", "boolean", "date", "timestamp", "uuid"};

	for (size_t bit = 0; bit < lengthof(names); bit++)
		if (type == 1 << bit)
			return names[bit];
	return NULL;
}
