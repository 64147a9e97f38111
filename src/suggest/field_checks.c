/*
 * field_checks.c
 *	  Suggests a predicate on the fields of a row, unless it is promised already.
 */
#include "compat.h"

#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"

Outlook
outlook_without_exceptions(double trials)
{
	double confidence = confidence_after(trials);

	return (Outlook){confidence >= MIN_CONFIDENCE, .confidence = confidence};
}

/*
 * Judges a rule that some codes break, and frees their flags.  As in a check, the rows without a
 * value pass.
 */
Outlook
judge_values(const Series *series, PagedArray *flags)
{
	RowFacts is_exception = row_facts_create(flags, series->codes, series->nrows);
	TrackRecord record = {0};

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId first = period_start(series->history, period);
		RowId end = period_start(series->history, period + 1);

		record.checked[period] = end - first;
		for (RowId row = first; row < end; row++)
			record.broken[period] +=
				*(const bool *) fact_in_row(&is_exception, row) && series_has_value_in(series, row);
		budget_poll(series->history->budget);
	}
	row_facts_free(&is_exception);
	return judge_record(&record);
}

/* "All 900 values", or "All but 2 of 900 values". */
char *
count_phrase(RowId count, Outlook outlook, const char *things)
{
	if (outlook.broken == 0)
		return psprintf("All %u %s", count, things);
	return psprintf("All but %lld of %u %s", (long long) outlook.broken, count, things);
}

/* How many more exceptions the tolerance allows at present. */
double
count_hidden_rows(Outlook outlook)
{
	return outlook.max_error * (double) outlook.checked - (double) outlook.broken;
}

/* Does the rule last, under a tolerance that a bad batch would exceed? */
bool
outlook_notices_faults(Outlook outlook)
{
	return outlook.lasts && count_hidden_rows(outlook) <= MAX_HIDDEN_ROWS &&
		   count_hidden_rows(outlook) <= MAX_HIDDEN_SHARE * (double) outlook.checked;
}

/* The same, and are the rows that break it so few that they look like mistakes? */
bool
outlook_has_few_exceptions(Outlook outlook)
{
	return outlook_notices_faults(outlook) &&
		   (double) outlook.broken <= MAX_EXCEPTION_RATE * (double) outlook.checked;
}

/* Is this a kind, whose table has a rule of that name for all its rows? */
bool
is_covered_by_table(const History *history, const char *name)
{
	return history->whole != NULL && table_has_suggestion(history, name);
}

static bool
is_declared(const Series *series, const FieldCheck *check)
{
	const char *of_kind = series->history->filter;
	const char *filter = check->filter != NULL ? check->filter : of_kind;

	if (check->filter != NULL && of_kind != NULL)
		filter = psprintf("(%s) AND (%s)", of_kind, check->filter);
	return declared_checks_imply(series->declared, check->predicate) ||
		   (filter != NULL &&
			declared_checks_imply(series->declared,
								  psprintf("(%s) IS NOT TRUE OR (%s)", filter, check->predicate)));
}

/* Returns whether the rule lasts, and so is either suggested or declared. */
bool
suggest_check(const Series *series, FieldCheck check)
{
	if (!check.outlook.lasts || is_declared(series, &check))
		return check.outlook.lasts;
	add_suggestion(series->history,
				   (Suggestion){.name = check.name,
								.kind = check.kind,
								.rule = check.rule != NULL ? check.rule
														   : psprintf("check(%s)", check.predicate),
								.filter = check.filter,
								.max_error = check.outlook.max_error,
								.confidence = check.outlook.confidence,
								.reason = check.reason});
	return true;
}
