/*
 * history.c
 *	  Reads a table's rows as codes, and picks out those of each kind.
 *
 * The search for references has already learned the table's shape, so one scan is enough here.
 */
#include "compat.h"

#include "schema/maps.h"
#include "suggest/history.h"
#include "suggest/suggest_weights.h"
#include "support/flat_copy.h"
#include "support/scramble.h"

/* By this row, the paths that have many values have become fields. */
#define RESERVING_ROW 1000

/* A few dictionaries with more values than this do not fit the processor's cache together. */
#define MAX_CACHED_VALUES 20000

typedef struct HistoryLoader
{
	History *history;
	const Kinds *kinds;
	Size kinds_capacity;
	int64 min_rows; /* that must have a path for it to be a field */
	double share;	/* of the rows to keep */
	uint64 nrows;	/* so far, kept or not */
} HistoryLoader;

static int
compare_by_rows(const ListCell *a, const ListCell *b)
{
	int64 difference = ((Field *) lfirst(b))->base.rows - ((Field *) lfirst(a))->base.rows;

	return (difference > 0) - (difference < 0);
}

/* How many rows must have a path, so that there are not too many such paths. */
static int64
min_rows_of_path(const History *history)
{
	int room = Min(MAX_HISTORY_PATHS, MAX_FIELDS - history->collection->source->scope->ncolumns);
	List *paths = NIL;
	int64 min_rows;
	ListCell *cell;

	foreach(cell, history->collection->shape->fields)
	{
		Field *field = lfirst(cell);

		if (field_in_document(field) && field->group == NULL &&
			field->base.rows >= MIN_HISTORY_ROWS)
			paths = lappend(paths, field);
	}
	if (list_length(paths) <= room)
		return MIN_HISTORY_ROWS;
	list_sort(paths, compare_by_rows);
	min_rows = ((Field *) list_nth(paths, room))->base.rows + 1;
	ereport(NOTICE,
			errmsg("passing over the paths that fewer than %lld rows of \"%s\" have",
				   (long long) min_rows, RelationGetRelationName(history->rel)),
			errdetail("Rules are sought for at most %d paths of a table.", room));
	return min_rows;
}

static bool
admits_path(void *arg, const PathNode *path)
{
	const HistoryLoader *loader = arg;
	const FieldTable *known = loader->history->collection->shape->table;
	const PathNode *same = path_find(known->tree, path_copy_name(path));
	const TableField *field = same != NULL ? field_table_find(known, same) : NULL;

	return field != NULL && field->rows >= loader->min_rows;
}

/* The largest kinds come first, so this is quick.  NULL gets a number that no kind has. */
static uint32
number_of_kind(const Kinds *kinds, const Kind *kind)
{
	int number = 0;

	while (number < list_length(kinds->kinds) && list_nth(kinds->kinds, number) != kind)
		number++;
	return (uint32) number;
}

/* The search for references has estimated how many values each field has. */
static void
reserve_dictionaries(const History *history, double share)
{
	Encoder *encoder = history->coded->encoder;
	ListCell *cell;

	foreach(cell, history->collection->attributes)
	{
		const Attribute *attribute = lfirst(cell);
		int field = history_find_field(history, attribute->field);
		Code count = (Code) Min(attribute->summary.distinct * share, MAX_ROWS);

		if (field == NO_FIELD)
			continue;
		dictionary_reserve(coder_dictionary(encoder_coder(encoder, field)), count);
		encoder->has_large_dictionaries |= count > MAX_CACHED_VALUES;
	}
}

/* A sample goes by a row's number, so that it keeps their order and is the same on each call. */
static void
accept_row(void *arg, Row *row, int64 copies)
{
	HistoryLoader *loader = arg;
	History *history = loader->history;
	RowId number = history_length(history);

	if (history->is_sample &&
		(double) scramble(++loader->nrows) >= loader->share * (double) PG_UINT64_MAX)
		return;
	if (number == RESERVING_ROW)
		reserve_dictionaries(history, loader->share);
	coded_table_append(history->coded, encoder_encode(history->coded->encoder, row, copies));
	if (loader->kinds != NULL)
	{
		history->kind_numbers =
			budget_reserve(history->budget, history->kind_numbers, &loader->kinds_capacity,
						   (Size) number + 1, sizeof(uint32));
		history->kind_numbers[number] =
			number_of_kind(loader->kinds, kind_of_row(loader->kinds, row));
	}
}

/* Takes one of the shape's fields.  Returns NO_FIELD if the history lacks it. */
int
history_find_field(const History *history, const Field *field)
{
	if (field->group != NULL)
		return NO_FIELD;
	return encoder_find(history->coded->encoder, path_copy_name(field->base.path));
}

static void
find_roles(History *history, const List *references)
{
	ListCell *cell;

	history->roles =
		budget_zeroed(history->budget, (history_width(history) + 1) * sizeof(FieldRole));
	foreach(cell, history->collection->attributes)
	{
		const Attribute *attribute = lfirst(cell);
		int field = history_find_field(history, attribute->field);

		if (field != NO_FIELD)
			history->roles[field] = (FieldRole){attribute, .is_key = attribute->key != NULL};
	}
	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);

		for (int i = 0; i < reference->key->size; i++)
		{
			int field = history_find_field(history, reference->from[i]->field);

			if (field != NO_FIELD)
				history->roles[field].refers = true;
		}
	}
}

/*
 * Keeps about a share of the rows, in the order of the scan; see arrange_by_arrival.  All of it is
 * in the budget.
 */
History *
history_read(const SurveyedTable *table, Budget *budget, double share)
{
	Source source = *table->collection->source;
	Encoder *encoder = encoder_create(budget, source.scope);
	History *history = budget_resize(budget, NULL, sizeof(History));
	HistoryLoader loader = {history, table->kinds, .share = share};

	*history = (History){table->collection, source.rel, budget, coded_table_create(budget, encoder),
						 .is_sample = share < 1};
	loader.min_rows = min_rows_of_path(history);
	leave_out_maps(encoder->table->tree, table->collection->shape->table->tree);
	encoder->admits_path = admits_path;
	encoder->admits_arg = &loader;
	source.budget = budget;
	source_scan(&source, (RowSink){accept_row, &loader});
	encoder->admits_path = NULL;
	coded_table_arrange(history->coded);

	history->reading = coded_reading_create(budget, history->coded);
	history->kind_field =
		table->kinds != NULL ? history_find_field(history, table->kinds->discriminator) : NO_FIELD;
	find_roles(history, table->references);
	return history;
}

/* The caller releases its budget. */
History *
history_of_kind(const History *whole, const Kinds *kinds, const Kind *kind)
{
	uint32 number = number_of_kind(kinds, kind);
	History *history = flat_copy(whole);
	RowId *rows;
	RowId nrows = 0;

	history->budget = budget_within(whole->budget);
	history->whole = whole;
	history->filter = kind->filter;
	history->label = kind->label != NULL ? kind->label : "other rows";
	history->kind_numbers = NULL;

	rows = budget_resize(history->budget, NULL, ((Size) history_length(whole) + 1) * sizeof(RowId));
	for (RowId row = 0; row < history_length(whole); row++)
		if (whole->kind_numbers[row] == number)
			rows[nrows++] = row;
	history->coded = coded_table_select(history->budget, whole->coded, rows, nrows);
	pfree(rows);
	return history;
}
