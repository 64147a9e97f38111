/*
 * trial.c
 *	  Checks some rules in all of a table's rows, as cod3_check would.
 *
 * Most suggestions need no trial, since a history has every row and compares values as rules do.
 */
#include "compat.h"

#include "utils/guc.h"

#include "references/foreign_key_rule.h"
#include "rows/filter.h"
#include "rows/leaves.h"
#include "rules/verifier.h"
#include "suggest/trial.h"
#include "support/pinned_settings.h"

/* Some trials that share a scan. */
typedef struct TrialScan
{
	const History *history;
	const List *trials;
	Source source;
	List *checkers; /* one for each trial */
	int64 nrows;	/* so far */
} TrialScan;

static void
start_checkers(TrialScan *scan)
{
	Source *source = &scan->source;
	int level = pin_filter_settings();
	List *rules = NIL;
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, scan->trials)
	{
		rules = lappend(rules, rule_parse(source->rel, ((Trial *) lfirst(cell))->suggestion->rule));
		fields = list_concat(fields, rule_fields(llast(rules)));
	}
	source->scope =
		scope_create(source->rel, &(ScopeOptions){.resolved = fields, .may_be_empty = true});
	scope_share_paths(source->scope, source->budget);
	foreach(cell, scan->trials)
	{
		const Suggestion *suggestion = ((Trial *) lfirst(cell))->suggestion;
		RuleChecker *checker = checker_create(
			source->budget, source->scope, list_nth(rules, foreach_current_index(cell)),
			&(CheckOptions){
				.nulls = NULLS_IGNORE, .max_error = suggestion->max_error, .may_spill = true});

		if (suggestion->filter != NULL)
			checker_set_filter(checker, filter_parse(source->rel, suggestion->filter));
		scan->checkers = lappend(scan->checkers, checker);
	}
	AtEOXact_GUC(true, level);
}

/* The parent has been read first, so until it spills the counter knows an orphan at once. */
static void
count_orphans_of_row(RuleChecker *base, Row *row, TrackRecord *record, int period)
{
	const ForeignKeyChecker *checker = (ForeignKeyChecker *) base;
	const OrphanCounter *counter = checker->counter;
	int64 checked = counter->checked;
	int64 orphans = counter->orphans;

	if (has_spilled(checker->spill))
		orphan_spill_enter_period(checker->spill, record->broken, period);
	sink_accept(checker_sink(base), row, 1);
	record->checked[period] += counter->checked - checked;
	if (checker->spill->by_period == NULL)
		record->broken[period] += counter->orphans - orphans;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	TrialScan *scan = arg;
	int64 expected = Max(scan->history->collection->shape->nrows, scan->nrows + 1);
	int period = (int) (scan->nrows++ * HISTORY_PERIODS / expected);
	ListCell *own;
	ListCell *checker;

	forboth(own, scan->trials, checker, scan->checkers)
	{
		Trial *trial = lfirst(own);

		if (trial->parent != NULL)
			count_orphans_of_row(lfirst(checker), row, &trial->orphans, period);
		else
			sink_accept(checker_sink(lfirst(checker)), row, copies);
	}
}

static void
run_scan(TrialScan *scan)
{
	ListCell *own;
	ListCell *cell;

	start_checkers(scan);
	forboth(own, scan->trials, cell, scan->checkers)
	{
		Trial *trial = lfirst(own);
		ForeignKeyChecker *checker = lfirst(cell);

		if (trial->parent == NULL)
			continue;
		trial->orphans = (TrackRecord){0};
		rule_as_foreign_key(checker->base.rule)->is_stored = trial->parent->as_owner;
		foreign_key_read_parent(checker);
	}
	source_scan(&scan->source, (RowSink){accept_row, scan});
	forboth(own, scan->trials, cell, scan->checkers)
	{
		Trial *trial = lfirst(own);
		RuleChecker *checker = lfirst(cell);
		Verdict verdict = checker->rule->kind->verdict(checker, NULL);

		trial->is_known = verdict.known;
		trial->holds = verdict.known && verdict.holds;
	}
}

/* Takes one scan for all. */
void
run_trials(const History *history, const List *trials)
{
	TrialScan scan = {history, trials, *history->collection->source};
	MemoryContext caller;

	if (trials == NIL)
		return;
	pager_give_way(history->coded->pager, SIZE_MAX);
	scan.source.budget = budget_within(history->budget);
	caller = MemoryContextSwitchTo(scan.source.budget->context);
	run_scan(&scan);
	MemoryContextSwitchTo(caller);
	budget_release(scan.source.budget);
}
