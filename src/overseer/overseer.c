/*
 * overseer.c
 *	  Summarizes a stream pane by pane, and says at each slide what its window is like.
 *
 * The summaries are a cache of the table, and can be thrown away whole.  The profile and the
 * choice of query are what gives one slide continuity with the last, and they go by field names.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "overseer/analyzer.h"
#include "overseer/overseer.h"
#include "overseer/profile.h"
#include "overseer/report.h"

/* The fields are renumbered when there are this many more than twice those that rows have. */
#define MIN_STALE_FIELDS 1024

typedef struct Summaries
{
	Budget budget; /* the overseer's, but for a memory context of its own */
	Roster *roster;
	Panes *panes;
	Coreset *coreset;
	Sample sample;
	Analyzer *analyzer;
} Summaries;

struct Overseer
{
	Budget *budget;
	const Scope *scope;
	const OverseerOptions *options;
	const TableReader *reader; /* during a call that has one */
	Summaries summaries;

	Profile *profile;
	QueryChoice choice;
	bool altered; /* must the query be chosen again, slide or no slide? */

	/* Since the last report. */
	bool has_reported;
	TimestampTz reported_pane_start;
	PaneRange reported_window;
	PaneRange changed;
};

static void
read_table(void *arg, Expr *condition)
{
	const TableReader *reader = ((Overseer *) arg)->reader;

	reader->read(reader->arg, condition);
}

static void
forget_panes(void *arg, PaneRange range)
{
	Overseer *overseer = arg;

	coreset_forget(overseer->summaries.coreset, range);
	sample_forget(&overseer->summaries.sample, range);
	analyzer_forget(overseer->summaries.analyzer, range);
}

/* Small blocks keep the memory that is held close to the memory that is used. */
static void
create_summaries(Overseer *overseer)
{
	Summaries *summaries = &overseer->summaries;
	Budget *budget = &summaries->budget;

	*budget = *overseer->budget;
	budget->context = AllocSetContextCreate(overseer->budget->context, "cod3 panes", 0,
											ALLOCSET_DEFAULT_INITSIZE, (Size) 64 * 1024);
	summaries->roster = roster_create(budget, overseer->scope, overseer->options);
	summaries->panes = panes_create(budget, overseer->scope, overseer->options,
									(PaneHooks){read_table, forget_panes, overseer});
	summaries->coreset = coreset_create(budget);
	summaries->sample = sample_create(budget);
	summaries->analyzer = analyzer_create(summaries->roster, summaries->panes);
}

/* The scope and the options must outlast the overseer, which is freed with the budget. */
Overseer *
overseer_create(Budget *budget, const Scope *scope, const OverseerOptions *options)
{
	Overseer *overseer = budget_resize(budget, NULL, sizeof(Overseer));

	*overseer = (Overseer){budget,
						   scope,
						   options,
						   .profile = profile_create(budget->context),
						   .reported_pane_start = DT_NOBEGIN,
						   .changed = NO_PANES};
	create_summaries(overseer);
	return overseer;
}

static void
keep_names(const Overseer *overseer, List **kept, const List *names)
{
	MemoryContext caller = MemoryContextSwitchTo(overseer->budget->context);
	List *copy = copy_names(names);

	MemoryContextSwitchTo(caller);
	list_free_deep(*kept);
	*kept = copy;
}

/* Before any row comes, has the sample take the numbers and arrays of these FieldNames too. */
static void
sample_all_values(Roster *roster, const List *names)
{
	ListCell *cell;

	foreach(cell, names)
	{
		FieldId field = roster_enter(roster, lfirst(cell));

		if (field != NO_FIELD)
			roster_field(roster, field)->samples_all = true;
	}
}

static List *
chosen_fields(const QueryChoice *choice)
{
	return field_names_parse(list_concat_copy(choice->current, choice->previous));
}

/* Has a new overseer go on from a record, which may be from under other settings. */
void
overseer_resume(Overseer *overseer, const SlideRecord *record, bool altered)
{
	profile_restore(overseer->profile, record);
	keep_names(overseer, &overseer->choice.current, record->choice.current);
	keep_names(overseer, &overseer->choice.previous, record->choice.previous);
	overseer->reported_pane_start = record->pane_start;
	overseer->altered = altered;

	/* Continuity needs them, though a number that was mandatory may now be a measure. */
	sample_all_values(overseer->summaries.roster, chosen_fields(&record->choice));
}

static void
summarize_row(Overseer *overseer, Pane *pane, FlatRow *row)
{
	Summaries *summaries = &overseer->summaries;

	for (int i = 0; i < row->nleaves; i++)
		row->words[i] = typed_field_key(row->leaves[i].field, row->leaves[i].kind);
	tally_add_row(summaries->budget.context, &pane->tally, row->words, row->nleaves, row->copies);
	if (!coreset_add(summaries->coreset, summaries->roster, row))
		pane->damaged = true;
	sample_add(&summaries->sample, summaries->roster, row);
	overseer->changed = range_with_pane(overseer->changed, row->pane);
}

static void
accept_row(void *arg, Row *input, int64 copies)
{
	Overseer *overseer = arg;
	Summaries *summaries = &overseer->summaries;
	int64 number;
	Pane *pane = panes_admit(summaries->panes, input, copies, &number);
	FlatRow *row;

	if (pane == NULL)
		return;
	row = roster_flatten(summaries->roster, input);
	row->pane = number;
	row->copies = copies;
	if (summaries->analyzer->filling == NULL)
		summarize_row(overseer, pane, row);
	analyzer_add(summaries->analyzer, row, pane->tally.rows);
	budget_check(overseer->budget, 0);
}

RowSink
overseer_sink(Overseer *overseer)
{
	return (RowSink){accept_row, overseer};
}

/* Ends a batch of changes, or before any fills the panes. */
void
overseer_advance(Overseer *overseer, const TableReader *reader)
{
	overseer->reader = reader;
	panes_advance(overseer->summaries.panes, reader->now);
	overseer->reader = NULL;
}

static TimestampTz
open_pane_start(const Panes *panes, PaneRange window)
{
	return window.from < window.to ? pane_start(panes, window.to - 1) : DT_NOBEGIN;
}

/* Has the window moved since the last report, or has there been none? */
bool
overseer_has_slid(const Overseer *overseer)
{
	const Panes *panes = overseer->summaries.panes;

	return !overseer->has_reported ||
		   open_pane_start(panes, panes_window(panes)) != overseer->reported_pane_start;
}

bool
overseer_has_news(const Overseer *overseer)
{
	return overseer_has_slid(overseer) || overseer->changed.from < overseer->changed.to;
}

static bool
is_mixed_dimension(const RosterField *field)
{
	return field_is_dimension(field) && field_rows_of_type(field, JSON_TYPE_NUMBER) +
												field_rows_of_type(field, JSON_TYPE_ARRAY) >
											0;
}

/* Would the summaries be much better if they were made again? */
static bool
summaries_are_stale(Summaries *summaries)
{
	Roster *roster = summaries->roster;
	int alive = 0;

	count_fields(roster, summaries->panes, ALL_PANES);
	for (FieldId field = 0; field < roster_size(roster); field++)
		alive += field_rows(roster_field(roster, field)) > 0;
	if (roster_size(roster) > alive * 2 + roster->scope->ncolumns + MIN_STALE_FIELDS)
		return true;

	count_fields(roster, summaries->panes, panes_window(summaries->panes));
	for (FieldId field = 0; field < roster_size(roster); field++)
		if (is_mixed_dimension(roster_field(roster, field)) &&
			!roster_field(roster, field)->samples_all)
			return true;
	return sample_is_starved(&summaries->sample);
}

/* Reads the panes again, this time sampling all values of the dimensions of mixed types. */
static void
remake_summaries(Overseer *overseer)
{
	Summaries *summaries = &overseer->summaries;
	List *mixed = chosen_fields(&overseer->choice);

	count_fields(summaries->roster, summaries->panes, panes_window(summaries->panes));
	for (FieldId id = 0; id < roster_size(summaries->roster); id++)
	{
		const RosterField *field = roster_field(summaries->roster, id);

		if (is_mixed_dimension(field) || (field->samples_all && field_is_dimension(field)))
			mixed = lappend(mixed, path_copy_name(field->base.path));
	}
	MemoryContextDelete(summaries->budget.context);
	create_summaries(overseer);
	sample_all_values(summaries->roster, mixed);
	panes_advance(summaries->panes, overseer->reader->now);
}

static WindowFacts
gather_facts(Summaries *summaries, PaneRange window)
{
	WindowFacts facts = {summaries->roster, window,
						 count_fields(summaries->roster, summaries->panes, window)};
	int64 fullest = 0;

	foreach_pane(slot, &summaries->panes->held, window)
		fullest = Max(fullest, ((const Pane *) slot->item)->tally.rows);
	facts.capacity = analyzer_capacity(summaries->roster->options, fullest);
	facts.sample = sample_view(&summaries->sample, summaries->roster, window);
	facts.coverage = coverage_create(summaries->coreset, summaries->roster, window);
	return facts;
}

static void
analyze(Overseer *overseer, const WindowFacts *facts, bool reconsider, SlideRecord *record)
{
	Analyzer *analyzer = overseer->summaries.analyzer;
	QueryChoice *choice = &overseer->choice;
	List *candidates;

	if (reconsider && choice->current != NIL)
		keep_names(overseer, &choice->previous, choice->current);
	candidates = analyzer_choose(analyzer, facts, choice, reconsider);
	analyzer_report(analyzer, candidates, record);
	keep_names(overseer, &choice->current,
			   analyzer->chosen != NULL ? analyzer_chosen_names(analyzer) : NIL);
	if (analyzer->chosen != NULL)
		grouping_report(analyzer->chosen, facts->panes, record);
	else if (facts->rows > 0)
		record->lacking_capacity = facts->capacity;
}

static SlideRecord *
report_window(Overseer *overseer, PaneRange window, const ReportRequest *request)
{
	Summaries *summaries = &overseer->summaries;
	SlideRecord *record = palloc0(sizeof(SlideRecord));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 report", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	WindowFacts facts;
	bool slid;

	record->pane_start = open_pane_start(summaries->panes, window);
	record->pane_end =
		summaries->panes->has_end ? pane_start(summaries->panes, window.to) : DT_NOBEGIN;
	slid = record->pane_start != overseer->reported_pane_start;

	caller = MemoryContextSwitchTo(scratch);
	report_panes(summaries->panes, window, record);
	report_support(summaries->roster, summaries->panes, window, record);
	if (slid)
		profile_begin_slide(overseer->profile, summaries->coreset);
	if (request->sections & SECTION_BIT(SECTION_PROFILE))
		profile_update(overseer->profile, summaries->coreset, summaries->roster, window, record);
	facts = gather_facts(summaries, window);
	record->rows = facts.rows;
	report_slide(summaries->panes, window, facts.rows, record);
	if (request->sections & SECTION_BIT(SECTION_AFDS))
		record->omitted_dimensions = report_strengths(&facts, request->most_dimensions, record);
	if (request->sections & (SECTION_BIT(SECTION_QUERIES) | SECTION_BIT(SECTION_SUMMARY)))
		analyze(overseer, &facts, slid || overseer->altered, record);
	budget_check(overseer->budget, 0);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	record->last_cluster = overseer->profile->last_number;
	record->choice =
		(QueryChoice){copy_names(overseer->choice.current), copy_names(overseer->choice.previous)};
	overseer->altered = false;
	overseer->reported_pane_start = record->pane_start;
	return record;
}

/*
 * To follow overseer_advance.  Returns SlideRecords in the current memory context: the window's,
 * and before it that of the slide that has just ended, if that had changes left to report.
 */
List *
overseer_report(Overseer *overseer, const TableReader *reader, const ReportRequest *request)
{
	Summaries *summaries = &overseer->summaries;
	PaneRange before = overseer->reported_window;
	List *records = NIL;
	PaneRange window;

	overseer->reader = reader;
	if (panes_repair(summaries->panes))
		panes_advance(summaries->panes, reader->now);
	if (summaries_are_stale(summaries))
		remake_summaries(overseer);

	window = panes_window(summaries->panes);
	if (before.from < before.to && window.from == before.from + 1 && window.to == before.to + 1 &&
		overseer->changed.from < before.to)
		records = lappend(records, report_window(overseer, before, request));
	records = lappend(records, report_window(overseer, window, request));

	overseer->reader = NULL;
	overseer->has_reported = true;
	overseer->reported_window = window;
	overseer->changed = NO_PANES;
	return records;
}

/* The rows in all its panes, in the window or not, and the condition that the table's meet. */
int64
overseer_held_rows(const Overseer *overseer, Expr **condition)
{
	const Panes *panes = overseer->summaries.panes;

	*condition = panes_condition(panes, panes->complete);
	return count_fields(overseer->summaries.roster, panes, panes->complete);
}

/* Gives the window's fields to a census that gets no rows, and returns the window's rows. */
int64
overseer_take_census(Overseer *overseer, Census *census)
{
	Roster *roster = overseer->summaries.roster;
	const Panes *panes = overseer->summaries.panes;
	int64 rows = count_fields(roster, panes, panes_window(panes));

	census_copy(census, roster->table);
	return rows;
}
