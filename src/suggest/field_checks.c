/*
 * field_checks.c
 *	  Suggests a predicate on the fields of a row, unless it is promised already.
 */
#include "compat.h"

#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/field_constraints.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"

Outlook
outlook_without_exceptions(double trials)
{
	double confidence = confidence_after(trials);

	return (Outlook){confidence >= MIN_CONFIDENCE, .confidence = confidence};
}

/* Judges a rule that some codes break.  As in a check, the rows without a value pass. */
Outlook
judge_values(const Series *series, const bool *is_exception)
{
	TrackRecord record = {0};

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId first = period_start(series->history, period);
		RowId end = period_start(series->history, period + 1);

		record.checked[period] = end - first;
		for (RowId row = first; row < end; row++)
			record.broken[period] +=
				is_exception[series->codes[row]] && series_is_value(series, series->codes[row]);
		budget_poll(series->history->budget);
	}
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

/* Does the rule last, under a tolerance that a bad batch would exceed? */
bool
outlook_notices_faults(Outlook outlook)
{
	double hidden = outlook.max_error * (double) outlook.checked - (double) outlook.broken;

	return outlook.lasts &&
		   hidden <= Min(MAX_HIDDEN_ROWS, MAX_HIDDEN_SHARE * (double) outlook.checked);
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
is_declared(const History *history, const FieldCheck *check)
{
	const char *filter = check->filter != NULL ? check->filter : history->filter;

	if (check->filter != NULL && history->filter != NULL)
		filter = psprintf("(%s) AND (%s)", history->filter, check->filter);
	return constraints_imply(history->rel, check->predicate) ||
		   (filter != NULL && constraints_imply(history->rel, psprintf("(%s) IS NOT TRUE OR (%s)",
																	   filter, check->predicate)));
}

/* Returns whether the rule lasts, and so is either suggested or declared. */
bool
suggest_check(const History *history, FieldCheck check)
{
	if (!check.outlook.lasts || is_declared(history, &check))
		return check.outlook.lasts;
	add_suggestion(history,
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
