/*
 * table_rules.c
 *	  Finds the suggestions for one table.
 *
 * Its rows are read once, and every kind of rule is learned from their codes.  Whatever is kept for
 * each row or each code is a paged array, so the table may be of any size.
 */
#include "compat.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "suggest/arrival.h"
#include "suggest/dependency_rules.h"
#include "suggest/field_rules.h"
#include "suggest/freshness_rules.h"
#include "suggest/key_rules.h"
#include "suggest/reference_rules.h"
#include "suggest/statements.h"
#include "suggest/suggest_weights.h"
#include "suggest/table_rules.h"
#include "suggest/volume_rules.h"
#include "support/pinned_settings.h"
#include "support/progress.h"

/* These only read codes.  Scans run under the caller's settings, on which a view may depend. */
static void
suggest_for_history(const History *history)
{
	int level = pin_filter_settings();

	suggest_dependencies(history);
	suggest_field_rules(history);
	AtEOXact_GUC(true, level);
}

static void
suggest_for_kinds(const History *whole, const Kinds *kinds)
{
	ListCell *cell;

	foreach(cell, kinds->kinds)
	{
		const Kind *kind = lfirst(cell);
		History *history;
		MemoryContext caller;

		if (kind->shape->nrows < MIN_HISTORY_ROWS)
			continue;
		history = history_of_kind(whole, kinds, kind);
		caller = MemoryContextSwitchTo(history->budget->context);
		suggest_keys(history);
		suggest_for_history(history);
		suggest_freshness(history);
		MemoryContextSwitchTo(caller);
		history_free_kind(history);
	}
}

static void
add_statements(const History *history)
{
	int level = pin_filter_settings();
	ListCell *cell;

	foreach(cell, history->suggestions->members)
	{
		Suggestion *suggestion = lfirst(cell);
		const char *statement = row_rule_statement(history->rel, suggestion);

		if (statement != NULL)
			suggestion->statement = MemoryContextStrdup(history->suggestions->context, statement);
		budget_poll(history->budget);
	}
	AtEOXact_GUC(true, level);
}

/* Returns Suggestions that last as long as the current memory context. */
List *
suggest_for_table(SurveyedTable *table, const Budget *parent)
{
	Budget *budget = budget_within(parent);
	SuggestionList suggestions = {
		AllocSetContextCreate(CurrentMemoryContext, "cod3 suggestions", ALLOCSET_SMALL_SIZES)};
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	History *history = history_read(table, budget);

	progress_phase("learning rules", UNKNOWN_TOTAL);
	history->suggestions = &suggestions;
	arrange_by_arrival(history);
	suggest_keys(history);
	suggest_references(history, table->references);
	suggest_for_history(history);
	suggest_volume(history);
	suggest_freshness(history);
	if (table->kinds != NULL)
		suggest_for_kinds(history, table->kinds);
	add_statements(history);
	MemoryContextSwitchTo(caller);
	budget_release(budget);
	return suggestions.members;
}
