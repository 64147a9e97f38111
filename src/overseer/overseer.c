/*
 * overseer.c
 *	  Summarizes a stream pane by pane, and says at each slide what its window is like.
 *
 * This follows ASSO (Forresi et al., EDBT 2025).  A window is cut into panes, each one slide long,
 * and only a small sample of the rows is kept (recent_rows.c).  The work has three phases.
 *
 * 1. Each row, with a positive or negative number of copies, is added to four summaries of its
 * pane: the counts of its fields (panes.c), the coreset of schemas (coreset.c), the sample of
 * dimension values (sample.c), and the groups of the stored queries (analyzer.c).
 *
 * 2. overseer_advance ends a batch.  It moves the window, drops the panes that have expired, and
 * reads from the table those that the window now needs and that are not held.
 *
 * 3. overseer_report makes a record (record.h).  It reads again any pane in which a delete could
 * not be followed, clusters the coreset into the profile (profile.c), and chooses the query that
 * summarizes the window (analyzer.c).
 *
 * The last two phases may read the table, which must then have exactly the rows that the changes so
 * far have left.  The caller sees to the locks and the snapshot for that.
 *
 * The summaries are a cache of the table, and are thrown away whole when they have degraded.  Only
 * the profile's clusters and the chosen query carry over from slide to slide.  They refer to fields
 * by name, so they survive both that and a restart.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "overseer/analyzer.h"
#include "overseer/overseer.h"
#include "overseer/profile.h"
#include "overseer/recent_rows.h"
#include "overseer/report.h"

/* The fields are renumbered when there are this many more than twice those that rows have. */
#define MIN_STALE_FIELDS 1024

typedef struct Summaries
{
	Budget budget; /* the overseer's, but for a memory context of its own */
	KnownFields *fields;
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

	/* The field whose values the clusters count, or NULL, and what it was chosen from. */
	char *kind_field;
	RecentRows *recent;
	int last_cluster_searched;
	bool is_reporting; /* if so, rows that come have been seen before */

	/* What was last reported, and the panes that have changed since. */
	bool has_reported;
	TimestampTz reported_pane_start;
	PaneRange reported_window;
	PaneRange changed;
};

static void
read_table(void *arg, Expr *condition)
{
	const TableReader *reader = ((Overseer *) arg)->reader;

	Assert(reader != NULL);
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

/* The summaries use small blocks, so that little memory is held that is not used. */
static void
create_summaries(Overseer *overseer)
{
	Summaries *summaries = &overseer->summaries;
	Budget *budget = &summaries->budget;

	*budget = *overseer->budget;
	budget->context = AllocSetContextCreate(overseer->budget->context, "cod3 panes", 0,
											ALLOCSET_DEFAULT_INITSIZE, (Size) 64 * 1024);
	summaries->fields = known_fields_create(budget, overseer->scope, overseer->options);
	summaries->panes = panes_create(budget, overseer->scope, overseer->options,
									(PaneHooks){read_table, forget_panes, overseer});
	summaries->coreset =
		coreset_create(budget, kind_labels_create(summaries->fields, overseer->kind_field));
	summaries->sample = sample_create(budget);
	summaries->analyzer = analyzer_create(summaries->fields, summaries->panes);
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
						   .recent = recent_rows_create(budget, scope),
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

/* Has the sample take the numbers and arrays of these fields too.  No row may have come yet. */
static void
sample_all_values(KnownFields *known, const List *names)
{
	ListCell *cell;

	foreach(cell, names)
	{
		FieldId field = known_fields_enter(known, lfirst(cell));

		if (field != NO_FIELD)
			known_field(known, field)->samples_all = true;
	}
}

static List *
chosen_fields(const QueryChoice *choice)
{
	return field_names_parse(list_concat_copy(choice->current, choice->previous));
}

/* Has a new overseer continue from a record, which with "altered" is from other settings. */
void
overseer_resume(Overseer *overseer, const SlideRecord *record, bool altered)
{
	profile_restore(overseer->profile, record);
	keep_names(overseer, &overseer->choice.current, record->choice.current);
	keep_names(overseer, &overseer->choice.previous, record->choice.previous);
	overseer->reported_pane_start = record->pane_start;
	overseer->altered = altered;

	/* Continuity is measured from these fields, even from a number that is no longer mandatory. */
	sample_all_values(overseer->summaries.fields, chosen_fields(&record->choice));
}

static void
summarize_row(Overseer *overseer, Pane *pane, FlatRow *row)
{
	Summaries *summaries = &overseer->summaries;

	for (int i = 0; i < row->nleaves; i++)
		row->words[i] = typed_field_key(row->leaves[i].field, row->leaves[i].kind);
	counts_add_row(summaries->budget.context, &pane->counts, row->words, row->nleaves, row->copies);
	if (!coreset_add(summaries->coreset, summaries->fields, row))
		pane->damaged = true;
	sample_add(&summaries->sample, summaries->fields, row);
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
	if (copies > 0 && !overseer->is_reporting)
		recent_rows_offer(overseer->recent, input);
	row = flat_row_read(summaries->fields, input);
	row->pane = number;
	row->copies = copies;
	if (summaries->analyzer->filling == NULL)
		summarize_row(overseer, pane, row);
	analyzer_add(summaries->analyzer, row, pane->counts.rows);
	budget_check(overseer->budget, 0);
}

RowSink
overseer_sink(Overseer *overseer)
{
	return (RowSink){accept_row, overseer};
}

/* Ends a batch of changes.  The first call fills the panes from the table. */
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

/* Would a record now differ from the last one? */
bool
overseer_needs_report(const Overseer *overseer)
{
	return overseer_has_slid(overseer) || overseer->changed.from < overseer->changed.to;
}

static bool
is_mixed_dimension(const KnownField *field)
{
	return field_is_dimension(field) && field_rows_of_type(field, JSON_TYPE_NUMBER) +
												field_rows_of_type(field, JSON_TYPE_ARRAY) >
											0;
}

/* Would the summaries be much better if they were made again? */
static bool
summaries_are_stale(Summaries *summaries)
{
	KnownFields *known = summaries->fields;
	int alive = 0;

	count_fields(known, summaries->panes, ALL_PANES);
	for (FieldId field = 0; field < known_fields_count(known); field++)
		alive += field_rows(known_field(known, field)) > 0;
	if (known_fields_count(known) > alive * 2 + known->scope->ncolumns + MIN_STALE_FIELDS)
		return true;

	count_fields(known, summaries->panes, panes_window(summaries->panes));
	for (FieldId field = 0; field < known_fields_count(known); field++)
		if (is_mixed_dimension(known_field(known, field)) &&
			!known_field(known, field)->samples_all)
			return true;
	return sample_is_too_sparse(&summaries->sample);
}

/*
 * Looks for the field that tells kinds apart, if the stream has changed enough to give another
 * answer.  Returns true if it is a new one, whose values have not been counted.
 */
static bool
choose_kind_field(Overseer *overseer)
{
	Coreset *coreset = overseer->summaries.coreset;
	bool has_changed = overseer->kind_field == NULL
						   ? coreset->has_new_bucket
						   : overseer->profile->last_number != overseer->last_cluster_searched;
	char *name = NULL;

	if (has_changed || recent_rows_have_doubled(overseer->recent))
		name = recent_rows_discriminator(overseer->recent);
	recent_rows_age(overseer->recent);
	coreset->has_new_bucket = false;
	overseer->last_cluster_searched = overseer->profile->last_number;
	if (name == NULL || (overseer->kind_field != NULL && strcmp(name, overseer->kind_field) == 0))
		return false;
	budget_resize(overseer->budget, overseer->kind_field, 0);
	overseer->kind_field = MemoryContextStrdup(overseer->budget->context, name);
	return true;
}

/* Reads the panes again, this time sampling all values of the dimensions of mixed types. */
static void
remake_summaries(Overseer *overseer)
{
	Summaries *summaries = &overseer->summaries;
	List *mixed = chosen_fields(&overseer->choice);

	count_fields(summaries->fields, summaries->panes, panes_window(summaries->panes));
	for (FieldId id = 0; id < known_fields_count(summaries->fields); id++)
	{
		const KnownField *field = known_field(summaries->fields, id);

		if (is_mixed_dimension(field) || (field->samples_all && field_is_dimension(field)))
			mixed = lappend(mixed, path_copy_name(field->base.path));
	}
	MemoryContextDelete(summaries->budget.context);
	create_summaries(overseer);
	sample_all_values(summaries->fields, mixed);
	panes_advance(summaries->panes, overseer->reader->now);
}

static WindowStatistics
gather_statistics(Summaries *summaries, PaneRange window)
{
	WindowStatistics stats = {summaries->fields, window,
							  count_fields(summaries->fields, summaries->panes, window)};
	int64 fullest = 0;

	foreach_pane(slot, &summaries->panes->held, window)
		fullest = Max(fullest, ((const Pane *) slot->item)->counts.rows);
	stats.capacity = analyzer_capacity(summaries->fields->options, fullest);
	stats.sample = sample_view(&summaries->sample, summaries->fields, window);
	stats.coverage = coverage_create(summaries->coreset, summaries->fields, window);
	return stats;
}

static void
analyze(Overseer *overseer, const WindowStatistics *stats, bool reconsider,
		const ReportRequest *request, SlideRecord *record)
{
	Analyzer *analyzer = overseer->summaries.analyzer;
	QueryChoice *choice = &overseer->choice;
	List *candidates;

	if (reconsider && choice->current != NIL)
		keep_names(overseer, &choice->previous, choice->current);
	analyzer->may_use_files = request->may_use_files;
	candidates = analyzer_choose(analyzer, stats, choice, reconsider);
	analyzer_report(analyzer, candidates, record);
	keep_names(overseer, &choice->current,
			   analyzer->chosen != NULL ? analyzer_chosen_names(analyzer) : NIL);
	if (analyzer->chosen != NULL && (request->sections & SECTION_BIT(SECTION_SUMMARY)))
		grouping_report(analyzer->chosen, stats->panes, record);
	if (analyzer->chosen == NULL && stats->rows > 0)
		record->lacking_capacity = stats->capacity;
}

static SlideRecord *
report_window(Overseer *overseer, PaneRange window, const ReportRequest *request)
{
	Summaries *summaries = &overseer->summaries;
	SlideRecord *record = palloc0(sizeof(SlideRecord));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 report", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	WindowStatistics stats;
	bool slid;

	record->pane_start = open_pane_start(summaries->panes, window);
	record->pane_end =
		summaries->panes->has_end ? pane_start(summaries->panes, window.to) : DT_NOBEGIN;
	slid = record->pane_start != overseer->reported_pane_start;

	caller = MemoryContextSwitchTo(scratch);
	report_panes(summaries->panes, window, record);
	report_support(summaries->fields, summaries->panes, window, record);
	if (slid)
		profile_begin_slide(overseer->profile, summaries->coreset);
	if (request->sections & SECTION_BIT(SECTION_PROFILE))
		profile_update(overseer->profile, summaries->coreset, summaries->fields, window, record);
	stats = gather_statistics(summaries, window);
	record->rows = stats.rows;
	report_slide(summaries->panes, window, stats.rows, record);
	if (request->sections & SECTION_BIT(SECTION_AFDS))
		record->omitted_dimensions = report_strengths(&stats, request->most_dimensions, record);
	if (request->sections & (SECTION_BIT(SECTION_QUERIES) | SECTION_BIT(SECTION_SUMMARY)))
		analyze(overseer, &stats, slid || overseer->altered, request, record);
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
 * Returns SlideRecords in the current memory context.  The last is the window's.  Before it comes
 * that of the slide which has just ended, if that had unreported changes.  The caller must have
 * called overseer_advance since the last change.
 */
List *
overseer_report(Overseer *overseer, const TableReader *reader, const ReportRequest *request)
{
	Summaries *summaries = &overseer->summaries;
	PaneRange before = overseer->reported_window;
	List *records = NIL;
	PaneRange window;

	overseer->reader = reader;
	overseer->is_reporting = true;
	if (panes_repair(summaries->panes))
		panes_advance(summaries->panes, reader->now);
	if ((request->with_kinds && choose_kind_field(overseer)) || summaries_are_stale(summaries))
		remake_summaries(overseer);

	window = panes_window(summaries->panes);
	if (before.from < before.to && window.from == before.from + 1 && window.to == before.to + 1 &&
		overseer->changed.from < before.to)
		records = lappend(records, report_window(overseer, before, request));
	records = lappend(records, report_window(overseer, window, request));

	overseer->reader = NULL;
	overseer->is_reporting = false;
	overseer->has_reported = true;
	overseer->reported_window = window;
	overseer->changed = NO_PANES;
	return records;
}

/* Returns the rows of all held panes, and the condition that selects them in the table. */
int64
overseer_held_rows(const Overseer *overseer, Expr **condition)
{
	const Panes *panes = overseer->summaries.panes;

	*condition = panes_condition(panes, panes->complete);
	return count_fields(overseer->summaries.fields, panes, panes->complete);
}

/* Gives the window's fields to a census that gets no rows, and returns the window's rows. */
int64
overseer_take_census(Overseer *overseer, Census *census)
{
	KnownFields *known = overseer->summaries.fields;
	const Panes *panes = overseer->summaries.panes;
	int64 rows = count_fields(known, panes, panes_window(panes));

	census_copy(census, known->table);
	return rows;
}
