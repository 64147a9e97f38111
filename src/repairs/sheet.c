/*
 * sheet.c
 *	  Reads rows into columns of codes, and finds a rule's fields among them.
 */
#include "compat.h"

#include "repairs/sheet.h"
#include "rows/engine_host.h"
#include "rules/dependency_rule.h"
#include "rules/rule.h"

/* Gives the sheet a column of NULLs for each field that the encoder has gained. */
static void
widen(Sheet *sheet)
{
	Columns *columns = &sheet->columns;

	while (columns->nfields < sheet->encoder->nfields)
		columns->codes[columns->nfields++] =
			runtime_zeroed(&sheet->runtime, sheet->capacity, sizeof(Code));
}

Sheet *
sheet_create(Budget *budget, Encoder *encoder)
{
	Sheet *sheet = budget_resize(budget, NULL, sizeof(Sheet));

	*sheet = (Sheet){budget, {.host = budget_engine_host(budget)}, encoder, {.ncodes = 1}};
	sheet->columns.codes = budget_resize(budget, NULL, MAX_FIELDS * sizeof(Code *));
	widen(sheet);
	return sheet;
}

/* The row has a code for each of the encoder's present fields. */
void
sheet_append(Sheet *sheet, const Code *row)
{
	Columns *columns = &sheet->columns;

	widen(sheet);
	if (columns->nrows == MAX_ROWS)
		budget_check(sheet->budget, SIZE_MAX);
	if (columns->nrows == sheet->capacity)
	{
		sheet->capacity += sheet->capacity / 2 + 64;
		for (int field = 0; field < columns->nfields; field++)
			columns->codes[field] =
				budget_resize(sheet->budget, columns->codes[field], sheet->capacity * sizeof(Code));
	}
	for (int field = 0; field < columns->nfields; field++)
	{
		columns->codes[field][columns->nrows] = row[field];
		columns->ncodes = Max(columns->ncodes, (size_t) row[field] + 1);
	}
	columns->nrows++;
	spend(&sheet->runtime, 4 + columns->nfields);
}

void
sheet_get_row(const Sheet *sheet, RowId number, Code *row)
{
	for (int field = 0; field < sheet->columns.nfields; field++)
		row[field] = sheet->columns.codes[field][number];
}

typedef struct Reader
{
	Sheet *sheet;
	const RowSink *also;
} Reader;

static void
accept_row(void *arg, Row *row, int64 copies)
{
	const Reader *reader = arg;

	sheet_append(reader->sheet, encoder_encode(reader->sheet->encoder, row, copies));
	if (reader->also != NULL)
		sink_accept(*reader->also, row, copies);
}

/* Scans the source.  The rows also go to a second sink, if there is one. */
Sheet *
sheet_read(Source *source, const RowSink *also)
{
	Sheet *sheet = sheet_create(source->budget, encoder_create(source->budget, source->scope));
	Code **scanned = sheet->columns.codes;
	int *sources;

	source_scan(source, (RowSink){accept_row, &(Reader){sheet, also}});
	sources = encoder_arrange(sheet->encoder);
	if (sources == NULL)
		return sheet;
	sheet->columns.codes = budget_resize(sheet->budget, NULL, MAX_FIELDS * sizeof(Code *));
	for (int field = 0; field < sheet->columns.nfields; field++)
		sheet->columns.codes[field] = scanned[sources[field]];
	return sheet;
}

static int
find_field(const Encoder *encoder, const FieldName *name)
{
	const char *text = field_name_format(name);

	for (int field = 0; field < encoder->nfields; field++)
		if (strcmp(encoder->fields[field].name, text) == 0)
			return field;
	return NO_FIELD;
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
		fields[i] = find_field(encoder, list_nth(names, i));
		if (fields[i] == NO_FIELD)
			return list_nth(names, i);
	}
	*coded = (CodedRule){list_length(names) - 1, fields, fields[list_length(names) - 1]};
	return NULL;
}

/* The names of the left side's fields. */
List *
coded_rule_lhs(const Encoder *encoder, const CodedRule *rule)
{
	List *names = NIL;

	for (int i = 0; i < rule->nlhs; i++)
		names = lappend(names, encoder->fields[rule->lhs[i]].name);
	return names;
}

char *
coded_rule_text(const Encoder *encoder, const CodedRule *rule)
{
	return rule_text(coded_rule_lhs(encoder, rule), encoder->fields[rule->rhs].name);
}
