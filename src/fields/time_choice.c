/*
 * time_choice.c
 *	  Chooses the format of a field of times: the order of day and month, or what its digits mean.
 */
#include "compat.h"

#include "fields/time_choice.h"

static inline int64
count_times(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_TIME, with, without);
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

static FormatDoubt
doubt_of_years(const FormatChoice *choice, TimeFormat time_format)
{
	int64 short_years = count_times(choice, SPELLED_SHORT_YEAR, 0);
	int firsts = 0;
	int lasts = 0;

	for (int period = 0; period < NUM_PERIODS; period++)
	{
		firsts += count_times(choice, SPELLED_FIRST_NUMBER(period), 0) > 0;
		lasts += count_times(choice, SPELLED_LAST_NUMBER(period), 0) > 0;
	}

	/* Days vary more than years do, and logs that begin with the year keep to one. */
	if (time_format == TIME_DAY_FIRST && nearly_all(short_years, count_times(choice, 0, 0)) &&
		(lasts > firsts || (firsts == 1 && short_years >= FEWEST_WITNESSES)))
		return DOUBT_YEAR_FIRST;
	if (count_times(choice, SPELLED_DISTANT_YEAR, 0) * RARE_SLIP > count_times(choice, 0, 0))
		return DOUBT_CENTURY;
	if (count_times(choice, SPELLED_REMOTE_YEAR, 0) * 2 > count_times(choice, 0, 0))
		return DOUBT_CALENDAR;
	return DOUBT_NONE;
}

/* For a field in which nearly all values are spelled as times. */
FieldFormat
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
	{
		FormatDoubt doubt = doubt_of_years(choice, format.time_format);

		return doubt != DOUBT_NONE ? doubtful(choice, doubt) : finish_times(choice, format);
	}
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
bool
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
