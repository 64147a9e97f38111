/*
 * coded_reading.c
 *	  The format of each field of a coded table, and which of its codes are placeholders.
 *
 * A coded table holds what the cells hold, since a statement must match that.  Whoever judges its
 * rows first clears the placeholders, which then count as NULLs.  Each distinct value is read once.
 */
#include "compat.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "repairs/coded_reading.h"
#include "rows/coded_value.h"
#include "schema/field.h"
#include "support/pinned_settings.h"

/* Reading a value takes about this much work, and what it leaks is freed after so many. */
#define VALUE_WORK 50
#define VALUES_PER_RESET 64

typedef struct FieldCodes
{
	SpellingTally tally;
	FieldFormat format;
	ColumnType type;
	bool *is_placeholder; /* by code */
	Size nknown;		  /* the codes below this have been read */
	Size capacity;
	List *placeholders; /* their codes */
} FieldCodes;

struct CodedReading
{
	Budget *budget;
	const Encoder *encoder;
	MemoryContext scratch;
	int nfields;
	FieldCodes fields[FLEXIBLE_ARRAY_MEMBER];
};

static Spelling
spelling_of_code(const CodedReading *reading, int field, Code code)
{
	const ColumnType *type = &reading->fields[field].type;
	MemoryContext caller = MemoryContextSwitchTo(reading->scratch);
	Spelling spelling;
	Value value;

	coder_value(encoder_coder(reading->encoder, field), code, type, &value);
	spelling = spelling_of(&value, type);
	MemoryContextSwitchTo(caller);
	if (code % VALUES_PER_RESET == 0)
		MemoryContextReset(reading->scratch);
	return spelling;
}

/* The values must be taken in the order of their codes. */
static void
judge_next_code(CodedReading *reading, FieldCodes *own, Spelling spelling)
{
	own->is_placeholder = budget_reserve(reading->budget, own->is_placeholder, &own->capacity,
										 own->nknown + 1, sizeof(bool));
	own->is_placeholder[own->nknown] = format_verdict(&own->format, spelling) == READ_PLACEHOLDER;
	if (own->is_placeholder[own->nknown])
	{
		MemoryContext caller = MemoryContextSwitchTo(reading->budget->context);

		own->placeholders = lappend_int(own->placeholders, (int) own->nknown);
		MemoryContextSwitchTo(caller);
	}
	own->nknown++;
}

static void
read_field(CodedReading *reading, CodedTable *table, int field)
{
	const TableField *base = encoder_field(table->encoder, field);
	FieldCodes *own = &reading->fields[field];
	Size nvalues = encoder_count_values(table->encoder, field);
	uint32 *counts = coded_table_count_values(table, field);
	Spelling *spellings = runtime_resize(&table->runtime, NULL, nvalues + 1, sizeof(Spelling));

	if (!base->column->is_document)
		own->type = column_type(base->column->type, base->column->collation);
	for (Code code = 1; code <= nvalues; code++)
	{
		spellings[code] = spelling_of_code(reading, field, code);
		if (counts[code] > 0)
			spelling_tally_count(&own->tally, reading->budget, spellings[code], counts[code]);
		spend(&table->runtime, VALUE_WORK);
	}
	own->format = choose_path_format(base->path, &own->tally);
	own->nknown = 1;
	for (Code code = 1; code <= nvalues; code++)
	{
		judge_next_code(reading, own, spellings[code]);
		spend(&table->runtime, 4);
	}
	runtime_free(&table->runtime, spellings);
	runtime_free(&table->runtime, counts);
}

/*
 * Chooses the formats by a table's rows.  The reading needs only the encoder afterwards, and is
 * right until that renumbers its fields or values.
 */
CodedReading *
coded_reading_create(Budget *budget, CodedTable *table)
{
	int nfields = table->columns.nfields;
	CodedReading *reading =
		budget_zeroed(budget, offsetof(CodedReading, fields) + nfields * sizeof(FieldCodes));

	reading->budget = budget;
	reading->encoder = table->encoder;
	reading->scratch =
		AllocSetContextCreate(budget->context, "cod3 coded values", ALLOCSET_SMALL_SIZES);
	reading->nfields = nfields;
	for (int field = 0; field < nfields; field++)
		read_field(reading, table, field);
	return reading;
}

const FieldFormat *
coded_reading_format(const CodedReading *reading, int field)
{
	Assert(field < reading->nfields);
	return &reading->fields[field].format;
}

const SpellingTally *
coded_reading_tally(const CodedReading *reading, int field)
{
	Assert(field < reading->nfields);
	return &reading->fields[field].tally;
}

/* A code that the encoder has gained since is judged by the same format.  A new field has none. */
bool
coded_reading_is_placeholder(CodedReading *reading, int field, Code code)
{
	FieldCodes *own;

	if (code == NULL_CODE || field >= reading->nfields)
		return false;
	own = &reading->fields[field];
	while (own->nknown <= code)
		judge_next_code(reading, own, spelling_of_code(reading, field, (Code) own->nknown));
	return own->is_placeholder[code];
}

/* Puts NULL_CODE for each placeholder in the table that was read. */
void
coded_reading_clear(CodedReading *reading, CodedTable *table)
{
	Assert(table->encoder == reading->encoder && table->columns.nfields == reading->nfields);
	for (int field = 0; field < reading->nfields; field++)
	{
		Code *codes = table->columns.codes[field];

		if (reading->fields[field].format.placeholders == 0)
			continue;
		for (RowId row = 0; row < table->columns.nrows; row++)
		{
			if (coded_reading_is_placeholder(reading, field, codes[row]))
				codes[row] = NULL_CODE;
			spend(&table->runtime, 2);
		}
	}
}

/*
 * Returns a filter that passes the rows with no placeholder in some fields, for the functions that
 * know none, or NULL if those fields have none.  It lists the placeholders that have been seen.
 */
char *
coded_reading_filter(const CodedReading *reading, const List *fields)
{
	StringInfo matches = makeStringInfo();
	int level = pin_expression_settings();
	ListCell *field;
	ListCell *code;

	foreach(field, fields)
		foreach(code, reading->fields[lfirst_int(field)].placeholders)
		{
			CodedValue value =
				coded_value_of(reading->encoder, lfirst_int(field), lfirst_int(code));

			appendStringInfo(matches, "%s%s", matches->len > 0 ? " OR " : "",
							 coded_value_match_sql(&value));
		}
	AtEOXact_GUC(true, level);
	return matches->len > 0 ? psprintf("(%s) IS NOT TRUE", matches->data) : NULL;
}
