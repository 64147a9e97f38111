/*
 * history.c
 *	  Reads a table's rows as codes, and picks out those of each kind.
 *
 * The search for references has already learned the table's shape, so one scan is enough here.
 */
#include "compat.h"

#include "coded/paged_columns.h"
#include "repairs/table_loader.h"
#include "schema/maps.h"
#include "suggest/history.h"
#include "suggest/suggest_weights.h"
#include "support/flat_copy.h"

/* By this row, the paths that have many values have become fields. */
#define RESERVING_ROW 1000

/* A few dictionaries with more values than this do not fit the processor's cache together. */
#define MAX_CACHED_VALUES 20000

/* Dictionaries get room ahead for this part of the free memory at most, at so much a value. */
#define RESERVED_SHARE 4
#define BYTES_PER_SLOT 32

/* While the rows are read, their kinds stay in memory up to this part of what is free. */
#define KINDS_SHARE 32

typedef struct HistoryLoader
{
	History *history;
	const Kinds *kinds;
	CodedFile *file;
	RowFile *kind_numbers; /* NULL if there are no kinds */
	int64 min_rows;		   /* that must have a path for it to be a field */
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

static int
find_field(const Encoder *encoder, const Field *field)
{
	return field->group == NULL ? encoder_find(encoder, path_copy_name(field->base.path))
								: NO_FIELD;
}

/* Takes one of the shape's fields.  Returns NO_FIELD if the history lacks it. */
int
history_find_field(const History *history, const Field *field)
{
	return find_field(history->coded->encoder, field);
}

/* The search for references has estimated how many values each field has. */
static void
reserve_dictionaries(const Collection *collection, Encoder *encoder)
{
	double room = (double) budget_left(encoder->budget) / RESERVED_SHARE / BYTES_PER_SLOT;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		const Attribute *attribute = lfirst(cell);
		int field = find_field(encoder, attribute->field);
		double count = Min(attribute->summary.distinct, MAX_ROWS);

		if (field == NO_FIELD || count > room)
			continue;
		room -= count;
		dictionary_reserve(coder_dictionary(encoder_coder(encoder, field)), (Code) count);
		encoder->has_large_dictionaries |= count > MAX_CACHED_VALUES;
	}
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	HistoryLoader *loader = arg;

	if (loader->file->rows->nrows == RESERVING_ROW)
		reserve_dictionaries(loader->history->collection, loader->file->encoder);
	sink_accept(coded_file_sink(loader->file), row, copies);
	if (loader->kinds != NULL)
		row_file_append(loader->kind_numbers,
						&(Code){number_of_kind(loader->kinds, kind_of_row(loader->kinds, row))});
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
 * Has the rows in the order of the scan; see arrange_by_arrival.  All of it is in the budget, which
 * must be released before the (sub)transaction ends.
 */
History *
history_read(const SurveyedTable *table, Budget *budget)
{
	Source source = *table->collection->source;
	Encoder *encoder = encoder_create(budget, source.scope);
	History *history = budget_resize(budget, NULL, sizeof(History));
	HistoryLoader loader = {history, table->kinds, coded_file_create(budget, encoder, true)};

	*history = (History){table->collection, source.rel, budget};
	if (table->kinds != NULL)
		loader.kind_numbers =
			row_file_create(budget, 1, false, BLCKSZ, budget_left(budget) / KINDS_SHARE);
	loader.min_rows = min_rows_of_path(history);
	leave_out_maps(encoder->table->tree, table->collection->shape->table->tree);
	encoder->admits_path = admits_path;
	encoder->admits_arg = &loader;
	source.budget = budget;
	source_scan(&source, (RowSink){accept_row, &loader});
	encoder->admits_path = NULL;
	coded_file_finish(loader.file);
	history->coded = coded_table_of_file(loader.file);
	if (table->kinds != NULL)
	{
		row_file_finish(loader.kind_numbers);
		history->kind_numbers = columns_read(history->coded->pager, loader.kind_numbers).arrays[0];
		row_file_close(loader.kind_numbers);
	}

	history->reading = coded_reading_create(budget, history->coded);
	history->kind_field =
		table->kinds != NULL ? history_find_field(history, table->kinds->discriminator) : NO_FIELD;
	find_roles(history, table->references);
	return history;
}

/* Returns a field's codes in some rows.  The fields that none of them has share "nulls". */
static PagedArray *
select_codes(PagedArray *codes, PagedArray *rows, PagedArray *nulls)
{
	PagedArray *selected = nulls;

	for (Size i = 0; i < rows->count; i++)
	{
		Code code = paged_word(codes, paged_word(rows, i));

		if (code == NULL_CODE)
			continue;
		if (selected == nulls)
			selected = paged_array_create(rows->pager, sizeof(Code), rows->count);
		paged_set_word(selected, i, code);
	}
	return selected;
}

/* The caller passes it to history_free_kind. */
History *
history_of_kind(const History *whole, const Kinds *kinds, const Kind *kind)
{
	uint32 number = number_of_kind(kinds, kind);
	History *history = flat_copy(whole);
	PagedArray *rows = paged_array_create(whole->coded->pager, sizeof(RowId), 0);
	PagedArray *columns[MAX_FIELDS];

	history->budget = budget_within(whole->budget);
	history->whole = whole;
	history->filter = kind->filter;
	history->label = kind->label != NULL ? kind->label : "other rows";
	history->kind_numbers = NULL;

	for (RowId row = 0; row < history_length(whole); row++)
		if (paged_word(whole->kind_numbers, row) == number)
			paged_append_word(rows, row);
	history->nulls = paged_array_create(rows->pager, sizeof(Code), rows->count);
	for (int field = 0; field < history_width(whole); field++)
	{
		columns[field] = select_codes(history_codes(whole, field), rows, history->nulls);
		budget_poll(history->budget);
	}
	history->coded = coded_table_of_columns(history->budget, whole->coded, history_width(whole),
											(RowId) rows->count, columns);
	history->coded->encoder = whole->coded->encoder;
	paged_array_free(rows);
	return history;
}

void
history_free_kind(History *history)
{
	for (int field = 0; field < history_width(history); field++)
		if (history_codes(history, field) != history->nulls)
			paged_array_free(history_codes(history, field));
	paged_array_free(history->nulls);
	budget_release(history->budget);
}
