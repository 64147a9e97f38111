/*
 * freshness_rules.c
 *	  Suggests how long a feed may be silent.
 *
 * Only a feed that is running now, and whose pauses have been steady, gets a rule.  One that people
 * write to pauses at night and at weekends, so it must have been seen for long enough to show that.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "rules/rule_syntax.h"
#include "suggest/arrival.h"
#include "suggest/freshness_rules.h"
#include "suggest/suggest_weights.h"
#include "suggest/trial.h"

/* The distinct times of a field, in order. */
typedef struct Feed
{
	PagedArray *times; /* PlacedRows, of which the first "count" are used */
	Size count;
} Feed;

static const struct
{
	const char *text;
	int64 length;
} round_ages[] = {
	{"15 minutes", 15 * USECS_PER_MINUTE},
	{"30 minutes", 30 * USECS_PER_MINUTE},
	{"1 hour", USECS_PER_HOUR},
	{"2 hours", 2 * USECS_PER_HOUR},
	{"3 hours", 3 * USECS_PER_HOUR},
	{"6 hours", 6 * USECS_PER_HOUR},
	{"12 hours", 12 * USECS_PER_HOUR},
	{"1 day", USECS_PER_DAY},
	{"2 days", 2 * USECS_PER_DAY},
	{"3 days", 3 * USECS_PER_DAY},
	{"5 days", 5 * USECS_PER_DAY},
	{"7 days", 7 * USECS_PER_DAY},
	{"10 days", 10 * USECS_PER_DAY},
	{"14 days", 14 * USECS_PER_DAY},
	{"21 days", 21 * USECS_PER_DAY},
	{"30 days", 30 * USECS_PER_DAY},
	{"60 days", 60 * USECS_PER_DAY},
	{"100 days", 100 * USECS_PER_DAY},
};

/*
 * Has no times unless the latest could be current.  One time in the future would keep the rule true
 * for as long, whatever the feed did.
 */
static Feed
read_feed(const History *history, int field, TimestampTz now)
{
	PagedArray *positions = field_positions(history, field);
	PagedArray *counts = coded_table_count_rows(history->coded, field, history->coded->pager);
	Feed feed = {paged_array_create(history->coded->pager, sizeof(PlacedRow), 0)};
	int64 latest = NO_POSITION;

	for (Code code = 1; code < counts->count; code++)
	{
		int64 time = *(const int64 *) paged_get(positions, code);

		if (paged_word(counts, code) == 0)
			continue;
		latest = Max(latest, time);
		if (time > now - FEED_MEMORY)
			*(PlacedRow *) paged_append(feed.times) = placed_row(time, 0);
	}
	paged_array_free(positions);
	paged_array_free(counts);
	if (latest > now + MAX_CLOCK_SKEW || latest < now - round_ages[lengthof(round_ages) - 1].length)
		return feed;
	feed.times = sort_by_position(feed.times);
	for (Size i = 0; i < feed.times->count; i++)
	{
		int64 time = position_at(feed.times, i);

		if (feed.count == 0 || time > position_at(feed.times, feed.count - 1))
			*(PlacedRow *) paged_edit(feed.times, feed.count++) = placed_row(time, 0);
	}
	return feed;
}

/* Among the times from "first" to "last". */
static int64
longest_pause(const Feed *feed, Size first, Size last)
{
	int64 longest = 0;

	for (Size i = first; i < last; i++)
		longest = Max(longest, position_at(feed->times, i + 1) - position_at(feed->times, i));
	return longest;
}

/*
 * Returns how long the feed may be silent, or 0 if that cannot be told.  What the earlier half
 * would have allowed must have been enough for the later one, whose longest pause is set.
 */
static int64
allowed_silence(const Feed *feed, TimestampTz now, int64 *pause)
{
	Size last = feed->count - 1;
	int64 span = position_at(feed->times, last) - position_at(feed->times, 0);
	int64 earlier_pause = longest_pause(feed, 0, last / 2);
	int64 later_pause = longest_pause(feed, last / 2, last);
	int64 silence;

	/* A new feed starts slowly, so old pauses count only while the later half lacks a weekend. */
	*pause = position_at(feed->times, last) - position_at(feed->times, last / 2) >= WEEKLY_CYCLE
				 ? later_pause
				 : Max(earlier_pause, later_pause);
	silence = PAUSES_ALLOWED * *pause;
	if (later_pause > PAUSES_ALLOWED * earlier_pause ||
		now - position_at(feed->times, last) > Max(CURRENT_PAUSES * *pause, MAX_CLOCK_SKEW))
		return 0;
	if (span >= WEEKLY_CYCLE)
		return silence;
	if ((double) *pause <= MAX_CLOCKWORK_PAUSE * (double) span / (double) last)
		return span >= MIN_CLOCKWORK_SPAN ? silence : 0;
	return span >= USECS_PER_DAY ? Max(silence, LONG_WEEKEND) : 0;
}

/* Returns NULL if it is too long to be of use. */
static const char *
round_age(int64 length)
{
	for (size_t i = 0; i < lengthof(round_ages); i++)
		if (round_ages[i].length >= length)
			return round_ages[i].text;
	return NULL;
}

static char *
fresh_rule_text(const History *history, int field, const char *age)
{
	const Attribute *attribute = history->roles[field].attribute;
	const char *format = format_argument_text(&attribute->format);

	return psprintf("fresh(%s, %s%s)", history_field_name(history, field), rule_quote_string(age),
					attribute->format.is_hidden && *format != '\0'
						? psprintf(", %s", rule_quote_string(format))
						: "");
}

/* Returns whether it was suggested.  The rule reads times in its own way, and so gets a trial. */
static bool
consider_feed(const History *history, int field, const Feed *feed, TimestampTz now)
{
	Suggestion suggestion = {.name = "freshness", .kind = "freshness", .filter = history->filter};
	Trial trial = {&suggestion};
	const char *age;
	int64 silence;
	int64 pause;

	suggestion.confidence = CONFIDENCE_IN_RATE * confidence_after((double) feed->count);
	if (confidence_after((double) feed->count) < MIN_CONFIDENCE)
		return false;
	silence = allowed_silence(feed, now, &pause);
	age = silence > 0 ? round_age(silence) : NULL;
	if (age == NULL)
		return false;
	suggestion.rule = fresh_rule_text(history, field, age);
	run_trials(history, list_make1(&trial));
	if (!trial.holds)
		return false;
	suggestion.filter = NULL;
	suggestion.reason =
		psprintf("%s is current, and its latest %lld times are never more than %s apart.",
				 history_field_name(history, field), (long long) (feed->count - feed->count / 2),
				 round_age(pause));
	add_suggestion(history, suggestion);
	return true;
}

/* Returns whether some field of those that grow, or of the others, got the rule. */
static bool
consider_fields(const History *history, bool growing)
{
	TimestampTz now = GetCurrentTimestamp();
	bool is_done = false;

	for (int field = 0; field < history_width(history) && !is_done; field++)
	{
		Feed feed;

		if (!field_has_times(history, field) || history->roles[field].grows != growing)
			continue;
		feed = read_feed(history, field, now);
		is_done = consider_feed(history, field, &feed, now);
		paged_array_free(feed.times);
	}
	return is_done;
}

/* A time that does not grow with the rows may still be that of their last update. */
void
suggest_freshness(const History *history)
{
	if (!consider_fields(history, true) && history->whole == NULL)
		consider_fields(history, false);
}
