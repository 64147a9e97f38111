/*
 * sheet.c
 *	  Reads rows into columns of codes, and finds a rule's fields among them.
 */
#include "compat.h"

#include "utils/lsyscache.h"

#include "repairs/sheet.h"
#include "rows/engine_host.h"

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

/* Returns NULL, or else a path of the rule in which no row has a value. */
const FieldName *
rule_encode(const Encoder *encoder, const Rule *rule, CodedRule *coded)
{
	List *names = rule_fields(rule);
	int *fields = palloc(list_length(names) * sizeof(int));

	for (int i = 0; i < list_length(names); i++)
	{
		fields[i] = find_field(encoder, list_nth(names, i));
		if (fields[i] == NO_FIELD)
			return list_nth(names, i);
	}
	*coded = (CodedRule){list_length(rule->lhs), fields,
						 rule->rhs != NULL ? fields[list_length(rule->lhs)] : NO_FIELD};
	return NULL;
}

/* The same where such a path is an error.  Returns false if there are no rows to tell by. */
bool
rule_encode_for_sheet(const Sheet *sheet, const Rule *rule, CodedRule *coded)
{
	const FieldName *absent = rule_encode(sheet->encoder, rule, coded);

	if (absent != NULL && sheet->columns.nrows > 0)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("none of the rows read from relation \"%s\" has a value in %s",
				   get_rel_name(sheet->encoder->scope->relid), field_name_format(absent)),
			errhint(
				"cod3_schema() lists the paths of a column. An object is not a value, but the paths inside it are."));
	return absent == NULL;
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
	return rule_text(coded_rule_lhs(encoder, rule),
					 rule->rhs != NO_FIELD ? encoder->fields[rule->rhs].name : NULL);
}

CodedRule
coded_rule_copy(Budget *budget, const CodedRule *rule)
{
	CodedRule copy = {rule->nlhs, budget_resize(budget, NULL, (rule->nlhs + 1) * sizeof(int)),
					  rule->rhs};

	for (int i = 0; i < rule->nlhs; i++)
		copy.lhs[i] = rule->lhs[i];
	return copy;
}

/* Is the field on the left side? */
bool
coded_rule_reads(const CodedRule *rule, int field)
{
	for (int i = 0; i < rule->nlhs; i++)
		if (rule->lhs[i] == field)
			return true;
	return false;
}
