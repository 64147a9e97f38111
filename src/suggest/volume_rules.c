/*
 * volume_rules.c
 *	  Suggests how many rows a table should have.
 */
#include "compat.h"

#include "suggest/outlook.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"
#include "suggest/volume_rules.h"

/* There is no upper bound, since growth is no fault. */
void
suggest_volume(const History *history)
{
	long long rows = history_length(history);
	double confidence = confidence_after((double) rows);

	if (confidence >= MIN_CONFIDENCE)
		add_suggestion(history, (Suggestion){.name = "row count",
											 .kind = "volume",
											 .rule = psprintf("row_count(%lld, null)", rows / 2),
											 .confidence = confidence,
											 .reason = psprintf("There are %lld rows.", rows)});
}
