/*
 * clock_text.c
 *	  The grammar of a time of day, and of a zone.
 *
 * The server's abbreviations follow timezone_abbreviations, and its named zones change with each
 * release of the tz database.  An immutable function can use neither.
 */
#include "compat.h"

#include "datatype/timestamp.h"

#include "fields/clock_text.h"

/* A clock's hours, minutes and seconds, or those of an offset. */
typedef struct ClockParts
{
	int numbers[3];
	int count;
	int64 usecs;
} ClockParts;

/*
 * The abbreviations that have one meaning in practice, with their minutes east of Greenwich.  Left
 * out are those such as CST (America, China), IST (India, Ireland, Israel) and AST.
 */
static const struct
{
	char name[5];
	int16 minutes;
} abbreviations[] = {
	{"EST", -300},	{"EDT", -240},	{"CDT", -300}, {"MST", -420}, {"MDT", -360}, {"PST", -480},
	{"PDT", -420},	{"CET", 60},	{"CEST", 120}, {"BST", 60},	  {"WET", 0},	 {"WEST", 60},
	{"EET", 120},	{"EEST", 180},	{"JST", 540},  {"KST", 540},  {"HKT", 480},	 {"SGT", 480},
	{"AKST", -540}, {"AKDT", -480}, {"HST", -600}, {"AEST", 600}, {"AEDT", 660}, {"ACST", 570},
	{"ACDT", 630},	{"AWST", 480},	{"NZST", 720}, {"NZDT", 780}, {"SAST", 120}, {"WAT", 60},
	{"CAT", 120},	{"EAT", 180},	{"BRT", -180}, {"PKT", 300},  {"WIB", 420},	 {"UT", 0},
};

static inline bool
digit_follows_mark(Cursor text, const char *marks)
{
	return take_one_of(&text, marks) && is_digit(cursor_peek(text));
}

/* Takes the Chinese, Japanese or Korean character for hours, minutes or seconds. */
static bool
take_clock_unit(Cursor *text, int part)
{
	if (part == 0)
		return take_bytes(text, u8"\u6642") || take_bytes(text, u8"\u65f6") ||
			   take_bytes(text, u8"\uc2dc");
	return part == 1 ? take_bytes(text, u8"\u5206") || take_bytes(text, u8"\ubd84")
					 : take_bytes(text, u8"\u79d2") || take_bytes(text, u8"\ucd08");
}

/* Takes 10, 10:30, 10:30:15.25, 1:2:3 or 103015; and 10.30.15, as Oracle and Db2 write it. */
static bool
take_clock_parts(Cursor *text, ClockParts *clock)
{
	bool has_dots = false;
	bool is_unpadded = false;
	int64 tenths_of_usecs = 0;

	*clock = (ClockParts){.count = 1};
	if (take_small_number(text, 2, &clock->numbers[0]) == 0)
		return false;
	for (; clock->count < 3; clock->count++)
	{
		int least_digits = 2;
		int ndigits;

		if (IS_HIGHBIT_SET(cursor_peek(*text)) && take_clock_unit(text, clock->count - 1))
		{
			least_digits = 1;
			text->at += digit_follows_mark(*text, " ");
			if (!is_digit(cursor_peek(*text)))
				break;
		}
		else if (cursor_peek(*text) == '.' && (clock->count == 1 || has_dots))
			has_dots = take_one_of(text, ".");
		else if (take_one_of(text, ":"))
			least_digits = 1;
		else if (!is_digit(cursor_peek(*text)))
			break;
		ndigits = take_small_number(text, 2, &clock->numbers[clock->count]);
		if (ndigits < least_digits)
			return false;
		is_unpadded |= ndigits == 1 && text->at[-2] == ':';
	}

	/* SQL Server puts a colon before its three digits of milliseconds. */
	if (clock->count == 3 && (cursor_peek(*text) == '.' || digit_follows_mark(*text, ",:")))
	{
		bool has_colon = *text->at++ == ':';
		Cursor digits = take_digits(text);

		if (has_colon && cursor_length(digits) != 3)
			return false;
		for (int64 unit = USECS_PER_SEC; digits.at < digits.end && unit > 0; unit /= 10)
			tenths_of_usecs += unit * (*digits.at++ - '0');
	}
	if (IS_HIGHBIT_SET(cursor_peek(*text)) && clock->count == 3)
		take_clock_unit(text, 2);
	clock->usecs = clock->numbers[0] * USECS_PER_HOUR + clock->numbers[1] * USECS_PER_MINUTE +
				   clock->numbers[2] * USECS_PER_SEC + (tenths_of_usecs + 5) / 10;

	/* 10.30 might be ten hours and three tenths, and 10:3 might be cut short. */
	if ((has_dots || is_unpadded) && clock->count < 3)
		return false;

	/* A minute may have a leap second. */
	return clock->numbers[1] < MINS_PER_HOUR && clock->numbers[2] <= SECS_PER_MINUTE;
}

/* Takes a time of day, with AM or PM if it has one.  On failure the cursor may have moved. */
bool
take_clock(Cursor *text, int64 *usecs)
{
	const int64 half = USECS_PER_DAY / 2;
	ClockParts clock;
	Cursor rest;
	bool is_afternoon;

	if (!take_clock_parts(text, &clock))
		return false;
	rest = *text;
	take_spaces(&rest);
	is_afternoon = take_text(&rest, "pm") || take_text(&rest, "p.m.");
	if ((is_afternoon || take_text(&rest, "am") || take_text(&rest, "a.m.")) &&
		!is_letter(cursor_peek(rest)))
	{
		*text = rest;
		*usecs = clock.usecs % half + (is_afternoon ? half : 0);
		return clock.numbers[0] >= 1 && clock.numbers[0] <= HOURS_PER_DAY / 2;
	}
	*usecs = clock.usecs;
	return clock.usecs <= USECS_PER_DAY;
}

static bool
take_offset(Cursor *text, int64 *usecs_east)
{
	Cursor rest = *text;
	ClockParts offset;

	if (!take_one_of(&rest, "+-") || !take_clock_parts(&rest, &offset) ||
		offset.usecs > MAX_TZDISP_HOUR * USECS_PER_HOUR)
		return false;
	*usecs_east = *text->at == '-' ? -offset.usecs : offset.usecs;
	*text = rest;
	return true;
}

/* Takes a name that is shaped like that of a zone: IST, MSK, ChST or Europe/Paris. */
static bool
take_zone_name(Cursor *text)
{
	Cursor rest = *text;
	Cursor word = take_letters(&rest);

	if (cursor_length(word) < 2 || !is_capital(*word.at))
		return false;
	if (cursor_peek(rest) == '/')
		while (take_one_of(&rest, "/_-") && cursor_length(take_letters(&rest)) > 0)
			;
	else if (cursor_length(word) > 5 || !is_capital(word.end[-1]))
		return false;
	*text = rest;
	return true;
}

static Zone
zone_of_name(Cursor name)
{
	Size length = cursor_length(name);

	for (size_t i = 0; length < sizeof(abbreviations[0].name) && i < lengthof(abbreviations); i++)
		if (*name.at == *abbreviations[i].name && abbreviations[i].name[length] == '\0' &&
			memcmp(name.at, abbreviations[i].name, length) == 0)
			return (Zone){ZONE_KNOWN, abbreviations[i].minutes * USECS_PER_MINUTE};

	/* Other capitals, such as INFO, are no zone at all. */
	return (Zone){name.end[-1] == 'T' || cursor_is(name, "msk") || cursor_contains(name, '/')
					  ? ZONE_UNKNOWN
					  : ZONE_ABSENT};
}

/*
 * Takes what repeats an offset in words: Java's [Europe/Paris], JavaScript's (Central European
 * Time), or Go's CET or +01, which its monotonic clock may follow.
 */
static void
take_zone_remark(Cursor *text, int64 usecs_east)
{
	Cursor rest = *text;
	int64 repeated;

	take_spaces(&rest);
	if ((cursor_peek(rest) == '(' && rest.end[-1] == ')') ||
		(cursor_peek(rest) == '[' && rest.end[-1] == ']'))
		text->at = text->end;
	else if (rest.at > text->at &&
			 (take_zone_name(&rest) || (take_offset(&rest, &repeated) && repeated == usecs_east)))
	{
		*text = rest;
		if (take_spaces(&rest) && take_text(&rest, "m=") && take_one_of(&rest, "+-"))
		{
			take_all_of(&rest, "0123456789.");
			*text = rest;
		}
	}
}

/* Takes a zone, with the spaces before it, if one comes next and none has been found yet. */
void
take_zone(Cursor *text, Zone *zone)
{
	Cursor rest = *text;
	Cursor name;

	if (zone->kind != ZONE_ABSENT || text->at == text->end)
		return;
	take_spaces(&rest);
	name = rest;
	if (take_text(&rest, "utc") || take_text(&rest, "gmt"))
		take_offset(&rest, &zone->usecs_east);
	else if (take_zone_name(&rest))
	{
		*zone = zone_of_name((Cursor){name.at, rest.at});
		if (zone->kind != ZONE_ABSENT)
			*text = rest;
		return;
	}
	else if (!take_one_of(&rest, "Zz") && !take_offset(&rest, &zone->usecs_east))
		return;
	zone->kind = ZONE_KNOWN;
	*text = rest;
	if (text->at < text->end)
		take_zone_remark(text, zone->usecs_east);
}
