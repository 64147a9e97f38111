/*
 * repair_stage.c
 *	  The stage of a monitor that logs repairs for the rows that arrive.
 *
 * Every row that comes or goes changes the counts of the repair model, and an arrival is judged by
 * those counts alone, together with the rest of its batch.  The rules themselves are chosen again,
 * from a coded copy of the rows, whenever a quarter as many rows have come as there were, or as
 * many have gone.  That keeps the cost for each row constant.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "repairs/map_guard.h"
#include "repairs/row_locator.h"
#include "repairs/row_multiset.h"
#include "rules/verifier.h"
#include "settings.h"
#include "stages/stage_list.h"
#include "store/catalog.h"
#include "store/repair_log.h"
#include "window/range.h"

#define ROWS_PER_CHANGE_TO_REVISE 4

/* Choosing rules is put off, by up to a whole turnover, to cost a change no more than this. */
#define REVISION_WORK_PER_CHANGE 20000

/* So many arrivals are judged without waiting for their batch to end. */
#define MAX_WAITING 65536

/* And so many if one is about to leave, as in a batch that is longer than the window. */
#define MIN_WAITING 64

typedef struct Arrival
{
	Code number;	/* in the multiset */
	Bound earliest; /* its place in the window, if the fields do not show that */
	Datum key[FLEXIBLE_ARRAY_MEMBER];
} Arrival;

typedef struct RepairStage
{
	Stage stage;
	RepairerOptions options;
	RowLocator *locator;
	int16 *key_lengths;
	bool *key_by_value;
	const WindowSpec *window; /* NULL unless its key is left out of the fields */
	Bitmapset *attnums;		  /* of all columns that an entry can reveal */
	RowMultiset *multiset;
	MapGuard *map_guard; /* NULL if there are no documents */

	Budget *model_budget; /* NULL until the table has been read */
	Repairer *repairer;
	int64 ninserted; /* since the rules were chosen */
	int64 ndeleted;
	int64 patience; /* how many of either make that due again */

	MemoryContext arrivals_context;
	List *arrivals;
	Code first_waiting; /* rows from this number on came with those arrivals */

	List *entries; /* to publish, in the budget */
	int64 entries_size;
} RepairStage;

static void
revise_rules(RepairStage *self)
{
	Budget *scratch = budget_within(self->stage.budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	int64 nrows = self->multiset->nrows;
	CodedTable *table;
	ListCell *cell;

	if (self->model_budget != NULL)
		budget_release(self->model_budget);
	if (self->ndeleted > 0 || !self->multiset->encoder->table->arranged)
	{
		const Code *numbers = multiset_compact(self->multiset, scratch);

		foreach(cell, self->arrivals)
			((Arrival *) lfirst(cell))->number = numbers[((Arrival *) lfirst(cell))->number];
	}
	table = multiset_to_table(self->multiset, scratch);
	self->model_budget = budget_within(self->stage.budget);
	self->repairer = repairer_create(self->model_budget, table, &self->options);

	self->ninserted = self->ndeleted = 0;
	self->patience = Max(nrows / ROWS_PER_CHANGE_TO_REVISE,
						 Min(nrows, (int64) (table->runtime.work / REVISION_WORK_PER_CHANGE)));
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
}

/* A stated rule must apply from the first row that has its paths. */
static bool
revision_is_due(const RepairStage *self)
{
	const RepairModel *model;

	if (self->repairer == NULL || Max(self->ninserted, self->ndeleted) > self->patience)
		return true;
	model = repairer_model(self->repairer);
	return encoder_width(self->multiset->encoder) > model->nfields &&
		   model->nrules < list_length(self->options.model.choice.rules);
}

/* Entries that the log would prune at once are dropped here, so that a batch needs no more room. */
static void
add_entry(RepairStage *self, const Repair *repair)
{
	MemoryContext caller = MemoryContextSwitchTo(self->stage.budget->context);
	int64 limit = (int64) cod3_history_max_size * 1024;
	int ndropped = 0;

	self->entries = lappend(self->entries, log_entry_create(repair, self->attnums));
	self->entries_size += log_entry_size(llast(self->entries));
	MemoryContextSwitchTo(caller);
	if (self->entries_size > limit + limit / 4)
		for (; self->entries_size > limit; ndropped++)
		{
			self->entries_size -= log_entry_size(list_nth(self->entries, ndropped));
			log_entry_free(list_nth(self->entries, ndropped));
		}
	self->entries = list_delete_first_n(self->entries, ndropped);
	budget_check(self->stage.budget, 0);
}

/* Rows from before the window may have an arrival's values, and are none of its business. */
static RowLocator
locator_for(RepairStage *self, const Arrival *arrival)
{
	const Scope *scope = self->multiset->encoder->scope;
	RowLocator locator;

	locator_check_key(self->locator, scope->relid);
	locator = *self->locator;
	if (self->window != NULL && locator_matches_values(&locator))
	{
		Relation rel = relation_open(scope->relid, NoLock);

		locator.conditions = scope_conditions(
			rel, scope, range_condition(self->window, arrival->earliest, (Bound){ABOVE_ALL}));
		relation_close(rel, NoLock);
	}
	return locator;
}

static void
check_arrival(RepairStage *self, const Arrival *arrival)
{
	const RowMultiset *multiset = self->multiset;
	Code row[MAX_FIELDS];
	SuggestedRow target = {multiset->encoder, row, arrival->key, .repairer = self->repairer};
	RowLocator locator;
	ListCell *cell;

	if (arrival->number == NULL_CODE || multiset->copies[arrival->number] <= 0)
		return;
	multiset_get_row(multiset, arrival->number, row);
	target.suggestions = repairer_suggest(self->repairer, row, 0);
	if (target.suggestions == NIL)
		return;
	locator = locator_for(self, arrival);
	foreach(cell, describe_repairs(self->stage.budget, &locator, &target))
		add_entry(self, lfirst(cell));
}

static void
check_arrivals(RepairStage *self)
{
	MemoryContext row_context =
		AllocSetContextCreate(self->arrivals_context, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);
	ListCell *cell;

	if (revision_is_due(self))
		revise_rules(self);
	repairer_forget_limits(self->repairer);
	foreach(cell, self->arrivals)
	{
		if (foreach_current_index(cell) % MIN_WAITING == 0)
			budget_poll(self->stage.budget);
		check_arrival(self, lfirst(cell));
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(self->arrivals_context);
	self->arrivals = NIL;
	self->first_waiting = dictionary_size(self->multiset->rows) + 1;
}

static Bound
bound_at(const WindowSpec *window, Datum key)
{
	const TypeCacheEntry *type = lookup_type_cache(window->key_type, 0);

	if (window->options.has_size)
		return time_bound(window_time_of(window, key));
	if (type->typlen == -1)
		key = PointerGetDatum(PG_DETOAST_DATUM(key));
	return (Bound){AT_KEY, datumCopy(key, type->typbyval, type->typlen)};
}

static void
note_arrival(RepairStage *self, Code number, const Datum *values, const bool *nulls)
{
	RowLocator *locator = self->locator;
	MemoryContext caller = MemoryContextSwitchTo(self->arrivals_context);
	Arrival *arrival = palloc(offsetof(Arrival, key) + locator->ncolumns * sizeof(Datum));

	arrival->number = number;
	if (self->window != NULL)
		arrival->earliest = bound_at(self->window, values[self->window->position]);
	for (int i = 0; i < locator->ncolumns; i++)
	{
		/* A NULL shows that the key has been dropped. */
		if (nulls[locator->first_position + i])
			locator->ncolumns = 0;
		else
			arrival->key[i] = datumCopy(values[locator->first_position + i], self->key_by_value[i],
										self->key_lengths[i]);
	}
	self->arrivals = lappend(self->arrivals, arrival);
	MemoryContextSwitchTo(caller);
}

/* Returns the row's number.  Its codes are in the encoder. */
static Code
find_row(RowMultiset *multiset, Row *row, int64 copies)
{
	return multiset_number(multiset, encoder_encode(multiset->encoder, row, copies));
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	RepairStage *self = arg;
	RowMultiset *multiset = self->multiset;
	Code number;
	int64 change;

	if (list_length(self->arrivals) >= MAX_WAITING ||
		(copies < 0 && list_length(self->arrivals) >= MIN_WAITING &&
		 find_row(multiset, row, 0) >= self->first_waiting))
		check_arrivals(self);

	if (self->map_guard != NULL && copies > 0)
		map_guard_learn(self->map_guard, row);
	number = find_row(multiset, row, copies);
	change = multiset_change(multiset, number, copies);
	self->ninserted += Max(copies, 0);
	self->ndeleted += Max(-copies, 0);
	if (self->repairer == NULL || change == 0)
		return;
	repairer_count(self->repairer, multiset->encoder->row, change);
	if (change > 0)
		note_arrival(self, number, row->values, row->nulls);
}

static void
close_batch(Stage *stage, Batch *batch)
{
	check_arrivals((RepairStage *) stage);
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	return ((const RepairStage *) stage)->entries != NIL;
}

static void
publish(Stage *stage, PublishState *state)
{
	state->written += repair_log_append(state->definition, ((RepairStage *) stage)->entries);
}

static void
publish_absence(PublishState *state)
{
	catalog_query("DELETE FROM cod3.repair WHERE monitor = $1",
				  uuid_parameter(&state->definition->id));
}

static void
committed(Stage *stage)
{
	RepairStage *self = (RepairStage *) stage;
	ListCell *cell;

	foreach(cell, self->entries)
		log_entry_free(lfirst(cell));
	list_free(self->entries);
	self->entries = NIL;
	self->entries_size = 0;
}

/*
 * The scope gains the primary key.  A stated rule whose column has been dropped, or left out of the
 * monitor, applies to no row.
 */
static void
start(Stage *stage, const StageSetup *setup)
{
	RepairStage *self = (RepairStage *) stage;
	Scope *scope = &stage->scope;
	Relation rel = setup->rel;
	RowLocator *locator = locator_create(scope, rel, false);

	stage->sink = (RowSink){accept_row, self};
	stage->may_start_late = true;
	self->options =
		(RepairerOptions){{rule_choice_parse(NULL, setup->definition->clean_rules),
						   definition_options(setup->definition), fixed_columns_of(rel)},
						  DEFAULT_MIN_CONFIDENCE,
						  ANY_REPAIR_KIND,
						  .for_arrivals = true};
	self->locator = locator;
	self->key_lengths = palloc((locator->ncolumns + 1) * sizeof(int16));
	self->key_by_value = palloc(locator->ncolumns + 1);
	self->attnums = scope_attnums(scope);
	self->multiset = multiset_create(stage->budget, scope);
	self->map_guard =
		map_guard_create(self->multiset->encoder, scope, self->options.model.choice.rules);
	self->arrivals_context =
		AllocSetContextCreate(stage->budget->context, "cod3 arrivals", ALLOCSET_DEFAULT_SIZES);
	if (scope->window != NULL && scope_find_field(scope, &scope->window->field) == NULL)
		self->window = scope->window;
	locator->conditions = scope_conditions(rel, scope, NULL);
	for (int i = 0; i < locator->ncolumns; i++)
		get_typlenbyval(locator->columns[i].type, &self->key_lengths[i], &self->key_by_value[i]);
}

const StageKind repair_stage_kind = {
	.size = sizeof(RepairStage),
	.input = INPUT_WINDOW,
	.settings = CONCERNS_REPAIRS,
	.start = start,
	.close_batch = close_batch,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_absence = publish_absence,
};
