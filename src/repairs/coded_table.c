/*
 * coded_table.c
 *	  A scope's rows as columns of codes, and a rule's fields among them.
 */
#include "compat.h"

#include "coded/paged_columns.h"
#include "repairs/coded_table.h"
#include "rows/engine_host.h"
#include "rules/dependency_rule.h"
#include "rules/rule.h"

/* The caller gives it its columns. */
CodedTable *
coded_table_begin(Budget *budget, Pager *pager, Encoder *encoder)
{
	CodedTable *table = budget_resize(budget, NULL, sizeof(CodedTable));

	*table = (CodedTable){
		budget, {.host = budget_engine_host(budget)}, encoder, {.ncodes = 1}, .pager = pager};
	return table;
}

/* Gives each field of the encoder a column with room for so many rows.  A new one has NULLs. */
static void
make_room(CodedTable *table, Size capacity)
{
	Columns *columns = &table->columns;

	table->capacity = capacity;
	while (columns->nfields < encoder_width(table->encoder))
		columns->arrays[columns->nfields++] = paged_array_create(table->pager, sizeof(Code), 0);
	for (int field = 0; field < columns->nfields; field++)
		paged_array_resize(columns->arrays[field], capacity);
	columns_note_arrays(columns, table->budget);
}

/* An empty table to append to, which stays in memory. */
CodedTable *
coded_table_create(Budget *budget, Encoder *encoder)
{
	CodedTable *table = coded_table_begin(budget, pager_in_memory(budget), encoder);

	table->columns.arrays = budget_resize(budget, NULL, MAX_FIELDS * sizeof(PagedArray *));
	make_room(table, 0);
	return table;
}

/* The row must have a code for each of the encoder's present fields. */
void
coded_table_append(CodedTable *table, const Code *row)
{
	Columns *columns = &table->columns;

	if (columns->nrows == MAX_ROWS)
		budget_check(table->budget, SIZE_MAX);
	if (columns->nrows == table->capacity)
		make_room(table, table->capacity + table->capacity / 2 + 64);
	if (columns->nfields < encoder_width(table->encoder))
		make_room(table, table->capacity);
	for (int field = 0; field < columns->nfields; field++)
	{
		columns->codes[field][columns->nrows] = row[field];
		columns->ncodes = Max(columns->ncodes, (size_t) row[field] + 1);
	}
	columns->nrows++;
	spend(&table->runtime, 4 + columns->nfields);
}

/*
 * A table with no encoder, of arrays that stay the caller's.  Their codes must be among those of
 * another table, whose pager it shares.  The array of a field that is never used may be NULL.
 */
CodedTable *
coded_table_of_columns(Budget *budget, const CodedTable *table, int nfields, RowId nrows,
					   PagedArray *const *arrays)
{
	CodedTable *view = coded_table_begin(budget, table->pager, NULL);

	view->columns = (Columns){nfields, nrows, .ncodes = table->columns.ncodes};
	view->columns.arrays = budget_resize(budget, NULL, (nfields + 1) * sizeof(PagedArray *));
	for (int field = 0; field < nfields; field++)
		view->columns.arrays[field] = arrays[field];
	columns_note_arrays(&view->columns, budget);
	return view;
}

/* Some of the columns, not copied, and numbered by their places in the list.  It has no encoder. */
CodedTable *
coded_table_project(Budget *budget, const CodedTable *table, const List *fields)
{
	PagedArray *arrays[MAX_FIELDS];

	for (int i = 0; i < list_length(fields); i++)
		arrays[i] = table->columns.arrays[list_nth_int(fields, i)];
	return coded_table_of_columns(budget, table, list_length(fields), table->columns.nrows, arrays);
}

void
coded_table_get_row(const CodedTable *table, RowId number, Code *row)
{
	for (int field = 0; field < table->columns.nfields; field++)
		row[field] = coded_table_code(table, field, number);
}

/* Returns how many rows have each code of a field, NULL_CODE included, as an array of a pager. */
PagedArray *
coded_table_count_rows(CodedTable *table, int field, Pager *pager)
{
	PagedArray *counts = paged_array_create(pager, sizeof(uint32),
											(Size) encoder_count_values(table->encoder, field) + 1);

	paged_count(counts, table->columns.arrays[field], table->columns.nrows);
	spend(&table->runtime, table->columns.nrows);
	return counts;
}

/* "nlevels" is how many Clusters there will be at once. */
void
coded_table_splitter(CodedTable *table, Splitter *splitter, bool distinct_nulls, int nlevels)
{
	splitter_init_any(splitter, &(SplitterUse){table->pager, &table->runtime, &table->columns,
											   distinct_nulls, nlevels});
}

/* Finds a dependency's fields.  Returns NULL, or else a path in which no row has a value. */
const FieldName *
rule_encode(const Encoder *encoder, const Rule *rule, CodedRule *coded)
{
	List *names = rule_fields(rule);
	int *fields = palloc(list_length(names) * sizeof(int));

	Assert(rule->kind == &dependency_rule_kind);
	for (int i = 0; i < list_length(names); i++)
	{
		fields[i] = encoder_find(encoder, list_nth(names, i));
		if (fields[i] < 0)
			return list_nth(names, i);
	}
	*coded = (CodedRule){list_length(names) - 1, fields, fields[list_length(names) - 1]};
	return NULL;
}

List *
coded_rule_lhs_numbers(const CodedRule *rule)
{
	List *fields = NIL;

	for (int i = 0; i < rule->nlhs; i++)
		fields = lappend_int(fields, rule->lhs[i]);
	return fields;
}

/* Returns the names of the left side's fields. */
List *
coded_rule_lhs(const Encoder *encoder, const CodedRule *rule)
{
	List *names = NIL;

	for (int i = 0; i < rule->nlhs; i++)
		names = lappend(names, encoder_field(encoder, rule->lhs[i])->name);
	return names;
}

char *
coded_rule_text(const Encoder *encoder, const CodedRule *rule)
{
	return rule_text(coded_rule_lhs(encoder, rule), encoder_field(encoder, rule->rhs)->name);
}
