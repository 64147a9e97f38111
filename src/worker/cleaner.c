/*
 * cleaner.c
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

#include "repairs/row_locator.h"
#include "repairs/row_multiset.h"
#include "rows/filter.h"
#include "rules/verifier.h"
#include "settings.h"
#include "store/repair_log.h"
#include "window/range.h"
#include "worker/cleaner.h"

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

typedef struct Cleaner
{
	Stage stage;
	Budget *budget;
	RepairModelOptions options;
	RowLocator *locator;
	int16 *key_lengths;
	bool *key_by_value;
	const WindowSpec *window; /* NULL unless its key is left out of the fields */
	Bitmapset *attnums;		  /* of all columns that an entry can reveal */
	RowMultiset *multiset;

	Budget *model_budget; /* NULL until the table has been read */
	RepairModel *model;
	Suggester *suggester;
	int64 ninserted; /* since the rules were chosen */
	int64 ndeleted;
	int64 patience; /* how many of either make that due again */

	MemoryContext arrivals_context;
	List *arrivals;
	Code first_waiting; /* rows from this number on came with those arrivals */

	List *entries; /* to publish, in the budget */
	int64 entries_size;
} Cleaner;

static void
revise_rules(Cleaner *cleaner)
{
	Budget *scratch = budget_within(cleaner->budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	int64 nrows = cleaner->multiset->nrows;
	CodedTable *table;
	ListCell *cell;

	if (cleaner->model_budget != NULL)
		budget_release(cleaner->model_budget);
	if (cleaner->ndeleted > 0 || !cleaner->multiset->encoder->arranged)
	{
		const Code *numbers = multiset_compact(cleaner->multiset, scratch);

		foreach(cell, cleaner->arrivals)
			((Arrival *) lfirst(cell))->number = numbers[((Arrival *) lfirst(cell))->number];
	}
	table = multiset_to_table(cleaner->multiset, scratch);
	cleaner->model_budget = budget_within(cleaner->budget);
	cleaner->model = repair_model_create(cleaner->model_budget, table, &cleaner->options);
	cleaner->suggester = suggester_create(cleaner->model, NULL, DEFAULT_MIN_CONFIDENCE);

	cleaner->ninserted = cleaner->ndeleted = 0;
	cleaner->patience = Max(nrows / ROWS_PER_CHANGE_TO_REVISE,
							Min(nrows, (int64) (table->runtime.work / REVISION_WORK_PER_CHANGE)));
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
}

/* A stated rule must apply from the first row that has its paths. */
static bool
revision_is_due(const Cleaner *cleaner)
{
	return cleaner->model == NULL ||
		   Max(cleaner->ninserted, cleaner->ndeleted) > cleaner->patience ||
		   (cleaner->options.choice.rules != NIL &&
			cleaner->multiset->encoder->nfields > cleaner->model->nfields &&
			cleaner->model->nrules < list_length(cleaner->options.choice.rules));
}

/* Entries that the log would prune at once are dropped here, so that a batch needs no more room. */
static void
add_entry(Cleaner *cleaner, const Repair *repair)
{
	MemoryContext caller = MemoryContextSwitchTo(cleaner->budget->context);
	int64 limit = (int64) cod3_history_max_size * 1024;
	int ndropped = 0;

	cleaner->entries = lappend(cleaner->entries, log_entry_create(repair, cleaner->attnums));
	cleaner->entries_size += log_entry_size(llast(cleaner->entries));
	MemoryContextSwitchTo(caller);
	if (cleaner->entries_size > limit + limit / 4)
		for (; cleaner->entries_size > limit; ndropped++)
		{
			cleaner->entries_size -= log_entry_size(list_nth(cleaner->entries, ndropped));
			log_entry_free(list_nth(cleaner->entries, ndropped));
		}
	cleaner->entries = list_delete_first_n(cleaner->entries, ndropped);
	budget_check(cleaner->budget, 0);
}

/* Rows from before the window may have an arrival's values, and are none of its business. */
static RowLocator
locator_for(Cleaner *cleaner, const Arrival *arrival)
{
	const Scope *scope = cleaner->multiset->encoder->scope;
	RowLocator locator;

	locator_check_key(cleaner->locator, scope->relid);
	locator = *cleaner->locator;
	if (cleaner->window != NULL && locator_matches_values(&locator))
	{
		Relation rel = relation_open(scope->relid, NoLock);

		locator.conditions = scope_conditions(
			rel, scope, range_condition(cleaner->window, arrival->earliest, (Bound){ABOVE_ALL}));
		relation_close(rel, NoLock);
	}
	return locator;
}

static void
judge_arrival(Cleaner *cleaner, const Arrival *arrival)
{
	const RowMultiset *multiset = cleaner->multiset;
	Code row[MAX_FIELDS];
	SuggestedRow target = {multiset->encoder, row, arrival->key, .suggester = cleaner->suggester};
	RowLocator locator;
	ListCell *cell;

	if (arrival->number == NULL_CODE || multiset->copies[arrival->number] <= 0)
		return;
	multiset_get_row(multiset, arrival->number, row);
	target.suggestions = suggest_for_row(cleaner->suggester, row, 0);
	if (target.suggestions == NIL)
		return;
	locator = locator_for(cleaner, arrival);
	foreach(cell, describe_repairs(cleaner->budget, &locator, &target))
		add_entry(cleaner, lfirst(cell));
}

static void
judge_arrivals(Stage *stage)
{
	Cleaner *cleaner = (Cleaner *) stage;
	MemoryContext row_context =
		AllocSetContextCreate(cleaner->arrivals_context, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);
	ListCell *cell;

	if (revision_is_due(cleaner))
		revise_rules(cleaner);
	foreach(cell, cleaner->arrivals)
	{
		if (foreach_current_index(cell) % MIN_WAITING == 0)
			budget_poll(cleaner->budget);
		judge_arrival(cleaner, lfirst(cell));
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(cleaner->arrivals_context);
	cleaner->arrivals = NIL;
	cleaner->first_waiting = dictionary_size(cleaner->multiset->rows) + 1;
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
note_arrival(Cleaner *cleaner, Code number, const Datum *values, const bool *nulls)
{
	RowLocator *locator = cleaner->locator;
	MemoryContext caller = MemoryContextSwitchTo(cleaner->arrivals_context);
	Arrival *arrival = palloc(offsetof(Arrival, key) + locator->ncolumns * sizeof(Datum));

	arrival->number = number;
	if (cleaner->window != NULL)
		arrival->earliest = bound_at(cleaner->window, values[cleaner->window->position]);
	for (int i = 0; i < locator->ncolumns; i++)
	{
		/* A NULL shows that the key has been dropped. */
		if (nulls[locator->first_position + i])
			locator->ncolumns = 0;
		else
			arrival->key[i] = datumCopy(values[locator->first_position + i],
										cleaner->key_by_value[i], cleaner->key_lengths[i]);
	}
	cleaner->arrivals = lappend(cleaner->arrivals, arrival);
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
	Cleaner *cleaner = arg;
	RowMultiset *multiset = cleaner->multiset;
	Code number;
	int64 change;

	if (list_length(cleaner->arrivals) >= MAX_WAITING ||
		(copies < 0 && list_length(cleaner->arrivals) >= MIN_WAITING &&
		 find_row(multiset, row, 0) >= cleaner->first_waiting))
		judge_arrivals(&cleaner->stage);

	number = find_row(multiset, row, copies);
	change = multiset_change(multiset, number, copies);
	cleaner->ninserted += Max(copies, 0);
	cleaner->ndeleted += Max(-copies, 0);
	if (cleaner->model == NULL || change == 0)
		return;
	repair_model_count(cleaner->model, multiset->encoder->row, change);
	if (change > 0)
		note_arrival(cleaner, number, row->values, row->nulls);
}

static void
settle(Stage *stage)
{
}

static bool
must_publish(const Stage *stage)
{
	return ((const Cleaner *) stage)->entries != NIL;
}

static int64
publish(Stage *stage, const Definition *definition)
{
	return repair_log_append(definition, ((Cleaner *) stage)->entries);
}

static void
committed(Stage *stage)
{
	Cleaner *cleaner = (Cleaner *) stage;
	ListCell *cell;

	foreach(cell, cleaner->entries)
		log_entry_free(lfirst(cell));
	list_free(cleaner->entries);
	cleaner->entries = NIL;
	cleaner->entries_size = 0;
}

/*
 * Adds the primary key to the scope.  The current memory context must be the budget's.  A stated
 * rule whose column has been dropped, or left out of the monitor, applies to no row.
 */
Stage *
cleaner_create(Budget *budget, Scope *scope, Relation rel, const Definition *definition)
{
	Cleaner *cleaner = palloc(sizeof(Cleaner));
	RowLocator *locator = locator_create(scope, rel, false);
	FieldName by;

	*cleaner = (Cleaner){
		.stage = {{accept_row, cleaner}, judge_arrivals, settle, must_publish, publish, committed},
		.budget = budget,
		.options = {rule_choice_parse(NULL, definition->clean_rules),
					definition_options(definition), fixed_columns_of(rel)},
		.locator = locator,
		.key_lengths = palloc((locator->ncolumns + 1) * sizeof(int16)),
		.key_by_value = palloc(locator->ncolumns + 1),
		.attnums = scope_attnums(scope),
		.multiset = multiset_create(budget, scope),
		.arrivals_context =
			AllocSetContextCreate(budget->context, "cod3 arrivals", ALLOCSET_DEFAULT_SIZES),
	};
	if (scope->window != NULL &&
		(!field_name_parse(scope->window->options.by, &by) || scope_find_field(scope, &by) == NULL))
		cleaner->window = scope->window;
	locator->conditions = scope_conditions(rel, scope, NULL);
	for (int i = 0; i < locator->ncolumns; i++)
		get_typlenbyval(locator->columns[i].type, &cleaner->key_lengths[i],
						&cleaner->key_by_value[i]);
	return &cleaner->stage;
}
