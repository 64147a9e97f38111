/*
 * coded_table.c
 *	  Reads rows into columns of codes, and finds a rule's fields among them.
 */
#include "compat.h"

#include "repairs/coded_table.h"
#include "repairs/map_guard.h"
#include "rows/engine_host.h"
#include "rules/dependency_rule.h"
#include "rules/rule.h"
#include "schema/maps.h"
#include "schema/shape.h"
#include "support/scramble.h"

/* Adds a column of NULLs for each field that the encoder has gained. */
static void
widen(CodedTable *table)
{
	Columns *columns = &table->columns;

	while (columns->nfields < encoder_width(table->encoder))
		columns->codes[columns->nfields++] =
			runtime_zeroed(&table->runtime, table->capacity, sizeof(Code));
}

CodedTable *
coded_table_create(Budget *budget, Encoder *encoder)
{
	CodedTable *table = budget_resize(budget, NULL, sizeof(CodedTable));

	*table = (CodedTable){budget, {.host = budget_engine_host(budget)}, encoder, {.ncodes = 1}};
	table->columns.codes = budget_resize(budget, NULL, MAX_FIELDS * sizeof(Code *));
	widen(table);
	return table;
}

/* The row must have a code for each of the encoder's present fields. */
void
coded_table_append(CodedTable *table, const Code *row)
{
	Columns *columns = &table->columns;

	widen(table);
	if (columns->nrows == MAX_ROWS)
		budget_check(table->budget, SIZE_MAX);
	if (columns->nrows == table->capacity)
	{
		table->capacity += table->capacity / 2 + 64;
		for (int field = 0; field < columns->nfields; field++)
			columns->codes[field] =
				budget_resize(table->budget, columns->codes[field], table->capacity * sizeof(Code));
	}
	for (int field = 0; field < columns->nfields; field++)
	{
		columns->codes[field][columns->nrows] = row[field];
		columns->ncodes = Max(columns->ncodes, (size_t) row[field] + 1);
	}
	columns->nrows++;
	spend(&table->runtime, 4 + columns->nfields);
}

/* After the last row, puts the fields in order. */
void
coded_table_arrange(CodedTable *table)
{
	Code **scanned = table->columns.codes;
	int *sources = encoder_arrange(table->encoder);

	if (sources == NULL)
		return;
	table->columns.codes = budget_resize(table->budget, NULL, MAX_FIELDS * sizeof(Code *));
	for (int field = 0; field < table->columns.nfields; field++)
		table->columns.codes[field] = scanned[sources[field]];
}

/* A copy of some rows, with the same encoder.  The fields that none of them has share a column. */
CodedTable *
coded_table_select(Budget *budget, const CodedTable *table, const RowId *rows, RowId nrows)
{
	CodedTable *copy = coded_table_create(budget, table->encoder);
	Size size = ((Size) nrows + 1) * sizeof(Code);
	Code *nulls = budget_zeroed(budget, size);

	copy->columns.nrows = nrows;
	copy->columns.ncodes = table->columns.ncodes;
	for (int field = 0; field < table->columns.nfields; field++)
	{
		const Code *from = table->columns.codes[field];
		Code *to = nulls;

		for (RowId row = 0; row < nrows; row++)
		{
			if (from[rows[row]] == NULL_CODE)
				continue;
			if (to == nulls)
				to = budget_zeroed(budget, size);
			to[row] = from[rows[row]];
		}
		copy->columns.codes[field] = to;
		budget_poll(budget);
	}
	return copy;
}

/* Some of the columns, not copied, and numbered by their places in the list.  It has no encoder. */
CodedTable *
coded_table_project(Budget *budget, const CodedTable *table, const List *fields)
{
	CodedTable *view = budget_resize(budget, NULL, sizeof(CodedTable));

	*view = (CodedTable){budget, {.host = budget_engine_host(budget)}, NULL, table->columns};
	view->columns.nfields = list_length(fields);
	view->columns.codes = budget_resize(budget, NULL, list_length(fields) * sizeof(Code *));
	for (int i = 0; i < list_length(fields); i++)
		view->columns.codes[i] = table->columns.codes[list_nth_int(fields, i)];
	return view;
}

void
coded_table_get_row(const CodedTable *table, RowId number, Code *row)
{
	for (int field = 0; field < table->columns.nfields; field++)
		row[field] = table->columns.codes[field][number];
}

/* Returns how many rows have each code of a field, NULL_CODE included.  The caller frees that. */
uint32 *
coded_table_count_values(CodedTable *table, int field)
{
	const Code *codes = table->columns.codes[field];
	uint32 *counts = runtime_zeroed(
		&table->runtime, (Size) encoder_count_values(table->encoder, field) + 1, sizeof(uint32));

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		counts[codes[row]]++;
		spend(&table->runtime, 1);
	}
	return counts;
}

typedef struct TableLoader
{
	CodedTable *table;
	const RowSink *also;
	Dictionary *path_sets; /* a hash of each that a row has had; NULL if maps are left out */
	bool gave_up;
} TableLoader;

/*
 * Many paths are no sign of a map if they come in far fewer sets, as those of some kinds of record
 * do.  The keys of a map make at least as many sets as there are keys, or else there is no end of
 * them.
 */
static bool
suggests_maps(TableLoader *loader, Row *row)
{
	Encoder *encoder = loader->table->encoder;
	int npaths = encoder_width(encoder) - encoder->ncolumns;
	uint64 hash = 0;

	leaf_finder_read(encoder->finder, row);
	if (encoder_width(encoder) + encoder->finder->nleaves > MAX_FIELDS)
		return encoder->finder->nleaves > 0;
	if (npaths <= FEW_PATHS)
		return false;
	foreach_leaf(leaf, encoder->finder) hash += scramble(leaf->path->number);
	return dictionary_code_word(loader->path_sets, hash) * 2 > npaths;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	TableLoader *loader = arg;

	if (loader->path_sets != NULL && !loader->gave_up)
		loader->gave_up = suggests_maps(loader, row);
	if (!loader->gave_up)
		coded_table_append(loader->table, encoder_encode(loader->table->encoder, row, copies));
	if (loader->also != NULL)
		sink_accept(*loader->also, row, copies);
}

/* Returns NULL if the documents may hold maps. */
static CodedTable *
read_all_paths(Source *source, const RowSink *also)
{
	Budget *budget = budget_within(source->budget);
	TableLoader loader = {coded_table_create(budget, encoder_create(budget, source->scope)), also,
						  dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL)};

	source_scan(source, (RowSink){accept_row, &loader});
	if (!loader.gave_up)
		return loader.table;
	budget_release(budget);
	return NULL;
}

static CodedTable *
read_without_maps(Source *source)
{
	Encoder *encoder = encoder_create(source->budget, source->scope);
	Shape *shape = shape_create(source, budget_within(source->budget));
	TableLoader loader = {coded_table_create(source->budget, encoder)};

	shape_find_maps(shape);
	leave_out_maps(encoder->table->tree, shape->table->tree);
	budget_release(shape->budget);
	source_scan(source, (RowSink){accept_row, &loader});
	return loader.table;
}

/*
 * Scans the source, and leaves out the keys that are data.  The rows also go to a second sink, if
 * there is one, once and in the table's order.
 */
CodedTable *
coded_table_read(Source *source, const RowSink *also)
{
	CodedTable *table = read_all_paths(source, also);

	if (table == NULL)
		table = read_without_maps(source);
	coded_table_arrange(table);
	return table;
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
