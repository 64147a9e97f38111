/*
 * null_rules.c
 *	  Suggests that a field has a value: always, mostly, or in certain rows.
 *
 * An exact rule notices the first fault, so one is sought even for a field that has NULLs.  They
 * may all be in rows that another field sets apart, or in rows from before the field was added.
 * Only failing that is their rate bounded.  Placeholders then count as NULLs.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "fields/field_sql.h"
#include "rows/coded_value.h"
#include "rows/filter.h"
#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/field_quantities.h"
#include "suggest/null_rules.h"
#include "suggest/suggestion.h"

/* The rows in which another field has one of some values. */
typedef struct Selection
{
	const Series *selector;
	List *codes;
	RowId nrows;
} Selection;

/* The rows in which a field that grows is beyond some value. */
typedef struct LatestRows
{
	Quantities *clock;
	double after;
	char *filter;
} LatestRows;

/* Only a check can take a placeholder for a NULL.  The rule is exact unless it bounds a rate. */
static FieldCheck
presence_check(const Series *series, bool bounds_rate)
{
	const History *history = series->history;
	FieldName name = encoder_field_name(history->coded->encoder, series->field);
	bool has_placeholders = series->placeholders > 0;
	FieldCheck check = {
		.kind = "not_null",
		.name = psprintf("%s %s", series->name,
						 bounds_rate		? "null rate"
						 : has_placeholders ? "filled"
											: "not null"),
	};

	if (has_placeholders)
		check.predicate = psprintf("%s IS NOT NULL", series_text_sql(series).sql);
	else
	{
		check.rule = psprintf("not_null(%s)", series->name);
		check.predicate =
			psprintf("NOT %s", expression_to_portable_sql(
								   history->rel, field_is_null_expression(history->rel, &name)));
	}
	return check;
}

static RowId
count_missing(const Series *series)
{
	return series->nrows - series->nvalues + series->placeholders;
}

/* The main key and references are required by nature, and other fields only by the evidence. */
static bool
is_known_to_be_required(const Series *series)
{
	const Key *key = series->role.attribute != NULL ? series->role.attribute->key : NULL;

	return series->nrows >= MIN_VALUES || (series->history->whole == NULL &&
										   (series->role.refers || (key != NULL && key->primary)));
}

/* Does a constraint require it, or a rule for the whole table of which this is one kind? */
static bool
is_required_already(const Series *series)
{
	const History *history = series->history;

	if (!series_is_path(series) && column_is_not_null(history->rel, series->column->attnum))
		return true;
	return history->whole != NULL &&
		   history_count_values(history->whole, series->field) == history_length(history->whole);
}

/*
 * The rule lets placeholders pass, as does the constraint that would enforce it.  But more than a
 * few show that the field is optional, and repairing them would break the rule.
 */
static void
suggest_always(const Series *series)
{
	Series plain = *series;
	FieldCheck check;

	if (!is_known_to_be_required(series) || is_required_already(series) ||
		series->placeholders > MAX_EXCEPTION_RATE * series->nrows)
		return;
	plain.placeholders = 0;
	check = presence_check(&plain, false);
	check.outlook = outlook_without_exceptions(series->nrows);
	check.reason = series->placeholders > 0
					   ? psprintf("None of %u rows is NULL, though placeholders stand in %u.",
								  series->nrows, count_missing(series))
					   : psprintf("All %u rows have a value.", series->nrows);
	suggest_check(series, check);
}

static bool
can_select(const Series *selector)
{
	return selector->distinct > 1 && selector->last_code <= MAX_SELECTOR_VALUES &&
		   selector->field != selector->history->kind_field &&
		   (series_has_strings(selector) || selector->type.is_enum ||
			selector->type.kind == VALUE_BOOLEAN || selector->type.kind == VALUE_INTEGER ||
			series_has_only(selector, JSON_TYPE_BOOLEAN));
}

/* Finds the selector's values that have always come with a value, both early and late. */
static Selection
select_rows(const Series *series, const Series *selector)
{
	RowId earlier[MAX_SELECTOR_VALUES + 1] = {0};
	bool has_null[MAX_SELECTOR_VALUES + 1] = {[NULL_CODE] = true};
	double rate = (double) count_missing(series) / series->nrows;
	Selection selection = {selector};
	Code candidates = selector->distinct;

	for (RowId row = 0; row < series->nrows && candidates > 0; row++)
	{
		Code code = series_code(selector, row);

		earlier[code] += row < series->halfway;
		if (!has_null[code] && !series_has_value_in(series, row))
		{
			has_null[code] = true;
			candidates--;
		}
	}
	for (Code code = 1; code <= selector->last_code; code++)
		if (!has_null[code] && series_is_value(selector, code) &&
			series_count(selector, code) * rate >= MIN_EXPECTED_NULLS &&
			earlier[code] >= MIN_SIGHTINGS &&
			series_count(selector, code) - earlier[code] >= MIN_SIGHTINGS)
		{
			selection.codes = lappend_int(selection.codes, (int) code);
			selection.nrows += series_count(selector, code);
		}
	budget_poll(series->history->budget);
	return selection;
}

static bool
suggest_where_selected(const Series *series, const List *all_series)
{
	RowId missing = count_missing(series);
	Selection best = {0};
	FieldCheck check;
	ListCell *cell;

	foreach(cell, all_series)
		if (lfirst(cell) != series && can_select(lfirst(cell)))
		{
			Selection selection = select_rows(series, lfirst(cell));

			if (selection.nrows > best.nrows)
				best = selection;
		}
	if (best.selector == NULL ||
		best.nrows < Max(MIN_VALUES, MIN_SELECTED_SHARE * (series->nrows - missing)) ||
		missing < MIN_NULLS_ELSEWHERE * (series->nrows - best.nrows))
		return false;
	check = presence_check(series, false);
	check.filter = series_among_sql(best.selector, best.selector->text, best.codes);
	check.outlook = outlook_without_exceptions(best.nrows);
	check.reason = psprintf("Whether it has a value depends on %s. All %u of these rows have one.",
							best.selector->name, best.nrows);
	return suggest_check(series, check);
}

/* A column that grows, that every row has, and that SQL compares with a constant as it is. */
static Quantities *
find_clock(const List *all_series)
{
	ListCell *cell;

	foreach(cell, all_series)
	{
		const Series *series = lfirst(cell);
		Quantities *clock;

		if (!series->role.grows || series->nvalues < series->nrows || series->text.sql != NULL ||
			series->format.is_hidden || (clock = quantities_read(series)) == NULL)
			continue;
		if (clock->sort != QUANTITY_FLOAT && !clock->is_rounded && clock->count == series->nrows)
			return clock;
		quantities_free(clock);
	}
	return NULL;
}

/* The filter leaves out every row up to "last", also where the clock does not rise steadily. */
static LatestRows
rows_after(Quantities *clock, RowId last)
{
	const Series *series = clock->series;
	CodedValue value;
	const char *constant;
	RowId latest = 0;

	for (RowId row = 1; row <= last; row++)
		if (place_in_row(clock, row) > place_in_row(clock, latest))
			latest = row;
	value =
		coded_value_of(series->history->coded->encoder, series->field, series_code(series, latest));
	constant = coded_value_text(&value);
	if (series->type.kind != VALUE_INTEGER)
		constant = quote_literal_cstr(constant);
	return (LatestRows){clock, place_in_row(clock, latest),
						psprintf("%s > %s", series->stored.sql, constant)};
}

/* Judges the rows from "first" on.  "latest" may be NULL. */
static Outlook
judge_nulls(const Series *series, RowId first, const LatestRows *latest)
{
	uint64 length = series->nrows - first;
	TrackRecord record = {0};
	RowId row = first;

	for (int period = 0; period < HISTORY_PERIODS; period++)
		for (RowId end = first + length * (period + 1) / HISTORY_PERIODS; row < end; row++)
			if (latest == NULL || place_in_row(latest->clock, row) > latest->after)
			{
				record.checked[period]++;
				record.broken[period] += !series_has_value_in(series, row);
			}
	budget_poll(series->history->budget);
	return judge_record(&record);
}

static bool
suggest_rate(const Series *series, RowId first, const LatestRows *latest)
{
	FieldCheck check = presence_check(series, true);

	check.outlook = judge_nulls(series, first, latest);
	if (!outlook_notices_faults(check.outlook) || check.outlook.max_error > MAX_NULL_TOLERANCE ||
		check.outlook.checked < MIN_VALUES)
		return false;
	check.filter = latest != NULL ? latest->filter : NULL;
	check.reason = psprintf(
		"There is no value%s in %lld of %s%lld rows. A batch of about %.0f more would break the rule.",
		series->placeholders > 0 ? ", or a placeholder," : "", (long long) check.outlook.broken,
		latest != NULL ? "the latest " : "", (long long) check.outlook.checked,
		count_hidden_rows(check.outlook) / (1 - check.outlook.max_error) + 1);
	return suggest_check(series, check);
}

/* Is it a field that was mostly empty up to some row, and has been filled ever since? */
static bool
is_filled_since(const Series *series, RowId *last_empty)
{
	RowId row = series->nrows - 1;

	while (series_has_value_in(series, row))
		row--;
	*last_empty = row;
	return series->nrows - row > Max(MIN_VALUES, MIN_FILLED_SHARE * series->nrows) &&
		   count_missing(series) >= Max(MIN_VALUES, MIN_NULLS_ELSEWHERE * row);
}

static bool
suggest_since(const Series *series, Quantities *clock, RowId last_empty)
{
	LatestRows latest = rows_after(clock, last_empty);
	FieldCheck check = presence_check(series, false);

	check.filter = latest.filter;
	check.outlook = judge_nulls(series, last_empty + 1, &latest);
	check.reason = psprintf("The earlier rows lack it, but all of the latest %lld have a value.",
							(long long) check.outlook.checked);
	return check.outlook.checked >= MIN_VALUES && suggest_check(series, check);
}

/* In a large table, a tolerance for the latest rows may show a batch that one for all hides. */
static void
suggest_over_time(const Series *series, const List *all_series)
{
	RowId last_empty;
	bool is_new = is_filled_since(series, &last_empty);
	Quantities *clock;

	if (!is_new && (suggest_rate(series, 0, NULL) || series->nrows < 2 * LATEST_ROWS))
		return;
	clock = find_clock(all_series);
	if (clock == NULL)
		return;
	if (is_new)
		suggest_since(series, clock, last_empty);
	else
	{
		RowId first = series->nrows - LATEST_ROWS;
		LatestRows latest = rows_after(clock, first - 1);

		suggest_rate(series, first, &latest);
	}
	quantities_free(clock);
}

/* Takes the Series of all fields, among which it looks for what explains the NULLs. */
void
suggest_not_null(const Series *series, const List *all_series)
{
	const History *history = series->history;

	if (series->nvalues == series->nrows)
		suggest_always(series);
	if (count_missing(series) == 0 || series->nrows - count_missing(series) < MIN_VALUES)
		return;

	/* Where there are kinds, a path's rate is mostly that of the kinds, and each has its own. */
	if (history->whole == NULL && history->kind_field != NO_FIELD)
		return;
	if (!suggest_where_selected(series, all_series))
		suggest_over_time(series, all_series);
}

static bool
has_required_path(const ScopeColumn *column, const List *all_series)
{
	ListCell *cell;

	foreach(cell, all_series)
	{
		const Series *series = lfirst(cell);

		if (series->column->attnum == column->attnum && series->nvalues == series->nrows)
			return true;
	}
	return false;
}

/* A column of documents is no field of a history.  A path that is required implies its rule. */
void
suggest_documents_not_null(const History *history, const DeclaredChecks *declared,
						   const List *all_series)
{
	const Shape *shape = history->collection->shape;

	if (shape->nrows < MIN_VALUES)
		return;
	for (int i = 0; i < shape->table->tree->ncolumns; i++)
	{
		const TableField *root = &shape->columns[i]->base;
		char *name = path_format(root->path);

		if (!root->column->is_document || has_required_path(root->column, all_series) ||
			field_count_occurrences(root) - root->kinds[VALUE_NULL] < shape->nrows ||
			column_is_not_null(history->rel, root->column->attnum) ||
			declared_checks_imply(declared,
								  psprintf("%s IS NOT NULL", column_sql(root->column->name, NULL))))
			continue;
		add_suggestion(history, (Suggestion){
									.name = psprintf("%s not null", name),
									.kind = "not_null",
									.rule = psprintf("not_null(%s)", name),
									.confidence = confidence_after((double) shape->nrows),
									.reason = psprintf("All %lld rows have a value.",
													   (long long) shape->nrows),
								});
	}
}
