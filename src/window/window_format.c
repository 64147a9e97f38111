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
#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "fields/date_text.h"
#include "fields/hidden_type.h"
#include "fields/instant.h"
#include "rows/scan.h"
#include "window/unreadable.h"
#include "window/window_format.h"

/* A scan goes on past so many rows only while they leave something to decide. */
#define FIRST_ROWS 1000

/* As seconds, smaller numbers are in the first months of 1970.  Most are counts or years. */
#define LEAST_EPOCH 10000000

#define HOUR_DIGITS 10

/* As seconds, numbers of this length are after 2286.  As milliseconds they are around 1970. */
#define DISTANT_SECONDS_DIGITS 11

/* What the values of window_by have shown. */
typedef struct TimeSurvey
{
	const WindowSpec *spec;
	Budget *budget;
	int64 values; /* other than nulls and markers */

	int64 near_times;					  /* that only resemble times, such as "May 1 10:30:00" */
	char misfit[UNREADABLE_EXAMPLE_SIZE]; /* the first that is no time */

	int64 spelled;		 /* times that are not numbers */
	int64 numeric_dates; /* those of them like 01/02/2024 */
	bool has_short_years;
	SpellingTally tally;   /* of all that are spelled */
	bool lacks_text_order; /* would they be out of order as text? */

	int64 numbers;
	int64 small_numbers;
	uint32 lengths;			  /* a bit for each number of digits */
	int64 compact;			  /* valid as YYYYMMDD and so on */
	int64 future_hours;		  /* valid as YYYYMMDDHH, and yet to come as epoch seconds */
	int64 doubtful_hours;	  /* read neither way without a format */
	int64 milliseconds;		  /* read so without a format */
	int64 early_milliseconds; /* not read so, and unlikely to be anything else */
	uint64 horizon;			  /* in epoch seconds */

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
	TimeFormat usual = time_usual_format(time);

	survey->numbers++;
	survey->small_numbers += time->number.whole < LEAST_EPOCH;
	survey->lengths |= 1U << time->number.ndigits;
	survey->compact += is_compact;
	survey->milliseconds += usual == TIME_EPOCH_MILLISECONDS;
	survey->early_milliseconds +=
		time->number.ndigits == DISTANT_SECONDS_DIGITS ||
		(usual == TIME_ANY && time->formats == TIME_FORMAT_BIT(TIME_EPOCH_MILLISECONDS));
	if (is_compact && time->number.ndigits == HOUR_DIGITS)
	{
		survey->future_hours += time->number.whole > survey->horizon;
		survey->doubtful_hours += usual == TIME_ANY;
	}
}

static void
note_other(TimeSurvey *survey, const JsonbValue *value, Image text)
{
	/* As text, N/A would stay among the newest for ever.  A blank sorts first. */
	survey->lacks_text_order |= cursor_length(without_spaces(text)) > 0;
	if (value->type == jbvNull || (value->type == jbvString && find_marker(text) != NO_MARKER))
		return;
	survey->values++;
	survey->near_times += resembles_time(text);
	if (*survey->misfit == '\0')
		strlcpy(survey->misfit, unreadable_example(*value), sizeof(survey->misfit));
}

static void
accept_value(void *arg, Row *row, int64 copies)
{
	TimeSurvey *survey = arg;
	JsonbValue value;
	TimeSpelling time;
	Image text = cstring_image("");

	if (row->nulls[0])
		return;
	window_value_as_json(survey->spec, row->values[0], &value);
	if (value.type == jbvString)
		text = (Image){value.val.string.val, value.val.string.len};
	if (!time_of_json(&value, &time))
	{
		note_other(survey, &value, text);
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
	survey->has_short_years |= time.has_short_year;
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
		   survey->future_hours > 0 || survey->doubtful_hours > 0 ||
		   (has_times_as_text(survey) && !survey->lacks_text_order);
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

	/* Dates of birth in milliseconds reach back to 1970, where their size tells no unit. */
	*format = TIME_EPOCH_MILLISECONDS;
	if (survey->milliseconds > survey->early_milliseconds &&
		survey->early_milliseconds * 2 > survey->numbers - survey->milliseconds)
		return true;

	*format = TIME_ANY;
	return has_times_as_text(survey) && survey->lacks_text_order;
}

/* Milliseconds are chosen only for the sake of years that their format alone would leave out. */
static char *
format_name(TimeFormat format)
{
	if (format == TIME_EPOCH_MILLISECONDS)
		return format_argument_text(
			&(FieldFormat){HIDDEN_TIMESTAMP, .time_format = format, .any_year = true});
	return pstrdup(time_format_names[format]);
}

/* A column that was chosen by mistake would give a window that only looks right. */
static void
require_times(const TimeSurvey *survey)
{
	const WindowSpec *spec = survey->spec;
	bool has_epochs = survey->numbers > survey->small_numbers;

	if (survey->values > 0 && survey->spelled == 0 && !has_epochs &&
		exprType((Node *) spec->value) != JSONBOID)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot measure \"window_size\" on field %s, which seems to hold no times",
				   spec->options.by),
			survey->numbers > 0
				? errdetail("Its numbers are too small for epochs.")
				: errdetail("A time needs a year, a month and a day, and one of the values is %s.",
							survey->misfit),
			survey->numbers > 0
				? errhint(
					  "Use \"window_rows\". If they count seconds, give window_format => 'any'. If they are a spreadsheet's days, convert them to dates.")
				: errhint(
					  "Use \"window_rows\", or convert the values to times, perhaps in a generated column."));
	if (survey->small_numbers > 0 && !has_epochs)
		ereport(
			NOTICE, errmsg("the numbers in %s are read as seconds since 1970", spec->options.by),
			errhint(
				"If they are counts, use \"window_rows\". If they are a spreadsheet's days, convert them to dates."));
}

/* A text column without a format keeps its own order, which may not be the one that was meant. */
static void
warn_of_text_order(const TimeSurvey *survey)
{
	const char *field = survey->spec->options.by;

	if (is_most(survey, survey->numeric_dates))
		ereport(
			WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("the dates in %s are ordered as text", field),
			errhint("%s", unreadable_advice(survey->has_short_years ? UNREADABLE_SHORT_YEAR
																	: UNREADABLE_DAY_OR_MONTH)));
	else if (is_most(survey, survey->near_times))
		ereport(WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("the times in %s are ordered as text", field),
				errdetail("One value that cannot be read is %s.", survey->misfit),
				errhint("%s", unreadable_advice(UNREADABLE_NO_TIME)));
	else if (is_most(survey, survey->numbers) && pg_popcount32(survey->lengths) > 1)
		ereport(
			WARNING, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("the numbers in %s are ordered as text", field),
			errdetail("They differ in length, and as text 10 comes before 9."),
			errhint(
				"Order by a column of numbers, perhaps a generated one. If they are times, give window_format => 'any'."));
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
		char *name = format_name(format);

		ereport(NOTICE,
				errmsg("the window reads %s with window_format => '%s'", spec->options.by, name),
				errdetail("The stored values call for that format."));
		return name;
	}
	if (spec->options.has_size)
		require_times(&survey);
	else if (orders_by_text(spec))
		warn_of_text_order(&survey);
	return NULL;
}
