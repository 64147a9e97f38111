/*
 * coded_table.c
 *	  Reads rows into columns of codes, and finds a rule's fields among them.
 */
#include "compat.h"

#include "repairs/coded_table.h"
#include "rows/engine_host.h"
#include "rules/dependency_rule.h"
#include "rules/rule.h"
#include "schema/maps.h"
#include "schema/shape.h"

/*
 * So few paths do no harm even if they are the keys of a map.  With more, the search for rules
 * costs far more than the two scans that it takes to find the maps and to read the rows without
 * them.
 */
#define FEW_PATHS 32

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
	int max_paths;
	bool gave_up; /* on meeting more */
} TableLoader;

static bool
has_room(const TableLoader *loader, Row *row)
{
	Encoder *encoder = loader->table->encoder;

	leaf_finder_read(encoder->finder, row);
	return encoder->finder->nleaves <= loader->max_paths &&
		   encoder_width(encoder) - encoder->ncolumns <= loader->max_paths;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	TableLoader *loader = arg;

	loader->gave_up = loader->gave_up || !has_room(loader, row);
	if (!loader->gave_up)
		coded_table_append(loader->table, encoder_encode(loader->table->encoder, row, copies));
	if (loader->also != NULL)
		sink_accept(*loader->also, row, copies);
}

/* Returns NULL if the documents have so many paths that they may hold maps. */
static CodedTable *
read_few_paths(Source *source, const RowSink *also)
{
	Budget *budget = budget_within(source->budget);
	TableLoader loader = {coded_table_create(budget, encoder_create(budget, source->scope)), also,
						  FEW_PATHS};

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
	TableLoader loader = {coded_table_create(source->budget, encoder), NULL, PG_INT32_MAX};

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
	CodedTable *table = read_few_paths(source, also);
	Code **scanned;
	int *sources;

	if (table == NULL)
		table = read_without_maps(source);
	scanned = table->columns.codes;
	sources = encoder_arrange(table->encoder);
	if (sources == NULL)
		return table;
	table->columns.codes = budget_resize(table->budget, NULL, MAX_FIELDS * sizeof(Code *));
	for (int field = 0; field < table->columns.nfields; field++)
		table->columns.codes[field] = scanned[sources[field]];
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
