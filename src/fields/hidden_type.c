/*
 * hidden_type.c
 *	  Chooses a field's placeholders, hidden type and format from the spellings of all its values.
 *
 * Functions that judge take 7, 7.0 and "7" for one value and "N/A" for none, where equality.c would
 * not.  They read a field in three steps:
 *
 * 1. Every value's spelling goes into a tally; see spelling.c.
 * 2. From the tally and the field's name, this file chooses its FieldFormat.
 * 3. Under that format each value is a placeholder, a misfit, or of its type; see lenient.c.
 *
 * Each chooser below proposes a format, which stands if nearly all values fit it.  A misfit is
 * counted and does little harm, but a value that fits and is misread does much.  So a chooser also
 * looks for signs that the values which could be read in two ways are not all meant in one.
 */
#include "compat.h"

#include "port/pg_bitutils.h"

#include "fields/hidden_type.h"
#include "fields/name_hint.h"

/* "Nearly all" leaves one in so many.  Dirty public tables spoil some 3% of a column. */
#define NEARLY_ALL 20

/*
 * One witness in so many for another format is a slip.  More mean a second source, whose other
 * values would be misread.
 */
#define RARE_SLIP 1000

/* A sort that one value in so many has is one of the field's own. */
#define FAIR_SHARE 10

/* It takes about forty different words to reach so many classes, and twenty almost never do. */
#define MANY_WORD_CLASSES (WORD_CLASSES - 1)

/* Fewer values than this may all look alike by chance. */
#define FEWEST_WITNESSES 10

/* One hash in nine has the fixed bits of a UUID, so one field in 700 has them in three. */
#define FEWEST_BARE_UUIDS 3

typedef struct FormatChoice
{
	const SpellingTally *tally;
	FieldHints hints;
	NameHint name;
	FieldFormat text; /* with no type */
} FormatChoice;

static inline bool
nearly_all(int64 part, int64 whole)
{
	return part > 0 && (whole - part) * NEARLY_ALL <= whole;
}

static inline bool
is_fair_share(int64 part, int64 whole)
{
	return part > 0 && part * FAIR_SHARE >= whole;
}

static inline int64
count_sort(const SpellingTally *tally, SpellingSort sort)
{
	return spelling_tally_sum(tally, sort, 0, 0);
}

static inline int64
count_numbers(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_NUMBER, with, without);
}

static inline int64
count_times(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_TIME, with, without);
}

static inline int64
count_booleans(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_BOOLEAN, with, without);
}

/* The markers that are of another sort than the rest of the field. */
static uint32
choose_markers(const SpellingTally *tally)
{
	int64 sorts[NUM_SORTS] = {0};
	int64 codes[4] = {0}; /* by their length, and the longer ones at 0 */
	uint32 markers = CERTAIN_MARKERS;
	uint32 seen = CERTAIN_MARKERS;
	uint32 classes = 0;
	int64 rest = 0;
	bool is_typed;

	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;
		int64 count = tally->entries[i].count;

		if (spelling_may_be_placeholder(spelling))
		{
			seen |= MARKER_BIT(spelling_marker(spelling));
			continue;
		}
		rest += count;
		sorts[spelling.sort] += count;
		if (spelling.sort == SORT_WORDS)
			classes |= 1U << spelling.word;
		else if (spelling.sort == SORT_LETTERS)
			codes[spelling.word < lengthof(codes) ? spelling.word : 0] += count;
	}
	is_typed = !is_fair_share(sorts[SORT_LETTERS] + sorts[SORT_SYMBOLS] + sorts[SORT_WORDS], rest);

	/* Where there is nothing else, only a false or two can show what sort the field is of. */
	if (rest == 0)
		return seen & MARKER_BIT(MARKER_FALSE) ? seen & ~MARKER_BIT(MARKER_FALSE) : markers;

	/* NA is a value among DE and US, and among EMEA and APAC, but not among JFK and LAX. */
	if (!is_fair_share(codes[2] + codes[0], rest))
		markers |= MARKER_BIT(MARKER_NA);
	if (!is_fair_share(codes[3], rest))
		markers |= MARKER_BIT(MARKER_NAN) | MARKER_BIT(MARKER_TBD);
	if (!is_fair_share(sorts[SORT_SYMBOLS], rest))
		markers |= MARKER_BIT(MARKER_DASH) | MARKER_BIT(MARKER_QUERY) | MARKER_BIT(MARKER_DOTS);
	if (is_typed || pg_popcount32(classes) >= MANY_WORD_CLASSES)
		markers |= MARKER_BIT(MARKER_NONE) | MARKER_BIT(MARKER_UNKNOWN) |
				   MARKER_BIT(MARKER_NOT_AVAILABLE) | MARKER_BIT(MARKER_FALSE) |
				   (is_fair_share(codes[3], rest) ? 0 : MARKER_BIT(MARKER_NIL));
	if (is_typed)
		markers |= MARKER_BIT(MARKER_NAME);

	/* JSON's false is of another sort than any string, but no false is among other booleans. */
	if (spelling_tally_sum(tally, SORT_BOOLEAN, SPELLED_NATIVE, SPELLED_TRUE) > 0)
		markers |= MARKER_BIT(MARKER_FALSE);
	if (is_fair_share(sorts[SORT_BOOLEAN], rest))
		markers &= ~MARKER_BIT(MARKER_FALSE);
	return markers & seen;
}

/* Counts the values under a format.  Returns whether nearly all fit, placeholders aside. */
static bool
try_format(const FormatChoice *choice, FieldFormat *format)
{
	format->values = format->placeholders = format->misfits = 0;
	format->is_hidden = false;
	for (int i = 0; i < choice->tally->nentries; i++)
	{
		Spelling spelling = choice->tally->entries[i].spelling;
		int64 count = choice->tally->entries[i].count;
		ValueFit verdict = format_verdict(format, spelling);

		if (verdict == READ_PLACEHOLDER)
			format->placeholders += count;
		else if (verdict == READ_MISFIT)
			format->misfits += count;
		else
		{
			format->values += count;
			format->is_hidden |=
				format->type != HIDDEN_NONE &&
				(!(spelling.traits & SPELLED_NATIVE) || is_time_type(format->type));
		}
	}
	return nearly_all(format->values, format->values + format->misfits);
}

static FieldFormat
format_of_type(const FormatChoice *choice, HiddenType type)
{
	return format_as(&choice->text, type);
}

static FieldFormat
doubtful(const FormatChoice *choice, FormatDoubt doubt)
{
	FieldFormat format = choice->text;

	format.doubt = doubt;
	return format;
}

/* Of all the spellings of numbers, the unit of the commonest that has one. */
static Unit
usual_unit(const SpellingTally *tally)
{
	Unit usual = NO_UNIT;
	int64 most = 0;
	int64 count = 0;

	/* The spellings of one unit are next to each other. */
	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;

		if (i > 0 && spelling.word != tally->entries[i - 1].spelling.word)
			count = 0;
		if (spelling.sort != SORT_NUMBER || spelling.word == NO_UNIT)
			continue;
		count += tally->entries[i].count;
		if (count > most)
		{
			most = count;
			usual = spelling.word;
		}
	}
	return usual;
}

/* Would a cast to a number lose something that these digits say? */
static FormatDoubt
doubt_of_codes(const FormatChoice *choice)
{
	int64 numbers = count_numbers(choice, 0, 0);
	int64 strings = count_numbers(choice, 0, SPELLED_NATIVE);
	int64 pointed = count_numbers(choice, AMOUNT_HAS_POINT, 0);
	int64 groups = count_numbers(choice, AMOUNT_CODELIKE, 0) -
				   count_numbers(choice, AMOUNT_CODELIKE, AMOUNT_SPACED | AMOUNT_HAS_POINT);

	if (count_numbers(choice, AMOUNT_PADDED, 0) > 0)
		return DOUBT_PADDING;
	if ((count_numbers(choice, AMOUNT_DIALLED, 0) * RARE_SLIP > numbers &&
		 count_numbers(choice, AMOUNT_NEGATIVE, 0) == 0) ||
		nearly_all(count_numbers(choice, AMOUNT_CODELIKE, 0), numbers) ||
		nearly_all(groups, count_numbers(choice, AMOUNT_ORNATE, 0)) ||
		(choice->name == NAME_OF_PHONE && nearly_all(strings, numbers)))
		return DOUBT_CODE;
	if (choice->name == NAME_OF_VERSION && pointed > 0)
		return DOUBT_VERSION;

	/* Whoever writes numbers either keeps their last zeros or drops them, so not 1.9 and 1.10. */
	if (nearly_all(count_numbers(choice, AMOUNT_LIKE_VERSION, 0), pointed) &&
		(count_sort(choice->tally, SORT_DIGITS) * RARE_SLIP > numbers ||
		 (count_numbers(choice, AMOUNT_ONE_DECIMAL, 0) > 0 &&
		  count_numbers(choice, AMOUNT_LIKE_VERSION | AMOUNT_ENDS_IN_ZERO, AMOUNT_ONE_DECIMAL) >
			  0)))
		return DOUBT_VERSION;
	return DOUBT_NONE;
}

/* The numbers that either decimal mark can read, and that have this one, as 1,234 has a comma. */
static int64
count_either_way(const FormatChoice *choice, uint32 has_mark)
{
	return count_numbers(choice, AMOUNT_BY_POINT | AMOUNT_BY_COMMA | has_mark, 0);
}

/*
 * For a field in which this mark always has three digits after it, and some numbers have no mark.
 * If it were a decimal mark, 1,230 would show that last zeros are kept, and 987 that they are not.
 */
static bool
mark_sets_off_thousands(const FormatChoice *choice, uint32 has_mark)
{
	int64 bare = count_numbers(choice, 0,
							   AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA | AMOUNT_ZERO | SPELLED_NATIVE);

	return bare > 0 && (count_numbers(choice, has_mark | AMOUNT_ENDS_IN_ZERO, 0) > 0 ||
						bare >= Max(count_either_way(choice, has_mark), FEWEST_WITNESSES));
}

/* For a field in which no number shows what its decimal mark is. */
static FormatDoubt
infer_marks(const FormatChoice *choice, Unit unit, FieldFormat *format)
{
	int64 commas = count_either_way(choice, AMOUNT_HAS_COMMA);
	int64 points = count_either_way(choice, AMOUNT_HAS_POINT);

	format->is_grouped = count_numbers(choice, AMOUNT_SPACED, 0) > 0;
	if (unit_implies_decimal_point(unit))
		format->is_grouped |= commas > 0;
	else if (points > 0)
	{
		/* Programs write a point, so it takes some sign to doubt that. */
		if (unit_is_currency(unit) || mark_sets_off_thousands(choice, AMOUNT_HAS_POINT))
			return DOUBT_POINT;
		if (commas > 0 && (format->is_grouped || !nearly_all(points, points + commas)))
			return DOUBT_COMMA;
	}
	else if (commas > 0)
	{
		if (format->is_grouped || !mark_sets_off_thousands(choice, AMOUNT_HAS_COMMA))
			return DOUBT_COMMA;
		format->is_grouped = true;
	}
	return DOUBT_NONE;
}

/* Chooses the decimal mark, and whether the other one sets off thousands. */
static FormatDoubt
choose_marks(const FormatChoice *choice, Unit unit, FieldFormat *format)
{
	int64 by_point = count_numbers(choice, AMOUNT_BY_POINT, AMOUNT_BY_COMMA);
	int64 by_comma = count_numbers(choice, AMOUNT_BY_COMMA, AMOUNT_BY_POINT);
	bool comma = by_comma > by_point;
	uint32 own = comma ? AMOUNT_BY_COMMA : AMOUNT_BY_POINT;
	uint32 other = comma ? AMOUNT_BY_POINT : AMOUNT_BY_COMMA;
	uint32 has_mark = comma ? AMOUNT_HAS_COMMA : AMOUNT_HAS_POINT;
	uint32 has_other = comma ? AMOUNT_HAS_POINT : AMOUNT_HAS_COMMA;
	int64 witnesses = Max(by_point, by_comma);

	if (witnesses == 0)
		return infer_marks(choice, unit, format);
	format->decimal_comma = comma;

	/* Among 0.125 and 2.375, a lone 1,250 is more likely to have the wrong mark than to be large.
	 */
	format->is_grouped = count_numbers(choice, own | has_other, other) > 0 ||
						 count_numbers(choice, own | AMOUNT_SPACED, 0) > 0 ||
						 (count_either_way(choice, has_other) > 0 &&
						  count_numbers(choice, has_mark | AMOUNT_MANY_DECIMALS, 0) == 0);

	/* A second source has 1,234 for a fraction, or 1.234 for thousands if it sets those off. */
	if (!nearly_all(choice->text.values - Min(by_point, by_comma), choice->text.values) ||
		by_point == by_comma ||
		(format->is_grouped && count_either_way(choice, has_other) > 0 &&
		 Min(by_point, by_comma) * RARE_SLIP > witnesses) ||
		(count_either_way(choice, has_mark) > 0 &&
		 count_numbers(choice, other | AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA, own) * RARE_SLIP >
			 witnesses))
		return DOUBT_BOTH_MARKS;
	return DOUBT_NONE;
}

/* Numbers are integers unless one that fits is written with a fraction. */
static void
narrow_to_integers(const FormatChoice *choice, FieldFormat *format)
{
	uint32 fraction =
		AMOUNT_INEXACT | (format->decimal_comma ? AMOUNT_HAS_COMMA : AMOUNT_HAS_POINT);
	uint32 whole = format->decimal_comma ? AMOUNT_WHOLE_BY_COMMA : AMOUNT_WHOLE_BY_POINT;
	bool is_huge = false;

	for (int i = 0; i < choice->tally->nentries; i++)
	{
		Spelling spelling = choice->tally->entries[i].spelling;

		if (format_verdict(format, spelling) != READ_VALUE)
			continue;
		if (spelling.traits & fraction)
			return;
		is_huge |= !(spelling.traits & whole);
	}
	format->type = HIDDEN_INTEGER;
	format->is_huge = is_huge;
}

static FieldFormat
choose_for_numbers(const FormatChoice *choice)
{
	FieldFormat format = format_of_type(choice, HIDDEN_FLOAT);
	Unit unit = usual_unit(choice->tally);
	FormatDoubt doubt = doubt_of_codes(choice);

	if (doubt == DOUBT_NONE)
		doubt = choose_marks(choice, unit, &format);
	if (doubt != DOUBT_NONE)
		return doubtful(choice, doubt);
	if (!try_format(choice, &format))
	{
		format.unit = unit;
		if (!try_format(choice, &format))
			return doubtful(choice, unit != NO_UNIT ? DOUBT_UNITS : DOUBT_NONE);
	}
	narrow_to_integers(choice, &format);
	return format;
}

/* Narrows the type where no time that fits has a clock, and notes what had to be assumed. */
static FieldFormat
finish_times(const FormatChoice *choice, FieldFormat format)
{
	format.type = format.time_format >= TIME_EPOCH_SECONDS ? HIDDEN_TIMESTAMP : HIDDEN_DATE;
	for (int i = 0; i < choice->tally->nentries; i++)
	{
		Spelling spelling = choice->tally->entries[i].spelling;
		FieldFormat widest = format_as(&format, HIDDEN_TIMESTAMP);
		bool is_text = spelling.sort == SORT_TIME;

		if (format_verdict(&widest, spelling) != READ_VALUE ||
			(!is_text && format.time_format != TIME_COMPACT))
			continue;
		format.has_short_years |= is_text && (spelling.traits & SPELLED_SHORT_YEAR);
		if (spelling.traits & (is_text ? SPELLED_CLOCK : SPELLED_COMPACT_CLOCK))
		{
			format.type = HIDDEN_TIMESTAMP;
			format.lacks_zones |= !is_text || !(spelling.traits & SPELLED_ZONE);
		}
	}
	return format;
}

static FieldFormat
choose_for_times(const FormatChoice *choice)
{
	FieldFormat format = format_of_type(choice, HIDDEN_TIMESTAMP);
	int64 day_first = count_times(choice, SPELLED_DAY_FIRST, SPELLED_MONTH_FIRST);
	int64 month_first = count_times(choice, SPELLED_MONTH_FIRST, SPELLED_DAY_FIRST);
	int64 either_way = count_times(choice, SPELLED_ORDER_MATTERS, 0);
	bool has_both = Min(day_first, month_first) * RARE_SLIP > Max(day_first, month_first);

	if (day_first != month_first)
		format.time_format = day_first > month_first ? TIME_DAY_FIRST : TIME_MONTH_FIRST;
	if (!(has_both && either_way > 0) && try_format(choice, &format))
		return finish_times(choice, format);
	if (has_both)
		return doubtful(choice, DOUBT_BOTH_ORDERS);
	if (either_way > 0 && format.time_format == TIME_ANY)
		return doubtful(choice, DOUBT_ORDER);
	return doubtful(choice,
					count_times(choice, SPELLED_UNKNOWN_ZONE, 0) > 0 ? DOUBT_ZONE : DOUBT_NONE);
}

/* Serial numbers stay within an hour or a month, if they are read as times, or else soon fail. */
static bool
are_spread_in_time(const FormatChoice *choice, uint32 with, uint32 without)
{
	for (int period = 0; period < NUM_PERIODS; period++)
		if (count_numbers(choice, with | SPELLED_PERIOD(period), without) == 0)
			return false;
	return count_numbers(choice, with, without) >= FEWEST_WITNESSES &&
		   nearly_all(count_numbers(choice, with, without), count_numbers(choice, 0, AMOUNT_ZERO));
}

/*
 * Is there reason to take numbers that could be such times for times?  Ten digits are as likely to
 * be an identifier or a phone number, and nineteen a Snowflake ID, so those need more than values.
 */
static bool
has_evidence_of_time(const FormatChoice *choice, TimeFormat time_format)
{
	if (choice->name == NAME_OF_TIME ||
		is_fair_share(count_sort(choice->tally, SORT_TIME), choice->text.values))
		return true;
	if (time_format == TIME_COMPACT &&
		are_spread_in_time(choice, SPELLED_COMPACT, SPELLED_COMPACT_CLOCK))
		return true;
	if (choice->name != NAME_SAYS_NOTHING)
		return false;
	if (time_format == TIME_COMPACT)
		return are_spread_in_time(choice, SPELLED_COMPACT, SPELLED_EPOCH(TIME_EPOCH_SECONDS));
	return (time_format == TIME_EPOCH_MILLISECONDS || time_format == TIME_EPOCH_MICROSECONDS) &&
		   are_spread_in_time(choice, SPELLED_EPOCH(time_format) | SPELLED_RECENT, 0);
}

/* 2024050110 is also an epoch in 2034, so compact times are tried first. */
static bool
choose_digit_times(const FormatChoice *choice, FieldFormat *format)
{
	*format = format_of_type(choice, HIDDEN_TIMESTAMP);
	for (format->time_format = TIME_COMPACT; format->time_format < NUM_TIME_FORMATS;
		 format->time_format++)
	{
		uint32 trait = format->time_format == TIME_COMPACT ? SPELLED_COMPACT
														   : SPELLED_EPOCH(format->time_format);

		if (count_numbers(choice, trait, 0) > 0 &&
			has_evidence_of_time(choice, format->time_format) && try_format(choice, format))
		{
			*format = finish_times(choice, *format);
			return true;
		}
	}
	return false;
}

/* Initials are booleans only in their pairs: F may go with M, and N with S or with F. */
static bool
are_booleans(const FormatChoice *choice, const FieldFormat *format)
{
	int64 booleans = count_booleans(choice, 0, 0);
	int64 yes_or_no = count_booleans(choice, SPELLED_YES_OR_NO, 0);
	int64 trues = count_booleans(choice, SPELLED_TRUE, 0);

	if (count_booleans(choice, 0, SPELLED_INITIAL) > 0)
		return is_fair_share(booleans, format->values);
	return booleans == format->values &&
		   nearly_all(Max(yes_or_no, booleans - yes_or_no), booleans) &&
		   (format->misfits == 0 || (trues > 0 && trues < booleans));
}

/* 32 digits are as likely to be a hash, which lacks the fixed bits of a UUID. */
static bool
are_uuids(const FormatChoice *choice)
{
	int64 uuids = count_sort(choice->tally, SORT_UUID);
	int64 marked = spelling_tally_sum(choice->tally, SORT_UUID, 0, SPELLED_NO_VERSION);

	return choice->name == NAME_OF_UUID ||
		   is_fair_share(spelling_tally_sum(choice->tally, SORT_UUID, 0, SPELLED_NO_HYPHENS),
						 uuids) ||
		   (marked >= FEWEST_BARE_UUIDS && nearly_all(marked, uuids));
}

static FieldFormat
choose_declared(const FormatChoice *choice)
{
	FieldFormat format = format_of_type(choice, choice->hints.declared);

	if (format.type == HIDDEN_TIMESTAMP && count_sort(choice->tally, SORT_NUMBER) > 0)
	{
		format.time_format = TIME_EPOCH_MILLISECONDS;
		format.any_year = true;
	}
	try_format(choice, &format);
	format.is_hidden = true;
	return format;
}

static HiddenType
castable_type(const SpellingTally *tally, int64 count)
{
	if (spelling_tally_sum(tally, SORT_NUMBER, 0, AMOUNT_ORNATE) == count)
		return HIDDEN_FLOAT;
	return spelling_tally_sum(tally, SORT_UUID, 0, SPELLED_ORNATE_UUID) == count ? HIDDEN_UUID
																				 : HIDDEN_NONE;
}

/* The result depends on nothing but the arguments. */
FieldFormat
choose_format(const SpellingTally *tally, FieldHints hints)
{
	FormatChoice choice = {tally, hints, .text.markers = choose_markers(tally)};
	int64 numbers = count_sort(tally, SORT_NUMBER);
	FieldFormat format;

	try_format(&choice, &choice.text);
	choice.text.castable = castable_type(tally, choice.text.values + choice.text.placeholders);
	if (hints.is_opaque || choice.text.values == 0)
		return choice.text;
	if (hints.declared != HIDDEN_NONE)
		return choose_declared(&choice);
	if (numbers + count_sort(tally, SORT_UUID) > 0)
		choice.name = name_hint(hints.name);

	if (numbers > 0 && choose_digit_times(&choice, &format))
		return format;
	format = format_of_type(&choice, HIDDEN_BOOLEAN);
	if (try_format(&choice, &format) && are_booleans(&choice, &format))
		return format;
	if (nearly_all(numbers, choice.text.values))
		return choose_for_numbers(&choice);
	if (nearly_all(count_sort(tally, SORT_TIME),
				   choice.text.values - count_numbers(&choice, AMOUNT_ZERO, 0)))
		return choose_for_times(&choice);
	format = format_of_type(&choice, HIDDEN_UUID);
	if (try_format(&choice, &format) && are_uuids(&choice))
		return format;
	format = format_of_type(&choice, HIDDEN_JSON);
	return try_format(&choice, &format) ? format : choice.text;
}
