/*
 * unreadable.c
 *	  Counts the rows that are outside a window because their key cannot be read, and says why.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/jsonb.h"

#include "fields/field_format.h"
#include "fields/instant.h"
#include "rows/scan.h"
#include "window/unreadable.h"

/* How many rows cod3_attach looks at. */
#define PROBED_ROWS 1000

typedef struct UnreadableScan
{
	Unreadable *unreadable;
	const WindowSpec *spec;
} UnreadableScan;

/* The cause, and the way out. */
const char *
unreadable_advice(UnreadableCause cause)
{
	static const char *const sentences[] = {
		[UNREADABLE_NO_TIME] =
			"It is no time in a known spelling. Write times as ISO 8601, or as epochs.",
		[UNREADABLE_NO_ORDER] =
			"Only valid times, numbers and strings that look like no time have an order.",
		[UNREADABLE_DAY_OR_MONTH] =
			"Such dates may have the day or the month first. Give window_format => 'day first' or 'month first'.",
		[UNREADABLE_SHORT_YEAR] =
			"Such dates may have the day, the month or the year first. Give window_format => 'day first' or 'month first', or else write the year in full.",
		[UNREADABLE_DIGITS] =
			"It may be an epoch, or the digits of a date. Give window_format => 'compact', or a unit, as in 'epoch milliseconds, of any year'.",
		[UNREADABLE_ZONE] =
			"Its zone has no one offset. Write the offset instead, as in +05:30, perhaps in a generated column.",
		[UNREADABLE_OTHER_FORMAT] = "It is a time, but not in the format that window_format names.",
		[UNREADABLE_EPOCH_YEAR] =
			"In the unit that window_format names, it is not from 1980 to 2100. If it is a time all the same, add ', of any year' to the format.",
	};

	return sentences[cause];
}

static UnreadableCause
cause_of(const WindowSpec *spec, const JsonbValue *value)
{
	FieldFormat format = {.time_format = TIME_ANY};
	TimeSpelling time;

	if (!time_of_json(value, &time))
		return spec->key_type == JSONBOID ? UNREADABLE_NO_ORDER : UNREADABLE_NO_TIME;
	if (time.has_unknown_zone)
		return UNREADABLE_ZONE;
	if (spec->options.format != NULL)
		format = format_from_argument(HIDDEN_TIMESTAMP, spec->options.format);
	if (format.time_format >= TIME_EPOCH_SECONDS &&
		(time.formats & TIME_FORMAT_BIT(format.time_format)))
		return UNREADABLE_EPOCH_YEAR;
	if (format.time_format != TIME_ANY)
		return UNREADABLE_OTHER_FORMAT;
	if (time.is_number)
		return UNREADABLE_DIGITS;
	return time.has_short_year ? UNREADABLE_SHORT_YEAR : UNREADABLE_DAY_OR_MONTH;
}

/* A value as JSON, cut to fit in an Unreadable. */
char *
unreadable_example(JsonbValue value)
{
	Jsonb *document;
	char *text;

	if (value.type == jbvString)
		value.val.string.len =
			pg_mbcliplen(value.val.string.val, value.val.string.len, 2 * UNREADABLE_EXAMPLE_SIZE);
	document = JsonbValueToJsonb(&value);
	text = JsonbToCString(NULL, &document->root, VARSIZE(document));
	text[pg_mbcliplen(text, (int) strlen(text), UNREADABLE_EXAMPLE_SIZE - 1)] = '\0';
	return text;
}

static void
note_value(Unreadable *unreadable, const WindowSpec *spec, Datum stored, int64 copies)
{
	JsonbValue value;
	char *text;

	window_value_as_json(spec, stored, &value);
	if (value.type == jbvNull)
		return;
	text = unreadable_example(value);
	unreadable->rows += copies;
	if (copies > 0)
	{
		strlcpy(unreadable->example, text, UNREADABLE_EXAMPLE_SIZE);
		unreadable->cause = cause_of(spec, &value);
	}
	else if (strcmp(unreadable->example, text) == 0)
		unreadable->example[0] = '\0';
}

/* Follows a change to a scope's rows. */
void
unreadable_note_row(Unreadable *unreadable, const WindowSpec *spec, const Datum *values,
					const bool *nulls, int64 copies)
{
	if (nulls[spec->position] && !nulls[spec->value_position])
		note_value(unreadable, spec, values[spec->value_position], copies);
}

static void
accept_pair(void *arg, Row *row, int64 copies)
{
	const UnreadableScan *scan = arg;

	if (row->nulls[0] && !row->nulls[1])
		note_value(scan->unreadable, scan->spec, row->values[1], copies);
}

static void
scan_pairs(Unreadable *unreadable, const Scope *scope, Expr *filter, const ScanRequest *request)
{
	const WindowSpec *spec = scope->window;
	Scope pairs = scope_of_expressions(scope, list_make2(spec->key, spec->value));

	pairs.filter = filter;
	*unreadable = (Unreadable){0};
	if (spec->key != spec->value)
		scan_rows(&pairs, request, (RowSink){accept_pair, &(UnreadableScan){unreadable, spec}});
}

/* Counts them afresh, with a query that an index on the key can answer. */
void
unreadable_count(Unreadable *unreadable, const Scope *scope, Budget *budget)
{
	NullTest *absent = makeNode(NullTest);

	absent->arg = scope->window->key;
	absent->nulltesttype = IS_NULL;
	scan_pairs(unreadable, scope, scope->filter,
			   &(ScanRequest){budget, .condition = (Expr *) absent});
}

/* Looks at the first rows for a value that would keep its row out of the window unnoticed. */
void
unreadable_warn(const Scope *scope)
{
	const WindowOptions *options = &scope->window->options;
	Budget *budget = budget_for_call();
	Unreadable found;

	scan_pairs(&found, scope, NULL, &(ScanRequest){budget, .stop_after = PROBED_ROWS});
	budget_release(budget);
	if (found.rows > 0)
		ereport(WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("rows in which %s cannot be read are outside the window", options->by),
				errdetail("One such value is %s.", found.example),
				errhint("%s", unreadable_advice(found.cause)));
}
