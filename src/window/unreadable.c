/*
 * unreadable.c
 *	  Counts the rows that are outside a window because their document's key cannot be read.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/jsonb.h"

#include "rows/scan.h"
#include "window/unreadable.h"

/* How many rows cod3_attach looks at. */
#define PROBED_ROWS 1000

static void
note_value(Unreadable *unreadable, Datum value, int64 copies)
{
	Jsonb *document = DatumGetJsonbP(value);
	char *text = JsonbToCString(NULL, &document->root, VARSIZE(document));

	if (strcmp(text, "null") == 0)
		return;
	text[pg_mbcliplen(text, (int) strlen(text), UNREADABLE_EXAMPLE_SIZE - 1)] = '\0';
	unreadable->rows += copies;
	if (copies > 0)
		strlcpy(unreadable->example, text, UNREADABLE_EXAMPLE_SIZE);
	else if (strcmp(unreadable->example, text) == 0)
		unreadable->example[0] = '\0';
}

/* Follows a change to a scope's rows. */
void
unreadable_note_row(Unreadable *unreadable, const WindowSpec *spec, const Datum *values,
					const bool *nulls, int64 copies)
{
	if (nulls[spec->position] && !nulls[spec->value_position])
		note_value(unreadable, values[spec->value_position], copies);
}

static void
accept_pair(void *arg, Row *row, int64 copies)
{
	if (row->nulls[0] && !row->nulls[1])
		note_value(arg, row->values[1], copies);
}

static void
scan_pairs(Unreadable *unreadable, const Scope *scope, Expr *filter, const ScanRequest *request)
{
	const WindowSpec *spec = scope->window;
	Scope pairs = scope_of_expressions(scope, list_make2(spec->key, spec->value));

	pairs.filter = filter;
	*unreadable = (Unreadable){0};
	if (spec->key != spec->value)
		scan_rows(&pairs, request, (RowSink){accept_pair, unreadable});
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
		ereport(
			WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("rows in which %s cannot be read are outside the window", options->by),
			errdetail("One such value is %s.", found.example),
			options->has_size
				? errhint(
					  "A time is an ISO 8601 string with the year first, epoch seconds or milliseconds, or MongoDB's $date.")
				: errhint("Only times, numbers and strings have an order."));
}
