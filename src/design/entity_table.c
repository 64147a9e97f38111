/*
 * entity_table.c
 *	  Coded rows, or the entities that a key stands for, and how their fields' values are spread.
 *
 * All that has an element for each row or each code is a paged array, which is read in order or
 * through paged_sort.c.  So a table may be of any size.
 */
#include "compat.h"

#include "coded/paged_columns.h"
#include "design/entity_table.h"
#include "rows/engine_host.h"

/* All rows, two keys with their parts, and the clusters from which one of those is being split. */
#define MAX_LEVELS (2 + 2 * (1 + MAX_KEY_PARTS))

static void
choose_rare_probes(EntityTable *table, int field, Code commonest)
{
	FieldSpread *spread = &table->spreads[field];
	int64 step = spread->nrare / PROBES + 1;
	int64 wait = 1;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		wait -= entity_code(table, field, row) != commonest;
		if (wait == 0)
		{
			spread->rare_numbers[spread->rare.count] = dictionary_code_word(table->rare_rows, row);
			spread->rare.rows[spread->rare.count++] = row;
			wait = step;
		}
		spend(&table->runtime, 1);
	}
}

static void
survey_field(EntityTable *table, int field)
{
	ClusterTally *tally = table->tally;
	FieldSpread *spread = &table->spreads[field];
	double nrows = (double) table->all.nrows;
	ValueCount commonest;
	ValueCount count;
	uint64 pairs;

	cluster_tally_start(tally, &table->all, field);
	if (!cluster_tally_next(tally))
		return;
	spread->nnulls = (int64) tally->nulls;
	spread->nvalues = (int64) tally->nvalues;
	commonest = (ValueCount){NULL_CODE, (uint32) tally->nulls};
	pairs = (uint64) tally->nulls * tally->nulls;
	while (cluster_tally_value(tally, &count))
	{
		pairs += (uint64) count.rows * count.rows;
		if (is_commoner(count, commonest))
			commonest = count;
		spend(&table->runtime, 4);
	}
	spread->agreement = (double) pairs / (nrows * nrows);
	spread->nrare = (int64) table->all.nrows - commonest.rows;
	if (spread->nrare > 0)
		choose_rare_probes(table, field, commonest.value);
}

static EntityTable *
create_table(const Budget *parent, Pager *pager, const Columns *columns, const List *fields)
{
	Budget *budget = budget_within(parent);
	EntityTable *table = budget_resize(budget, NULL, sizeof(EntityTable));
	ListCell *cell;

	*table = (EntityTable){
		budget, {.host = budget_engine_host(budget)}, pager, *columns, list_copy(fields)};
	pager_give_way(pager, SIZE_MAX);
	table->spreads = runtime_zeroed(&table->runtime, columns->nfields + 1, sizeof(FieldSpread));
	table->rare_rows = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL);
	table->modes = paged_array_create(pager, sizeof(WordPair), 0);
	table->mode_weights = paged_array_create(pager, sizeof(double), columns->ncodes);
	splitter_init_any(&table->splitter,
					  &(SplitterUse){pager, &table->runtime, &table->columns, true, MAX_LEVELS});
	table->tally = cluster_tally_create(&table->splitter);
	clusters_of_all(&table->splitter, &table->all);
	foreach(cell, fields)
		survey_field(table, lfirst_int(cell));
	return table;
}

/* The result shares the coded table's columns. */
EntityTable *
entity_table_of_rows(const CodedTable *coded, const List *fields)
{
	return create_table(coded->budget, coded->pager, &coded->columns, fields);
}

/* The columns are by field, and have the parent's codes.  The result owns them and the weights. */
EntityTable *
entity_table_of_columns(const EntityTable *parent, const List *fields, PagedArray **columns,
						PagedArray *weights)
{
	Columns own = parent->columns;
	EntityTable *table;

	own.nrows = (RowId) weights->count;
	own.arrays = columns;
	own.codes = NULL;
	columns_note_arrays(&own, parent->budget);
	table = create_table(parent->budget, parent->pager, &own, fields);
	table->weights = weights;
	return table;
}

void
entity_table_free(EntityTable *table)
{
	for (int field = 0; table->weights != NULL && field < table->columns.nfields; field++)
		paged_array_free(table->columns.arrays[field]);
	paged_array_free(table->weights);
	paged_array_free(table->modes);
	paged_array_free(table->mode_weights);
	clusters_free(&table->splitter, &table->all);
	cluster_tally_free(table->tally);
	splitter_free(&table->splitter);
	budget_release(table->budget);
}

static int
compare_fineness(const void *a, const void *b, void *arg)
{
	const FieldSpread *spreads = arg;
	int left = lfirst_int((const ListCell *) a);
	int right = lfirst_int((const ListCell *) b);

	if (spreads[left].agreement != spreads[right].agreement)
		return spreads[left].agreement < spreads[right].agreement ? -1 : 1;
	return left - right;
}

/* Unlike a count of distinct values, the agreement of rows is hardly changed by misspellings. */
List *
entity_table_finest_first(const EntityTable *table, const List *fields)
{
	List *sorted = list_copy(fields);

	if (sorted != NIL)
		qsort_arg(sorted->elements, sorted->length, sizeof(ListCell), compare_fineness,
				  table->spreads);
	return sorted;
}

/* How many of the coded table's rows some rows stand for. */
int64
entity_table_weigh(const EntityTable *table, PagedArray *rows)
{
	PagedArray *weights;
	int64 sum = 0;

	if (table->weights == NULL)
		return (int64) rows->count;
	weights = paged_gather(table->weights, rows, 0, rows->count);
	for (Size i = 0; i < weights->count; i++)
		sum += paged_word(weights, i);
	paged_array_free(weights);
	return sum;
}
