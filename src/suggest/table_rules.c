/*
 * table_rules.c
 *	  Finds the suggestions for one table, within the call's memory.
 *
 * Its rows are read once, and every kind of rule is learned from their codes.  If those do not fit
 * in memory, the rules are learned from a sample, and one more scan drops those that other rows
 * break.
 */
#include "compat.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "rules/rule.h"
#include "suggest/arrival.h"
#include "suggest/dependency_rules.h"
#include "suggest/field_rules.h"
#include "suggest/freshness_rules.h"
#include "suggest/key_rules.h"
#include "suggest/reference_rules.h"
#include "suggest/statements.h"
#include "suggest/suggest_weights.h"
#include "suggest/table_rules.h"
#include "suggest/trial.h"
#include "suggest/volume_rules.h"
#include "support/flat_copy.h"
#include "support/pinned_settings.h"
#include "support/subtransaction.h"

typedef struct Attempt
{
	SurveyedTable *table;
	double share; /* of the rows to learn from */
	Budget *budget;

	/* The results. */
	SuggestionList suggestions;
	RowId nrows;
} Attempt;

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
		budget_release(history->budget);
	}
}

/* A rule on the schema takes its record from all rows once it is watched, and so cannot fail. */
static void
drop_what_other_rows_break(const History *history)
{
	SuggestionList *list = history->suggestions;
	List *trials = NIL;
	ListCell *cell;

	foreach(cell, list->members)
	{
		const Suggestion *suggestion = lfirst(cell);

		if (!suggestion->is_checked && rule_kind_of(suggestion->rule)->make_baseline == NULL)
			trials = lappend(trials, flat_copy(&(Trial){suggestion}));
	}
	run_trials(history, trials);
	foreach(cell, trials)
	{
		const Trial *trial = lfirst(cell);

		if (!trial->holds)
			list->members =
				list_delete_ptr(list->members, unconstify(Suggestion *, trial->suggestion));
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

static void
make_attempt(void *arg)
{
	Attempt *attempt = arg;
	History *history;

	MemoryContextSwitchTo(attempt->budget->context);
	history = history_read(attempt->table, attempt->budget, attempt->share);
	history->suggestions = &attempt->suggestions;
	attempt->nrows = history_length(history);
	arrange_by_arrival(history);

	suggest_keys(history);
	suggest_references(history, attempt->table->references);
	suggest_for_history(history);
	suggest_volume(history);
	suggest_freshness(history);
	if (attempt->table->kinds != NULL)
		suggest_for_kinds(history, attempt->table->kinds);
	if (history->is_sample)
		drop_what_other_rows_break(history);
	add_statements(history);
}

/* The share of the rows that is likely to fit in what is left of the memory. */
static double
share_that_fits(const Shape *shape, const Budget *budget)
{
	double room = (double) *budget->max_memory * 1024 - (double) budget_used(budget);
	double rows = (double) shape->nrows;
	double bytes = 0;
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		const Field *field = lfirst(cell);

		if (field->group == NULL && field->base.rows >= MIN_HISTORY_ROWS)
			bytes += Max(rows * 2 * sizeof(Code), (double) field->base.rows * BYTES_PER_CELL);
	}
	return bytes <= room ? 1 : Min(1, Max(room / bytes, MIN_SAMPLE_ROWS / rows));
}

/* Returns Suggestions that last as long as the current memory context. */
List *
suggest_for_table(SurveyedTable *table, const Budget *budget)
{
	const Shape *shape = table->collection->shape;
	Attempt attempt = {table, share_that_fits(shape, budget)};

	for (;;)
	{
		ErrorData *error;

		attempt.budget = budget_within(budget);
		attempt.suggestions = (SuggestionList){
			AllocSetContextCreate(CurrentMemoryContext, "cod3 suggestions", ALLOCSET_SMALL_SIZES)};
		error = subtransaction_try_for_user(make_attempt, &attempt);
		budget_release(attempt.budget);
		if (error == NULL)
			break;
		MemoryContextDelete(attempt.suggestions.context);
		attempt.share *= NEXT_SAMPLE_SHARE;
		if (error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
			attempt.share * (double) shape->nrows < MIN_SAMPLE_ROWS)
			ReThrowError(error);
	}
	if (attempt.share < 1)
		ereport(NOTICE,
				errmsg("learning the rules of \"%s\" from a sample of %u of its %lld rows",
					   RelationGetRelationName(shape->source->rel), attempt.nrows,
					   (long long) shape->nrows),
				errdetail("Those that the other rows break are left out."),
				errhint("Raise %s to learn from more.", budget->memory_setting));
	return attempt.suggestions.members;
}
