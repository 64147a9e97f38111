/*
 * kept_identifiers.c
 *	  Answers the search for identifiers from a table's kept counts.
 *
 * Rows that have only now been asked for are empty.  The search then finds nothing in them, but
 * runs to its end and asks for what else it needs, so that one reading of the table can fill them
 * all.
 */
#include "compat.h"

#include "kept/kept_identifiers.h"
#include "kept/table_counts.h"
#include "reports/identifier_report.h"

static bool
count_combination(const UniqueRequest *request, Combination *combination, int64 limit)
{
	Combination kept = {combination->size};
	bool is_within;

	for (int i = 0; i < kept.size; i++)
		kept.columns[i] = request->columns[combination->columns[i]].kept->number;
	is_within = kept_rows_count(request->columns[0].kept->rows, &kept, limit);
	combination->rows = kept.rows;
	combination->duplicates = kept.duplicates;
	return is_within;
}

static int64
agreeing_pairs(const CodedColumn *column)
{
	return column->kept->agreeing_pairs;
}

static CodedColumn *
columns_of(const KeptRows *rows, const List *fields, int64 nrows)
{
	CodedColumn *columns = palloc((list_length(fields) + 1) * sizeof(CodedColumn));
	ListCell *cell;

	foreach(cell, fields)
	{
		KeptColumn *kept = kept_rows_column(rows, lfirst(cell));

		columns[foreach_current_index(cell)] =
			(CodedColumn){NULL, kept->distinct, nrows - kept->present, kept};
	}
	return columns;
}

static CodedColumn *
without_copies(const UniqueRequest *request, uint32 *nrows)
{
	const KeptRows *all = request->columns[0].kept->rows;
	const KeptRows *distinct;
	List *fields = NIL;

	if (!all->is_filled)
		return NULL;
	for (int i = 0; i < request->ncolumns; i++)
		fields = lappend(fields, request->columns[i].kept->field);
	distinct = table_counts_rows(all->owner, fields, all->group, true);
	if (!distinct->is_filled || distinct->nrows == request->nrows)
		return NULL;
	*nrows = (uint32) distinct->nrows;
	return columns_of(distinct, fields, distinct->nrows);
}

static const CountKeeper keeper = {count_combination, agreeing_pairs, without_copies};

static UniqueRequest
code_kept_fields(const Shape *view, const List *fields, const Field *group)
{
	int64 nrows = group != NULL ? field_count_occurrences(&group->base) : view->nrows;
	const KeptRows *rows = NULL;

	if (nrows >= PG_INT32_MAX)
		budget_check(view->budget, SIZE_MAX);
	if (fields != NIL)
		rows = table_counts_rows(counts_behind(view), fields, group, false);
	if (rows != NULL && !rows->is_filled)
		nrows = 0;
	return (UniqueRequest){view->budget, columns_of(rows, fields, nrows), list_length(fields),
						   (uint32) nrows, .keeper = &keeper};
}

/* Returns the Identifiers that cod3_identifiers lists by default, for a view of TableCounts. */
List *
kept_identifiers(const Shape *view)
{
	List *identifiers = identifiers_of(
		view, &(IdentifierOptions){DEFAULT_MIN_SUPPORT, DEFAULT_MAX_SIZE}, code_kept_fields);
	ListCell *cell;

	foreach(cell, counts_behind(view)->rows)
		kept_rows_end_counting(lfirst(cell));
	return identifiers;
}
