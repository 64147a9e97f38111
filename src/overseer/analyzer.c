/*
 * analyzer.c
 *	  Chooses the query that summarizes a window, and keeps its results and those of its rivals.
 *
 * This is ASSO's analyzer.  The best query that fits the capacity is always chosen.  Unlike ASSO,
 * which must wait for a whole window of new panes, it reads the panes that the query lacks from the
 * table.  A knapsack fills the rest of the capacity with rivals.  They gather their results from
 * the next pane on, so that a later change of query seldom has to read anything.
 */
#include "compat.h"

#include <math.h>

#include "overseer/analyzer.h"
#include "overseer/knapsack.h"

/* However few its rows, a pane may have so many groups. */
#define MIN_CAPACITY 32

/* A pane's capacity grows with its rows, so one that is filling may have so many groups more. */
#define OPEN_PANE_SLACK 1024

/*
 * Rivals only save a scan, which is not worth memory that grows with the rows.  Together they get
 * no more groups than this, or than the chosen query has.
 */
#define MAX_RIVALS 7
#define RIVALS_GROUPS 128

/* What one row costs one stored query, in microseconds. */
#define COST_OF_GROUP 0.05
#define COST_OF_MEASURE 0.01

/* This keeps a stored rival ahead of an equal one that would start from nothing. */
#define STORED_BONUS 1e-6

/* Once so many queries were read and did not fit, the next must be estimated to fit with room. */
#define MAX_FAILED_SCANS 3

/* A query that proved to have more groups than estimated. */
typedef struct OversizedQuery
{
	GroupBy by;
	int64 capacity; /* that it exceeded */
} OversizedQuery;

/* The analyzer is freed with the budget of its fields. */
Analyzer *
analyzer_create(const KnownFields *known, Panes *panes)
{
	Analyzer *analyzer = budget_resize(known->budget, NULL, sizeof(Analyzer));

	*analyzer = (Analyzer){known, panes};
	return analyzer;
}

/* Returns how many groups may be stored for a pane of so many rows. */
int64
analyzer_capacity(const OverseerOptions *options, int64 rows_in_pane)
{
	return Max(MIN_CAPACITY, (int64) (options->state_capacity * rows_in_pane + 1e-6));
}

void
analyzer_add(Analyzer *analyzer, FlatRow *row, int64 rows_in_pane)
{
	int64 capacity = analyzer_capacity(analyzer->fields->options, rows_in_pane);
	int64 most_groups = Max(capacity, analyzer->capacity) * 2 + OPEN_PANE_SLACK;
	ListCell *cell;

	if (analyzer->filling != NULL && analyzer->may_use_files)
		grouping_fill(analyzer->filling, row, most_groups);
	else if (analyzer->filling != NULL)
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

/*
 * Finds or begins the stored results of a query.  New results are complete for every pane after
 * those that are held, since such panes have no rows yet.
 */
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
	grouping = grouping_create(analyzer->fields, by, since);
	caller = MemoryContextSwitchTo(analyzer->fields->budget->context);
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

/* Reads the panes of the window that a query lacks.  Returns whether the query then fits. */
static bool
complete(Analyzer *analyzer, Grouping *grouping, const WindowStatistics *stats)
{
	PaneRange gaps = grouping_gaps(grouping, stats->panes);

	if (gaps.from < gaps.to)
	{
		grouping_forget(grouping, gaps);
		grouping->since = Min(grouping->since, gaps.from);
		analyzer->filling = grouping;
		panes_read(analyzer->panes, gaps);
		analyzer->filling = NULL;
		grouping_end_filling(grouping);
	}
	return grouping->since != AFTER_ALL_PANES &&
		   grouping_size(grouping, stats->panes) <= stats->capacity;
}

static void
note_oversized(Analyzer *analyzer, QueryCandidate *candidate)
{
	MemoryContext caller = MemoryContextSwitchTo(analyzer->fields->budget->context);
	OversizedQuery *query = palloc(sizeof(OversizedQuery));

	*query = (OversizedQuery){candidate->by, analyzer->capacity};
	analyzer->oversized = lappend(analyzer->oversized, query);
	MemoryContextSwitchTo(caller);
	candidate->groups = analyzer->capacity + 1.0;
}

/* Replaces the estimate of a query's groups with what has been seen of them, if anything has. */
static void
correct_estimate(const Analyzer *analyzer, const WindowStatistics *stats, QueryCandidate *candidate)
{
	Grouping *grouping = find_stored(analyzer, &candidate->by);
	ListCell *cell;

	if (sample_view_is_whole(stats->sample))
		return;
	if (grouping != NULL && grouping_gaps(grouping, stats->panes).from == AFTER_ALL_PANES)
		candidate->groups = grouping_size(grouping, stats->panes);
	foreach(cell, analyzer->oversized)
	{
		const OversizedQuery *query = lfirst(cell);

		if (same_group_by(&query->by, &candidate->by))
			candidate->groups = fmax(candidate->groups, query->capacity * 1.25);
	}
}

static bool
try_to_choose(Analyzer *analyzer, const WindowStatistics *stats, QueryCandidate *candidate)
{
	Grouping *grouping = store(analyzer, &candidate->by);

	if (!complete(analyzer, grouping, stats))
	{
		discard(analyzer, grouping);
		note_oversized(analyzer, candidate);
		return false;
	}
	analyzer->chosen = grouping;
	candidate->groups = grouping_size(grouping, stats->panes);
	return true;
}

static void
choose_best(Analyzer *analyzer, const WindowStatistics *stats, const List *candidates)
{
	int failures = 0;
	ListCell *cell;

	foreach(cell, candidates)
	{
		QueryCandidate *candidate = lfirst(cell);

		if (candidate->groups * Max(1, failures + 2 - MAX_FAILED_SCANS) > stats->capacity)
			continue;
		if (try_to_choose(analyzer, stats, candidate))
			return;
		failures++;
	}
}

/* Returns how many rivals the time budget has room for, besides the chosen query. */
static int
affordable_rivals(const WindowStatistics *stats)
{
	const KnownFields *known = stats->fields;
	double cost = COST_OF_GROUP * stats->rows;

	for (FieldId field = 0; field < known_fields_count(known); field++)
		if (field_is_measure(known_field(known, field)))
			cost +=
				COST_OF_MEASURE * field_rows_of_type(known_field(known, field), JSON_TYPE_NUMBER);
	cost /= stats->panes.to - stats->panes.from;
	return (int) fmax(0, fmin(MAX_RIVALS, fixed_length(&known->options->time_budget) / cost - 1));
}

/* Stores the rivals of greatest total score that fit beside the chosen query, and no others. */
static void
choose_rivals(Analyzer *analyzer, const WindowStatistics *stats, const List *candidates)
{
	KnapsackItem *items = palloc0((list_length(candidates) + 1) * sizeof(KnapsackItem));
	int64 taken = analyzer->chosen != NULL ? grouping_size(analyzer->chosen, stats->panes) : 0;
	bool lasts = analyzer->chosen != NULL && analyzer->panes->length > 0;
	List *unwanted = list_delete_ptr(list_copy(analyzer->stored), analyzer->chosen);
	ListCell *cell;

	foreach(cell, candidates)
	{
		const QueryCandidate *candidate = lfirst(cell);
		const Grouping *grouping = find_stored(analyzer, &candidate->by);

		if (grouping == NULL || grouping != analyzer->chosen)
			items[foreach_current_index(cell)] = (KnapsackItem){
				candidate->score + (grouping != NULL ? STORED_BONUS : 0), candidate->groups};
	}
	knapsack_pack(items, list_length(candidates),
				  Min(stats->capacity - taken, Max(RIVALS_GROUPS, taken)),
				  lasts ? affordable_rivals(stats) : 0);
	foreach(cell, candidates)
		if (items[foreach_current_index(cell)].taken)
			unwanted =
				list_delete_ptr(unwanted, store(analyzer, &((QueryCandidate *) lfirst(cell))->by));
	foreach(cell, unwanted)
		discard(analyzer, lfirst(cell));
}

static bool
stored_queries_fit(const Analyzer *analyzer, const List *candidates)
{
	double groups = 0;
	ListCell *cell;

	foreach(cell, candidates)
		if (find_stored(analyzer, &((const QueryCandidate *) lfirst(cell))->by) != NULL)
			groups += ((const QueryCandidate *) lfirst(cell))->groups;
	return groups <= analyzer->capacity;
}

/*
 * Sees that the chosen query has the whole window, and returns the QueryCandidates, best first.
 * Unless "reconsider" is set, the current query stays for as long as it is allowed and fits.  Leaks
 * into the current memory context.
 */
List *
analyzer_choose(Analyzer *analyzer, const WindowStatistics *stats, const QueryChoice *choice,
				bool reconsider)
{
	bool had_chosen = analyzer->chosen != NULL;
	List *wanted = NIL;
	List *candidates;
	ListCell *cell;

	analyzer->chosen = NULL;
	analyzer->capacity = stats->capacity;
	if (reconsider)
	{
		list_free_deep(analyzer->oversized);
		analyzer->oversized = NIL;
	}
	if (stats->rows <= 0)
		return NIL;

	foreach(cell, analyzer->stored)
		wanted = lappend(wanted, &((Grouping *) lfirst(cell))->by);
	candidates =
		query_search_run(query_search_create(stats, choice->previous, choice->current), wanted);
	foreach(cell, candidates)
	{
		QueryCandidate *candidate = lfirst(cell);

		correct_estimate(analyzer, stats, candidate);
		if (!reconsider && candidate->is_current && candidate->groups <= stats->capacity)
			try_to_choose(analyzer, stats, candidate);
	}
	if (had_chosen && analyzer->chosen != NULL && stored_queries_fit(analyzer, candidates))
		return candidates;
	if (analyzer->chosen == NULL)
		choose_best(analyzer, stats, candidates);
	choose_rivals(analyzer, stats, candidates);
	return candidates;
}

/* Returns the names of a query's fields, in field order. */
static List *
names_of(const KnownFields *known, GroupBy by)
{
	List *names = NIL;

	qsort_arg(by.fields, by.size, sizeof(FieldId), known_fields_compare,
			  unconstify(KnownFields *, known));
	for (int i = 0; i < by.size; i++)
		names = lappend(names, known_field_name(known, by.fields[i]));
	return names;
}

List *
analyzer_chosen_names(const Analyzer *analyzer)
{
	return names_of(analyzer->fields, analyzer->chosen->by);
}

/* Adds a record's lines for cod3_queries. */
void
analyzer_report(const Analyzer *analyzer, const List *candidates, SlideRecord *record)
{
	ListCell *cell;

	foreach(cell, candidates)
	{
		const QueryCandidate *candidate = lfirst(cell);
		const Grouping *grouping = find_stored(analyzer, &candidate->by);
		const List *names = names_of(analyzer->fields, candidate->by);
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
