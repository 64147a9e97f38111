/*
 * analyzer.c
 *	  Chooses the query that summarizes a window, and keeps its results and those of its rivals.
 *
 * The best query that fits the capacity is always chosen, and the panes that it lacks are read from
 * the table.  A knapsack fills the rest of the capacity with rivals, which gather their results
 * from the next pane on, so that a later change of query seldom has to read anything.
 */
#include "compat.h"

#include <math.h>

#include "overseer/analyzer.h"
#include "overseer/knapsack.h"

/* However few its rows, a pane may have so many groups. */
#define MIN_CAPACITY 32

/* A pane that is still filling may run this far ahead of twice its capacity. */
#define UNSETTLED_GROUPS 1024

/*
 * Rivals only save a scan, which is not worth memory that grows with the rows.  Together they get
 * no more groups than this, or than the chosen query has.
 */
#define MAX_RIVALS 7
#define RIVALS_GROUPS 128

/* What one row costs one stored query, in microseconds. */
#define COST_OF_GROUP 0.05
#define COST_OF_MEASURE 0.01

/* Keeps a stored rival ahead of an equal one that would start from nothing. */
#define HEAD_START 1e-6

/* After so many scans in one go for queries that did not fit, estimates must fit with room. */
#define MAX_HOPEFUL_FILLS 3

/* A query that proved to have more groups than estimated. */
typedef struct Misfit
{
	GroupBy by;
	int64 capacity; /* that it exceeded */
} Misfit;

/* It is freed with the roster's budget. */
Analyzer *
analyzer_create(const Roster *roster, Panes *panes)
{
	Analyzer *analyzer = budget_resize(roster->budget, NULL, sizeof(Analyzer));

	*analyzer = (Analyzer){roster, panes};
	return analyzer;
}

int64
analyzer_capacity(const OverseerOptions *options, int64 rows_in_pane)
{
	return Max(MIN_CAPACITY, (int64) (options->state_capacity * rows_in_pane + 1e-6));
}

void
analyzer_add(Analyzer *analyzer, FlatRow *row, int64 rows_in_pane)
{
	int64 capacity = analyzer_capacity(analyzer->roster->options, rows_in_pane);
	int64 most_groups = Max(capacity, analyzer->capacity) * 2 + UNSETTLED_GROUPS;
	ListCell *cell;

	if (analyzer->filling != NULL)
		grouping_add(analyzer->filling, row, most_groups);
	else
		foreach(cell, analyzer->stored)
			grouping_add(lfirst(cell), row, most_groups);
}

void
analyzer_forget(Analyzer *analyzer, PaneRange range)
{
	ListCell *cell;

	foreach(cell, analyzer->stored)
		grouping_forget(lfirst(cell), range);
}

static Grouping *
find_stored(const Analyzer *analyzer, const GroupBy *by)
{
	ListCell *cell;

	foreach(cell, analyzer->stored)
		if (same_group_by(&((Grouping *) lfirst(cell))->by, by))
			return lfirst(cell);
	return NULL;
}

/* A new one has every pane after those that are held, since those have no rows. */
static Grouping *
store(Analyzer *analyzer, const GroupBy *by)
{
	const PaneMap *held = &analyzer->panes->held;
	int64 since = held->slots[held->count - 1].pane + 1;
	Grouping *grouping = find_stored(analyzer, by);
	MemoryContext caller;

	if (grouping != NULL)
	{
		if (grouping->since == AFTER_ALL_PANES)
			grouping->since = since;
		return grouping;
	}
	grouping = grouping_create(analyzer->roster, by, since);
	caller = MemoryContextSwitchTo(analyzer->roster->budget->context);
	analyzer->stored = lappend(analyzer->stored, grouping);
	MemoryContextSwitchTo(caller);
	return grouping;
}

static void
discard(Analyzer *analyzer, Grouping *grouping)
{
	analyzer->stored = list_delete_ptr(analyzer->stored, grouping);
	grouping_free(grouping);
}

/* Reads what a query lacks of the window.  Returns false if it then does not fit. */
static bool
complete(Analyzer *analyzer, Grouping *grouping, const WindowFacts *facts)
{
	PaneRange gaps = grouping_gaps(grouping, facts->panes);

	if (gaps.from < gaps.to)
	{
		grouping_forget(grouping, gaps);
		grouping->since = Min(grouping->since, gaps.from);
		analyzer->filling = grouping;
		panes_read(analyzer->panes, gaps);
		analyzer->filling = NULL;
	}
	return grouping->since != AFTER_ALL_PANES &&
		   grouping_size(grouping, facts->panes) <= facts->capacity;
}

static void
note_misfit(Analyzer *analyzer, Candidate *candidate)
{
	MemoryContext caller = MemoryContextSwitchTo(analyzer->roster->budget->context);
	Misfit *misfit = palloc(sizeof(Misfit));

	*misfit = (Misfit){candidate->by, analyzer->capacity};
	analyzer->misfits = lappend(analyzer->misfits, misfit);
	MemoryContextSwitchTo(caller);
	candidate->groups = analyzer->capacity + 1.0;
}

/* Where a query's groups have been seen, that overrules the estimate. */
static void
correct_estimate(const Analyzer *analyzer, const WindowFacts *facts, Candidate *candidate)
{
	Grouping *grouping = find_stored(analyzer, &candidate->by);
	ListCell *cell;

	if (sample_view_is_whole(facts->sample))
		return;
	if (grouping != NULL && grouping_gaps(grouping, facts->panes).from == AFTER_ALL_PANES)
		candidate->groups = grouping_size(grouping, facts->panes);
	foreach(cell, analyzer->misfits)
	{
		const Misfit *misfit = lfirst(cell);

		if (same_group_by(&misfit->by, &candidate->by))
			candidate->groups = fmax(candidate->groups, misfit->capacity * 1.25);
	}
}

static bool
try_to_choose(Analyzer *analyzer, const WindowFacts *facts, Candidate *candidate)
{
	Grouping *grouping = store(analyzer, &candidate->by);

	if (!complete(analyzer, grouping, facts))
	{
		discard(analyzer, grouping);
		note_misfit(analyzer, candidate);
		return false;
	}
	analyzer->chosen = grouping;
	candidate->groups = grouping_size(grouping, facts->panes);
	return true;
}

static void
choose_best(Analyzer *analyzer, const WindowFacts *facts, const List *candidates)
{
	int failures = 0;
	ListCell *cell;

	foreach(cell, candidates)
	{
		Candidate *candidate = lfirst(cell);

		if (candidate->groups * Max(1, failures + 2 - MAX_HOPEFUL_FILLS) > facts->capacity)
			continue;
		if (try_to_choose(analyzer, facts, candidate))
			return;
		failures++;
	}
}

/* How many rivals the time budget has room for, besides the chosen query. */
static int
affordable_rivals(const WindowFacts *facts)
{
	const Roster *roster = facts->roster;
	double cost = COST_OF_GROUP * facts->rows;

	for (FieldId field = 0; field < roster_size(roster); field++)
		if (field_is_measure(roster_field(roster, field)))
			cost +=
				COST_OF_MEASURE * field_rows_of_type(roster_field(roster, field), JSON_TYPE_NUMBER);
	cost /= facts->panes.to - facts->panes.from;
	return (int) fmax(0, fmin(MAX_RIVALS, fixed_length(&roster->options->time_budget) / cost - 1));
}

/* Stores the rivals of greatest total score that fit beside the chosen query, and no others. */
static void
choose_rivals(Analyzer *analyzer, const WindowFacts *facts, const List *candidates)
{
	KnapsackItem *items = palloc0((list_length(candidates) + 1) * sizeof(KnapsackItem));
	int64 taken = analyzer->chosen != NULL ? grouping_size(analyzer->chosen, facts->panes) : 0;
	bool lasts = analyzer->chosen != NULL && analyzer->panes->length > 0;
	List *unwanted = list_delete_ptr(list_copy(analyzer->stored), analyzer->chosen);
	ListCell *cell;

	foreach(cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);
		const Grouping *grouping = find_stored(analyzer, &candidate->by);

		if (grouping == NULL || grouping != analyzer->chosen)
			items[foreach_current_index(cell)] = (KnapsackItem){
				candidate->score + (grouping != NULL ? HEAD_START : 0), candidate->groups};
	}
	knapsack_pack(items, list_length(candidates),
				  Min(facts->capacity - taken, Max(RIVALS_GROUPS, taken)),
				  lasts ? affordable_rivals(facts) : 0);
	foreach(cell, candidates)
		if (items[foreach_current_index(cell)].taken)
			unwanted =
				list_delete_ptr(unwanted, store(analyzer, &((Candidate *) lfirst(cell))->by));
	foreach(cell, unwanted)
		discard(analyzer, lfirst(cell));
}

static bool
stored_queries_fit(const Analyzer *analyzer, const List *candidates)
{
	double groups = 0;
	ListCell *cell;

	foreach(cell, candidates)
		if (find_stored(analyzer, &((const Candidate *) lfirst(cell))->by) != NULL)
			groups += ((const Candidate *) lfirst(cell))->groups;
	return groups <= analyzer->capacity;
}

/*
 * Sees that the chosen query has the whole window, and returns the Candidates, best first.  Unless
 * "reconsider" is set, the current query stays for as long as it is allowed and fits.  Leaks into
 * the current memory context.
 */
List *
analyzer_choose(Analyzer *analyzer, const WindowFacts *facts, const QueryChoice *choice,
				bool reconsider)
{
	bool had_chosen = analyzer->chosen != NULL;
	List *wanted = NIL;
	List *candidates;
	ListCell *cell;

	analyzer->chosen = NULL;
	analyzer->capacity = facts->capacity;
	if (reconsider)
	{
		list_free_deep(analyzer->misfits);
		analyzer->misfits = NIL;
	}
	if (facts->rows <= 0)
		return NIL;

	foreach(cell, analyzer->stored)
		wanted = lappend(wanted, &((Grouping *) lfirst(cell))->by);
	candidates = ranking_search(ranking_create(facts, choice->previous, choice->current), wanted);
	foreach(cell, candidates)
	{
		Candidate *candidate = lfirst(cell);

		correct_estimate(analyzer, facts, candidate);
		if (!reconsider && candidate->incumbent && candidate->groups <= facts->capacity)
			try_to_choose(analyzer, facts, candidate);
	}
	if (had_chosen && analyzer->chosen != NULL && stored_queries_fit(analyzer, candidates))
		return candidates;
	if (analyzer->chosen == NULL)
		choose_best(analyzer, facts, candidates);
	choose_rivals(analyzer, facts, candidates);
	return candidates;
}

/* In field order. */
static List *
names_of(const Roster *roster, GroupBy by)
{
	List *names = NIL;

	qsort_arg(by.fields, by.size, sizeof(FieldId), roster_compare, unconstify(Roster *, roster));
	for (int i = 0; i < by.size; i++)
		names = lappend(names, roster_name(roster, by.fields[i]));
	return names;
}

List *
analyzer_chosen_names(const Analyzer *analyzer)
{
	return names_of(analyzer->roster, analyzer->chosen->by);
}

/* Writes the rows of cod3_queries. */
void
analyzer_report(const Analyzer *analyzer, const List *candidates, SlideRecord *record)
{
	ListCell *cell;

	foreach(cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);
		const Grouping *grouping = find_stored(analyzer, &candidate->by);
		const List *names = names_of(analyzer->roster, candidate->by);
		MemoryContext caller = MemoryContextSwitchTo(record_context(record));
		QueryLine line = {
			.group_by = copy_names(names),
			.representativeness = candidate->representativeness,
			.continuity = candidate->continuity,
			.score = candidate->score,
			.stored = grouping != NULL,
			.chosen = grouping != NULL && grouping == analyzer->chosen,
			.pane_groups = (int64) candidate->groups,
			.fits = candidate->groups <= analyzer->capacity,
		};

		MemoryContextSwitchTo(caller);
		record_add(record, SECTION_QUERIES, &line);
	}
}
