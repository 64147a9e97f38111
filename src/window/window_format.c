/*
 * window_format.c
 *	  Chooses a window's format from the stored rows, where single values leave it in doubt.
 *
 * A key must be a function of its row alone, so that a delete undoes an insert and an index can
 * serve.  The format is therefore chosen once, when a window is defined, and is then a setting like
 * one that the user gave.  The user is told of it.
 *
 * Nothing is chosen for values that read well without a format.  Their key thus stays the one that
 * users have indexed, and a text column that is already in order keeps its own.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/timestamp.h"

#include "fields/hidden_type.h"
#include "fields/instant.h"
#include "rows/scan.h"
#include "window/window_format.h"

/* A scan goes on past so many rows only while they leave something to decide. */
#define FIRST_ROWS 1000

/* As seconds, smaller numbers are in the first months of 1970.  Most are counts or years. */
#define LEAST_EPOCH 10000000

#define HOUR_DIGITS 10

/* What the values of window_by have shown. */
typedef struct TimeSurvey
{
	const WindowSpec *spec;
	Budget *budget;
	int64 values; /* other than nulls and markers */

	int64 spelled;		   /* times that are not numbers */
	int64 numeric_dates;   /* those of them like 01/02/2024 */
	SpellingTally tally;   /* of the former */
	bool lacks_text_order; /* would they be out of order as text? */

	int64 numbers;
	int64 small_numbers;
	int64 compact;		  /* valid as YYYYMMDD and so on */
	int64 future_hours;	  /* valid as YYYYMMDDHH, and yet to come as epoch seconds */
	int64 doubtful_hours; /* read neither way without a format */
	uint64 horizon;		  /* in epoch seconds */

	/* The last time in a text column. */
	char last_text[MAX_TIME_LENGTH];
	TimestampTz last_instant;
} TimeSurvey;

/* Is the window's key the text itself? */
static bool
orders_by_text(const WindowSpec *spec)
{
	return spec->key == spec->value;
}

/* Only dates with the year first can sort as text.  Other zones or spellings upset even those. */
static void
compare_with_last(TimeSurvey *survey, Image text, const TimeSpelling *time)
{
	char *last = survey->last_text;
	TimestampTz instant;
	int order;

	if (text.length >= MAX_TIME_LENGTH || !time_instant(time, TIME_ANY, &instant))
		return;
	order = strncmp(text.bytes, last, text.length);
	if (cursor_length(take_digits(&(Cursor){text.bytes, text.bytes + text.length})) < 4 ||
		(*last != '\0' && (order < 0 ? instant > survey->last_instant
									 : order > 0 && instant < survey->last_instant)))
		survey->lacks_text_order = true;
	memcpy(last, text.bytes, text.length);
	last[text.length] = '\0';
	survey->last_instant = instant;
}

static void
note_number(TimeSurvey *survey, const TimeSpelling *time)
{
	bool is_compact = (time->formats & TIME_FORMAT_BIT(TIME_COMPACT)) != 0;

	survey->numbers++;
	survey->small_numbers += time->number.whole < LEAST_EPOCH;
	survey->compact += is_compact;
	if (is_compact && time->number.ndigits == HOUR_DIGITS)
	{
		survey->future_hours += time->number.whole > survey->horizon;
		survey->doubtful_hours += time_usual_format(time) == TIME_ANY;
	}
}

static void
accept_value(void *arg, Row *row, int64 copies)
{
	TimeSurvey *survey = arg;
	JsonbValue value;
	TimeSpelling time;
	Image text = {0};

	if (row->nulls[0])
		return;
	window_value_as_json(survey->spec, row->values[0], &value);
	if (value.type == jbvString)
		text = (Image){value.val.string.val, value.val.string.len};
	if (!time_of_json(&value, &time))
	{
		survey->values +=
			value.type == jbvString ? find_marker(text) == NO_MARKER : value.type != jbvNull;
		return;
	}

	survey->values++;
	if (orders_by_text(survey->spec))
		compare_with_last(survey, text, &time);
	if (time.is_number)
	{
		note_number(survey, &time);
		return;
	}
	survey->spelled++;
	survey->numeric_dates += time.formats != 0;
	spelling_tally_count(&survey->tally, survey->budget, spelling_of_time(&time), 1);
}

static bool
is_most(const TimeSurvey *survey, int64 count)
{
	return count * 2 > survey->values;
}

/* Is it a text column of times, some of which are not mere numbers? */
static bool
has_times_as_text(const TimeSurvey *survey)
{
	return orders_by_text(survey->spec) && survey->spelled > 0 &&
		   is_most(survey, survey->spelled + survey->numbers);
}

static bool
leaves_doubt(const TimeSurvey *survey)
{
	return survey->values == 0 || is_most(survey, survey->numeric_dates) ||
		   survey->future_hours > 0 || survey->doubtful_hours > 0 || has_times_as_text(survey);
}

/* With a short year, 24/05/01 may as well begin with that. */
static bool
choose_order(const TimeSurvey *survey, TimeFormat *format)
{
	FieldFormat dates = choose_format(&survey->tally, (FieldHints){0});

	*format = dates.time_format;
	return is_time_type(dates.type) && *format != TIME_ANY && !dates.has_short_years &&
		   survey->numbers == 0;
}

static bool
choose(const TimeSurvey *survey, TimeFormat *format)
{
	/* Among themselves, numbers are in order however they are read. */
	bool needs_instants = survey->spec->options.has_size || survey->spelled > 0;

	if (is_most(survey, survey->numeric_dates))
		return choose_order(survey, format);

	/* cod3_ordinal takes 20240501 for a count, even beside other times. */
	*format = TIME_COMPACT;
	if (needs_instants && survey->numbers > 0 && survey->compact == survey->numbers &&
		(survey->future_hours > 0 || !survey->spec->options.has_size))
		return true;

	/* One epoch in a hundred of those years is also a valid hour. */
	*format = TIME_EPOCH_SECONDS;
	if (needs_instants && survey->doubtful_hours > 0 &&
		is_most(survey, survey->numbers - survey->compact))
		return true;

	*format = TIME_ANY;
	return has_times_as_text(survey) && survey->lacks_text_order;
}

/* A column that was chosen by mistake would give a window that only looks right. */
static void
require_times(const TimeSurvey *survey)
{
	const WindowSpec *spec = survey->spec;

	if (survey->values == 0 || survey->spelled > 0 || survey->numbers > survey->small_numbers)
		return;
	if (exprType((Node *) spec->value) != JSONBOID)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot measure \"window_size\" on field %s, which seems to hold no times",
				   spec->options.by),
			errhint(
				"Use \"window_rows\". If its numbers count seconds, give window_format => 'any'."));
	if (survey->numbers > 0)
		ereport(NOTICE,
				errmsg("the numbers in %s are read as seconds since 1970", spec->options.by),
				errhint("If they are no times, use \"window_rows\"."));
}

/*
 * Returns the format to give a scope's window, or NULL if it is best left as it is.  Reads about
 * "most_rows" of the active snapshot at most.
 */
char *
window_format_choose(const Scope *scope, Budget *budget, uint64 most_rows)
{
	const WindowSpec *spec = scope->window;
	Scope values = scope_of_expressions(scope, list_make1(spec->value));
	TimeSurvey survey = {spec, budget};
	TimeFormat format;
	RowScan *scan;

	if (spec->options.format != NULL ||
		(orders_by_text(spec) && !is_text_type(exprType((Node *) spec->value))))
		return NULL;
	survey.horizon = (window_horizon(GetCurrentTimestamp()) - UNIX_EPOCH_USECS) / USECS_PER_SEC;
	scan = scan_open(&values, &(ScanRequest){budget}, (RowSink){accept_value, &survey});
	while (scan_more(scan, FIRST_ROWS) && leaves_doubt(&survey) && most_rows > FIRST_ROWS)
		most_rows -= FIRST_ROWS;
	scan_close(scan);

	if (choose(&survey, &format))
	{
		ereport(NOTICE,
				errmsg("the window reads %s with window_format => '%s'", spec->options.by,
					   time_format_names[format]),
				errdetail("The stored values call for that format."));
		return pstrdup(time_format_names[format]);
	}
	if (spec->options.has_size)
		require_times(&survey);
	else if (orders_by_text(spec) && is_most(&survey, survey.numeric_dates))
		ereport(
			WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("the dates in %s are ordered as text", spec->options.by),
			errdetail("The stored values do not show whether the day or the month comes first."),
			errhint("Give window_format => 'day first' or 'month first'."));
	return NULL;
}
