/*
 * group_entities.c
 *	  Makes a table of the entities that a key stands for.
 */
#include "compat.h"

#include "design/group_entities.h"

/* Returns the rows of the groups, by their places. */
static PagedArray *
list_grouped_rows(const KeyGroups *groups)
{
	PagedArray *rows =
		paged_array_create(groups->table->pager, sizeof(RowId), groups->clusters.nrows);

	for (Size place = 0; place < rows->count; place++)
		paged_set_word(rows, place, clusters_row(&groups->clusters, place));
	return rows;
}

/* Returns the rows whose key no other has, in their order. */
static PagedArray *
list_single_rows(const KeyGroups *groups)
{
	EntityTable *table = groups->table;
	PagedArray *singles = paged_array_create(table->pager, sizeof(RowId), 0);
	PagedArray *others;
	Size next = 0;

	if (groups->nvalues == (int64) groups->clusters.count)
		return singles;
	others = list_grouped_rows(groups);
	for (int64 i = 0; i < groups->nkeyless; i++)
		paged_append_word(others, paged_word(groups->keyless, i));
	others = paged_sort(others, 0);
	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		if (next < others->count && paged_word(others, next) == row)
			next++;
		else
			paged_append_word(singles, row);
		spend(&table->runtime, 2);
	}
	paged_array_free(others);
	return singles;
}

/* Returns how many of the coded table's rows each group stands for. */
static PagedArray *
weigh_groups(const KeyGroups *groups)
{
	EntityTable *table = groups->table;
	PagedArray *sums = paged_array_create(table->pager, sizeof(uint32), groups->clusters.count);
	PagedArray *weights = NULL;

	if (table->weights != NULL)
	{
		PagedArray *rows = list_grouped_rows(groups);

		weights = paged_gather(table->weights, rows, 0, rows->count);
		paged_array_free(rows);
	}
	for (Size i = 0, place = 0; i < sums->count; i++)
		for (Size end = clusters_end(&groups->clusters, i); place < end; place++)
		{
			paged_add(sums, i, weights != NULL ? paged_word(weights, place) : 1);
			spend(&table->runtime, 2);
		}
	paged_array_free(weights);
	return sums;
}

/* Appends what some rows have in an array, or ones if there is no array. */
static PagedArray *
append_rows(PagedArray *words, PagedArray *by_row, PagedArray *rows)
{
	for (Size i = 0; i < rows->count; i++)
		paged_append_word(words, by_row != NULL ? paged_word(by_row, paged_word(rows, i)) : 1);
	return words;
}

/*
 * Makes a table with a row for each value of the key.
 *
 * A misspelt key is a value that one row has.  It would pass for a second entity that has all in
 * common with the first, and so bear out any rule.  Such rows are therefore left out if they are
 * few enough to be dirt, which is at most "max_strays".
 */
EntityTable *
entities_of_groups(const KeyGroups *groups, const List *fields, int64 max_strays)
{
	EntityTable *table = groups->table;
	PagedArray **columns = palloc0(table->columns.nfields * sizeof(PagedArray *));
	PagedArray *singles = list_single_rows(groups);
	PagedArray *weights;
	ListCell *cell;

	if (entity_table_weigh(table, singles) <= max_strays)
		paged_array_clear(singles);
	foreach(cell, fields)
		columns[lfirst_int(cell)] = append_rows(key_groups_modes(groups, lfirst_int(cell)),
												table->columns.arrays[lfirst_int(cell)], singles);
	weights = append_rows(weigh_groups(groups), table->weights, singles);
	paged_array_free(singles);
	return entity_table_of_columns(table, fields, columns, weights);
}
