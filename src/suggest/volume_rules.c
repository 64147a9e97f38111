/*
 * volume_rules.c
 *	  Suggests how many rows a table should have.
 *
 * There is no upper bound, since growth is no fault.  How far the count may fall depends on whether
 * rows are ever deleted, which the gaps in their numbers show.  The server's statistics know that
 * too, but they are reset, differ on a standby, and would make two calls disagree.
 */
#include "compat.h"

#include "suggest/outlook.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"
#include "suggest/volume_rules.h"

/* Returns NULL, or a key that runs from 0 or 1 with hardly a gap. */
static const Attribute *
find_unbroken_numbers(const History *history)
{
	for (int field = 0; field < history_width(history); field++)
	{
		const Attribute *attribute = history->roles[field].attribute;

		if (history->roles[field].is_key && attribute->counts.whole >= attribute->nvalues &&
			attribute->counts.min >= 0 &&
			(double) attribute->nvalues >= MIN_UNBROKEN_DENSITY * (double) attribute->counts.max)
			return attribute;
	}
	return NULL;
}

/* A table that has lost nearly all the rows that its sequence numbered may well be empty soon. */
static bool
is_queue(const History *history)
{
	for (int field = 0; field < history_width(history); field++)
	{
		const Attribute *attribute = history->roles[field].attribute;

		if (history->roles[field].is_serial &&
			(double) attribute->nvalues < MAX_QUEUE_DENSITY * (double) attribute->counts.max)
			return true;
	}
	return false;
}

/* To two significant digits. */
static int64
round_down(int64 count)
{
	int64 unit = 1;

	while (count / unit >= 100)
		unit *= 10;
	return count - count % unit;
}

/* Takes a whole table. */
void
suggest_volume(const History *history)
{
	long long rows = history->collection->shape->nrows;
	double confidence = confidence_after((double) rows);
	const Attribute *numbers = find_unbroken_numbers(history);
	double kept = numbers != NULL ? KEPT_WITHOUT_DELETES : KEPT_WITH_DELETES;

	if (confidence < MIN_CONFIDENCE || is_queue(history))
		return;
	add_suggestion(
		history,
		(Suggestion){
			.name = "row count",
			.kind = "volume",
			.rule = psprintf("row_count(%lld, null)",
							 (long long) round_down((int64) (kept * (double) rows))),
			.confidence = confidence * (numbers != NULL ? 1 : CONFIDENCE_IN_RATE),
			.reason =
				numbers != NULL
					? psprintf("There are %lld rows, and %s shows that hardly any is deleted.",
							   rows, numbers->field->base.name)
					: psprintf("There are %lld rows, and to lose half would be unusual.", rows)});
}
