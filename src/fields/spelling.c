/*
 * spelling.c
 *	  Tells how one value is written, apart from what it says.
 *
 * Every value that a function judges passes through here, so a grammar is tried only on a text
 * whose length and ends allow it.  Monitors store spellings, and must be rebuilt by a release that
 * changes any.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "fields/characters.h"
#include "fields/date_text.h"
#include "fields/extended_json.h"
#include "fields/instant.h"
#include "fields/json_string.h"
#include "fields/number_text.h"
#include "fields/numeric_image.h"
#include "fields/spelling.h"
#include "fields/uuid_text.h"

/*
 * A number is taken for an epoch only from 1980 to 2100.  That tells the units apart, and keeps out
 * most amounts.  From 2005 to 2033 it is recent, which keeps out serial numbers too, since those
 * start at a round one.
 */
#define FIRST_EPOCH INT64CONST(315532800)
#define LAST_EPOCH INT64CONST(4102444800)
#define FIRST_RECENT_EPOCH INT64CONST(1104537600)
#define LAST_RECENT_EPOCH INT64CONST(1988150400)

/* Digits are taken for YYYYMMDD only in the years 1900 to 2099. */
#define FIRST_COMPACT_DATE 19000101
#define LAST_COMPACT_DATE 20991231

/* A year of two digits that is read as this or a later one is as likely to be a year of birth. */
#define FIRST_DISTANT_YEAR 2045

/* Four centuries, before or after 2000. */
#define REMOTE_TIME (146097 * USECS_PER_DAY)

#define MIN_TIME_LENGTH 6
#define MAX_CODE_LENGTH 5
#define MAX_ANY_CASE_CODE_LENGTH 3
#define MAX_SYMBOLS_LENGTH 5

#define ANY_AMOUNT (AMOUNT_BY_POINT | AMOUNT_BY_COMMA)
#define WHOLE_AMOUNT (ANY_AMOUNT | AMOUNT_WHOLE_BY_POINT | AMOUNT_WHOLE_BY_COMMA)

static uint32
traits_as_epoch(int64 whole)
{
	int64 seconds = whole;

	for (TimeFormat format = TIME_EPOCH_SECONDS; seconds >= FIRST_EPOCH; format++, seconds /= 1000)
		if (seconds < LAST_EPOCH)
			return SPELLED_EPOCH(format) | SPELLED_PERIOD(seconds / SECS_PER_HOUR % NUM_PERIODS) |
				   (seconds >= FIRST_RECENT_EPOCH && seconds < LAST_RECENT_EPOCH ? SPELLED_RECENT
																				 : 0);
	return 0;
}

/* The traits of the times that a number with this whole part could be. */
static uint32
traits_as_time(int64 whole, bool has_fraction)
{
	uint32 traits = traits_as_epoch(whole);
	char digits[MAXINT8LEN + 1];
	int64 date = whole;
	int clock_digits = 0;
	TimeSpelling time;

	for (; date > 99999999; clock_digits++)
		date /= 10;
	if (has_fraction || (clock_digits % 2 == 1 && clock_digits != strlen("HHMISSmmm")) ||
		date < FIRST_COMPACT_DATE || date > LAST_COMPACT_DATE ||
		date / 100 % 100 > MONTHS_PER_YEAR ||
		!read_time((Image){digits, pg_lltoa(whole, digits)}, &time) ||
		!(time.formats & TIME_FORMAT_BIT(TIME_COMPACT)))
		return traits;
	if (traits == 0)
		traits = SPELLED_PERIOD(date / 100 % NUM_PERIODS);
	return traits | SPELLED_COMPACT | (time.has_clock ? SPELLED_COMPACT_CLOCK : 0);
}

static inline uint32
traits_of_integer(int64 integer)
{
	if (integer >= FIRST_COMPACT_DATE)
		return WHOLE_AMOUNT | traits_as_time(integer, false);
	return WHOLE_AMOUNT | (integer < 0 ? AMOUNT_NEGATIVE : 0) | (integer == 0 ? AMOUNT_ZERO : 0) |
		   (integer == 1 ? AMOUNT_ONE : 0) |
		   (integer >= 100 && integer <= 999 ? AMOUNT_HUNDREDS : 0);
}

Spelling
spelling_of_amount(const Amount *amount)
{
	Spelling spelling = {SORT_NUMBER, amount->unit, amount->traits};

	if (amount->prefix.length == 0 && amount->digits.length >= strlen("YYYYMMDD") &&
		!(amount->traits & (AMOUNT_ORNATE | AMOUNT_INEXACT | AMOUNT_PADDED)))
	{
		int64 whole = strtoi64(amount->body, NULL, 10);

		if (whole >= FIRST_COMPACT_DATE)
			spelling.traits |= traits_as_time(whole, (amount->traits & AMOUNT_HAS_POINT) != 0);
	}
	return spelling;
}

/* The traits that bear on what its year means. */
static inline uint32
traits_of_year(const TimeSpelling *time)
{
	bool is_month_first = time->formats == TIME_FORMAT_BIT(TIME_MONTH_FIRST);
	TimestampTz instant = is_month_first ? time->instant_if_month_first : time->instant;
	uint32 traits = SPELLED_SHORT_YEAR;
	int year;
	int month;
	int day;

	if (TIMESTAMP_NOT_FINITE(instant) ||
		(!time->has_short_year && instant > -REMOTE_TIME && instant < REMOTE_TIME))
		return 0;
	j2date((int) (instant / USECS_PER_DAY - (instant % USECS_PER_DAY < 0) + POSTGRES_EPOCH_JDATE),
		   &year, &month, &day);

	/* Programs write 0001-01-01 and 9999-12-31 for the ends of time. */
	if (!time->has_short_year)
		return (month == 1 && day == 1) || (month == MONTHS_PER_YEAR && day >= 30)
				   ? 0
				   : SPELLED_REMOTE_YEAR;
	if (year >= FIRST_DISTANT_YEAR)
		traits |= SPELLED_DISTANT_YEAR;
	if (time->formats & TIME_FORMAT_BIT(TIME_DAY_FIRST))
		traits |= SPELLED_FIRST_NUMBER(day % NUM_PERIODS) | SPELLED_LAST_NUMBER(year % NUM_PERIODS);
	return traits;
}

Spelling
spelling_of_time(const TimeSpelling *time)
{
	uint32 traits = (time->has_clock ? SPELLED_CLOCK : 0) |
					(time->has_zone ? SPELLED_CLOCK | SPELLED_ZONE : 0) |
					(time->has_unknown_zone ? SPELLED_UNKNOWN_ZONE : 0) | traits_of_year(time);
	TimestampTz one;
	TimestampTz other;

	if (time->formats == 0)
		return (Spelling){SORT_TIME, 0, traits};
	if (time->formats & TIME_FORMAT_BIT(TIME_DAY_FIRST))
		traits |= SPELLED_DAY_FIRST;
	if (time->formats & TIME_FORMAT_BIT(TIME_MONTH_FIRST))
		traits |= SPELLED_MONTH_FIRST;
	if (time_instant(time, TIME_DAY_FIRST, &one) && time_instant(time, TIME_MONTH_FIRST, &other) &&
		one != other)
		traits |= SPELLED_ORDER_MATTERS;
	return (Spelling){SORT_TIME, 0, traits};
}

static Spelling
spelling_of_uuid(Image text, Size trimmed_length, const unsigned char *bytes)
{
	int version = bytes[6] >> 4;
	uint32 traits = 0;

	if (trimmed_length == UUID_DIGITS ||
		(trimmed_length != UUID_TEXT_LENGTH && memchr(text.bytes, '-', text.length) == NULL))
		traits |= version >= 1 && version <= 7 && (bytes[8] & 0xC0) == 0x80
					  ? SPELLED_NO_HYPHENS
					  : SPELLED_NO_HYPHENS | SPELLED_NO_VERSION;
	if (trimmed_length != text.length || text.length > UUID_TEXT_LENGTH + strlen("{}"))
		traits |= SPELLED_ORNATE_UUID;
	return (Spelling){SORT_UUID, 0, traits};
}

static inline bool
is_code(Cursor text)
{
	Size length = cursor_length(text);

	if (length > MAX_CODE_LENGTH)
		return false;
	for (; text.at < text.end; text.at++)
		if (length <= MAX_ANY_CASE_CODE_LENGTH ? !is_letter(*text.at) : !is_capital(*text.at))
			return false;
	return true;
}

static inline bool
is_symbols(Cursor text)
{
	if (cursor_length(text) > MAX_SYMBOLS_LENGTH)
		return false;
	while (text.at < text.end)
	{
		pg_wchar c = take_character(&text);

		/* Unicode keeps its punctuation, arrows and other signs together. */
		if (c < 0x80 ? is_letter(c) || is_digit(c) : c != 0xB1 && (c < 0x2000 || c >= 0x2C00))
			return false;
	}
	return true;
}

/* For a text that is not empty, and of no hidden type. */
static inline Spelling
spelling_of_other_text(Cursor text)
{
	Size length = cursor_length(text);
	Cursor rest = text;
	uint32 sample;

	if (is_code(text))
		return (Spelling){SORT_LETTERS, (uint16) length};
	if (is_symbols(text))
		return (Spelling){SORT_SYMBOLS};
	if (is_digit(*text.at) && take_all_of(&rest, "0123456789.,").end == text.end)
		return (Spelling){SORT_DIGITS, 0, memchr(text.at, '.', length) ? 0 : SPELLED_AS_LIST};
	sample = (uint8) text.at[0] | (uint8) text.at[length / 2] << 8 | (uint8) text.end[-1] << 16 |
			 (uint32) length << 24;
	return (Spelling){SORT_WORDS, murmurhash32(sample) % WORD_CLASSES};
}

/* These are the server's own words, less its other abbreviations. */
static Spelling
spelling_as_boolean(Cursor text)
{
	static const struct
	{
		char word[sizeof("false")];
		Spelling spelling;
	} words[] = {
		{"t", {SORT_BOOLEAN, NO_MARKER, SPELLED_LIKE_CODE | SPELLED_INITIAL | SPELLED_TRUE}},
		{"f", {SORT_BOOLEAN, NO_MARKER, SPELLED_LIKE_CODE | SPELLED_INITIAL}},
		{"y", {SORT_BOOLEAN, NO_MARKER, SPELLED_YES_OR_NO | SPELLED_INITIAL | SPELLED_TRUE}},
		{"n", {SORT_BOOLEAN, NO_MARKER, SPELLED_LIKE_CODE | SPELLED_YES_OR_NO | SPELLED_INITIAL}},
		{"true", {SORT_BOOLEAN, NO_MARKER, SPELLED_TRUE}},
		{"false", {SORT_BOOLEAN, MARKER_FALSE}},
		{"yes", {SORT_BOOLEAN, NO_MARKER, SPELLED_YES_OR_NO | SPELLED_TRUE}},
		{"no", {SORT_BOOLEAN, NO_MARKER, SPELLED_LIKE_CODE | SPELLED_YES_OR_NO}},
		{"on", {SORT_BOOLEAN, NO_MARKER, SPELLED_LIKE_CODE | SPELLED_TRUE}},
		{"off", {SORT_BOOLEAN, NO_MARKER}},
	};

	for (size_t i = 0; i < lengthof(words); i++)
		if (*words[i].word == (*text.at | 0x20) && words[i].word[cursor_length(text)] == '\0' &&
			cursor_is(text, words[i].word))
			return words[i].spelling;
	return spelling_of_other_text(text);
}

/* These two are quick tests of a text without its spaces, and of what follows its first digits. */
static inline bool
may_be_amount(Cursor text, Cursor rest)
{
	if (is_letter(*text.at))
		return is_digit(text.end[-1]) && cursor_length(text) > 2 && may_begin_currency(text.at);
	if (rest.at == text.at)
		return true;
	if (is_letter(cursor_peek(rest)))
		return cursor_length(rest) <= MAX_UNIT_LENGTH;
	return !is_one_of(cursor_peek(rest), "-/:");
}

static inline bool
may_be_time(Cursor text, Cursor rest)
{
	if (cursor_length(text) < MIN_TIME_LENGTH)
		return false;
	if (is_letter(*text.at))
		return may_begin_worded_time(text.at);
	return rest.at < rest.end;
}

/* Tries the grammars that the first characters allow.  The core is the text less its spaces. */
static pg_noinline Spelling
spelling_by_grammars(Image text, Cursor core)
{
	Image image = cursor_image(core);
	Cursor rest = core;
	unsigned char uuid[UUID_LEN];
	TimeSpelling time;
	Amount amount;

	take_digits(&rest);
	if (has_length_of_uuid(image.length) && rest.at < rest.end && read_uuid(image, uuid))
		return spelling_of_uuid(text, image.length, uuid);
	if (is_one_of(*core.at, "[{") && is_json_string(image))
		return (Spelling){SORT_JSON};
	if (may_be_amount(core, rest) && read_amount(text, &amount))
		return spelling_of_amount(&amount);
	if (may_be_time(core, rest) && read_time(image, &time) && !time.is_number)
		return spelling_of_time(&time);
	return spelling_of_other_text(core);
}

Spelling
spelling_of_text(Image text)
{
	int64 integer;
	Marker marker;
	Cursor core;

	if (read_bare_integer(text, &integer))
		return (Spelling){SORT_NUMBER, NO_UNIT, traits_of_integer(integer)};
	core = without_spaces(text);
	marker = find_trimmed_marker(cursor_image(core));
	if (marker != NO_MARKER && marker != MARKER_FALSE)
		return (Spelling){SORT_MARKER, marker};
	if (!is_letter(*core.at) || has_length_of_uuid(cursor_length(core)) ||
		may_be_amount(core, core) || may_be_time(core, core))
		return spelling_by_grammars(text, core);
	if (cursor_length(core) <= strlen("false") && is_one_of((char) (*core.at | 0x20), "tfyno"))
		return spelling_as_boolean(core);
	return spelling_of_other_text(core);
}

static inline Spelling
spelling_of_fraction(bool is_nan, int64 whole)
{
	if (is_nan)
		return (Spelling){SORT_MARKER, MARKER_CERTAIN, SPELLED_NATIVE};
	return (Spelling){SORT_NUMBER, NO_UNIT,
					  SPELLED_NATIVE | ANY_AMOUNT | AMOUNT_INEXACT | traits_as_epoch(whole)};
}

static Spelling
spelling_of_float(double number)
{
	return spelling_of_fraction(isnan(number), number > 0 && number < 9e18 ? (int64) number : 0);
}

/* An object is spelled as what it wraps in MongoDB's extended JSON. */
static Spelling
spelling_of_object(const Value *object, const ColumnType *type)
{
	Value value = *object;
	JsonbValue inner;
	TimeSpelling time;

	if (value_unwrap(&value, &inner) == WRAPPER_DATE)
		return time_of_json(object->json, &time) ? spelling_of_time(&time) : (Spelling){SORT_OTHER};
	if (value.kind == VALUE_OBJECT)
		return (Spelling){SORT_JSON, 0, SPELLED_NATIVE};
	return spelling_of(&value, type);
}

Spelling
spelling_of(const Value *value, const ColumnType *type)
{
	Image numeric;

	switch (value->kind)
	{
		case VALUE_STRING:
			return spelling_of_text(value->text);
		case VALUE_INTEGER:
			return (Spelling){SORT_NUMBER, NO_UNIT,
							  SPELLED_NATIVE | traits_of_integer(value->integer)};
		case VALUE_DECIMAL:
			numeric = varlena_image(DatumGetPointer(value->datum));
			return spelling_of_fraction(numeric_image_is_nan(numeric),
										numeric_image_whole_part(numeric));
		case VALUE_BOOLEAN:
			return DatumGetBool(value->datum)
					   ? (Spelling){SORT_BOOLEAN, NO_MARKER, SPELLED_NATIVE | SPELLED_TRUE}
					   : (Spelling){SORT_BOOLEAN, MARKER_FALSE, SPELLED_NATIVE};
		case VALUE_UUID:
			return (Spelling){SORT_UUID, 0, SPELLED_NATIVE};
		case VALUE_ARRAY:
			return (Spelling){SORT_JSON, 0, SPELLED_NATIVE};
		case VALUE_OBJECT:
			return spelling_of_object(value, type);
		case VALUE_NULL:
			return (Spelling){SORT_MARKER, MARKER_BLANK, SPELLED_NATIVE};
		default:
			if (type->id == FLOAT8OID)
				return spelling_of_float(DatumGetFloat8(value->datum));
			if (type->id == FLOAT4OID)
				return spelling_of_float(DatumGetFloat4(value->datum));
			return (Spelling){SORT_OTHER, 0, SPELLED_NATIVE};
	}
}
