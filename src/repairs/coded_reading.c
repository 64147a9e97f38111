/*
 * coded_reading.c
 *	  The format of each field of a coded table, and which of its codes are placeholders.
 *
 * A coded table holds what the cells hold, since a statement must match that.  Whoever judges its
 * rows first clears the placeholders, which then count as NULLs.  Each distinct value is read once.
 *
 * Reading all the values of a field can cost more than finding the table's rules.  So a field in
 * which nothing could be a placeholder is not read until someone asks for its format.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "fields/cursor.h"
#include "repairs/coded_reading.h"
#include "rows/coded_value.h"
#include "schema/field.h"
#include "support/pinned_settings.h"

#define VALUES_PER_POLL 64

typedef struct FieldCodes
{
	ColumnType type;
	PagedArray
		*counts; /* the rows of each code that there was; NULL once the field has been read */
	Size ncounts;

	SpellingTally tally;
	FieldFormat format;
	PagedArray *is_placeholder; /* by code, as far as those have been read */
	List *placeholders;			/* their codes */
} FieldCodes;

struct CodedReading
{
	Budget *budget;
	Pager *pager;
	const Encoder *encoder;
	MemoryContext scratch;
	int nfields;
	FieldCodes *fields;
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
	MemoryContextReset(reading->scratch);
	if (code % VALUES_PER_POLL == 0)
		budget_poll(reading->budget);
	return spelling;
}

/* The values must be taken in the order of their codes. */
static void
note_next_code(const CodedReading *reading, FieldCodes *own, bool is_placeholder)
{
	if (is_placeholder)
	{
		MemoryContext caller = MemoryContextSwitchTo(reading->budget->context);

		own->placeholders = lappend_int(own->placeholders, (int) own->is_placeholder->count);
		MemoryContextSwitchTo(caller);
	}
	*(bool *) paged_append(own->is_placeholder) = is_placeholder;
}

/* Returns the field with its format chosen. */
static FieldCodes *
read_field(const CodedReading *reading, int field)
{
	FieldCodes *own = &reading->fields[field];
	PagedArray *spellings;

	Assert(field < reading->nfields);
	if (own->counts == NULL)
		return own;
	spellings = paged_array_create(reading->pager, sizeof(Spelling), own->ncounts);
	for (Code code = 1; code < own->ncounts; code++)
	{
		Spelling spelling = spelling_of_code(reading, field, code);
		uint32 rows = paged_word(own->counts, code);

		*(Spelling *) paged_edit(spellings, code) = spelling;
		if (rows > 0)
			spelling_tally_count(&own->tally, reading->budget, spelling, rows);
	}
	own->format = choose_path_format(encoder_field(reading->encoder, field)->path, &own->tally);
	own->is_placeholder = paged_array_create(reading->pager, sizeof(bool), 1);
	for (Code code = 1; code < own->ncounts; code++)
		note_next_code(reading, own,
					   format_verdict(&own->format, *(const Spelling *) paged_get(
														spellings, code)) == READ_PLACEHOLDER);
	paged_array_free(spellings);
	paged_array_free(own->counts);
	own->counts = NULL;
	return own;
}

/* Only a marker or a zero can be a placeholder, and most values show at once that they are not. */
static bool
is_plainly_value(const CodedReading *reading, int field, Code code)
{
	const Coder *coder = encoder_coder(reading->encoder, field);
	uint64 word = 0;
	ValueImage value = coder_image(coder, code, &word);
	Size zeros = 0;

	if (reading->fields[field].type.kind == VALUE_INTEGER)
		return word != 0;
	if ((value.method != EQUAL_BYTES && value.method != EQUAL_PADDED) ||
		!coder_is_string(coder, code))
		return false;
	while (zeros < value.image.length && is_one_of(value.image.bytes[zeros], "0.,+- "))
		zeros++;
	return zeros < value.image.length && find_marker(value.image) == NO_MARKER;
}

static bool
may_be_placeholder(const CodedReading *reading, int field, Code code)
{
	Spelling spelling;

	if (is_plainly_value(reading, field, code))
		return false;
	spelling = spelling_of_code(reading, field, code);
	return spelling_may_be_placeholder(spelling) ||
		   (spelling.sort == SORT_NUMBER && (spelling.traits & AMOUNT_ZERO) != 0);
}

/* The columns of these types have the most values, and it would be dear to try each. */
static bool
has_room_for_placeholders(Oid type)
{
	return type != TIMESTAMPOID && type != TIMESTAMPTZOID && type != DATEOID && type != UUIDOID;
}

static void
survey_field(CodedReading *reading, CodedTable *table, int field)
{
	const ScopeColumn *column = encoder_field(table->encoder, field)->column;
	FieldCodes *own = &reading->fields[field];

	if (!column->is_document)
		own->type = column_type(column->type, column->collation);
	own->counts = coded_table_count_rows(table, field, reading->pager);
	own->ncounts = own->counts->count;

	/* A filter reads the table's row, so it could not leave out the placeholders of elements. */
	if (!has_room_for_placeholders(column->type) ||
		encoder_field(table->encoder, field)->path->group != NULL)
		return;
	for (Code code = 1; code < own->ncounts && own->counts != NULL; code++)
	{
		if (may_be_placeholder(reading, field, code))
			read_field(reading, field);
		spend(&table->runtime, 10);
	}
}

/*
 * Chooses the formats by a table's rows.  The reading needs only the encoder afterwards, and is
 * right until that renumbers its fields or values.
 */
CodedReading *
coded_reading_create(Budget *budget, CodedTable *table)
{
	int nfields = table->columns.nfields;
	CodedReading *reading = budget_zeroed(budget, sizeof(CodedReading));

	reading->budget = budget;
	reading->pager = pager_lasting(table->pager, budget);
	reading->encoder = table->encoder;
	reading->scratch =
		AllocSetContextCreate(budget->context, "cod3 coded values", ALLOCSET_SMALL_SIZES);
	reading->nfields = nfields;
	reading->fields = budget_zeroed(budget, (nfields + 1) * sizeof(FieldCodes));
	for (int field = 0; field < nfields; field++)
		survey_field(reading, table, field);
	return reading;
}

const FieldFormat *
coded_reading_format(const CodedReading *reading, int field)
{
	return &read_field(reading, field)->format;
}

const SpellingTally *
coded_reading_tally(const CodedReading *reading, int field)
{
	return &read_field(reading, field)->tally;
}

/* Unlike asking for the format, this reads no field. */
bool
coded_reading_has_placeholders(const CodedReading *reading, int field)
{
	return reading->fields[field].format.placeholders > 0;
}

/* Counts the fields in which a marker is a placeholder.  It must not be one in every field. */
int
coded_reading_count_fields_with(const CodedReading *reading, Marker marker)
{
	int count = 0;

	Assert((MARKER_BIT(marker) & CERTAIN_MARKERS) == 0);
	for (int field = 0; field < reading->nfields; field++)
		count += (reading->fields[field].format.markers & MARKER_BIT(marker)) != 0;
	return count;
}

/* A code that the encoder has gained since is judged by the same format.  A new field has none. */
bool
coded_reading_is_placeholder(CodedReading *reading, int field, Code code)
{
	FieldCodes *own;

	if (code == NULL_CODE || field >= reading->nfields)
		return false;
	if (reading->fields[field].counts != NULL &&
		(code < reading->fields[field].ncounts || is_plainly_value(reading, field, code)))
		return false;
	own = read_field(reading, field);
	for (Code next = (Code) own->is_placeholder->count; next <= code; next++)
		note_next_code(reading, own,
					   !is_plainly_value(reading, field, next) &&
						   format_verdict(&own->format, spelling_of_code(reading, field, next)) ==
							   READ_PLACEHOLDER);
	return paged_flag(own->is_placeholder, code);
}

/* Puts NULL_CODE for each placeholder in the table that was read. */
void
coded_reading_clear(CodedReading *reading, CodedTable *table)
{
	Assert(table->encoder == reading->encoder && table->columns.nfields == reading->nfields);
	for (int field = 0; field < reading->nfields; field++)
	{
		if (!coded_reading_has_placeholders(reading, field))
			continue;
		for (RowId row = 0; row < table->columns.nrows; row++)
		{
			if (coded_reading_is_placeholder(reading, field, coded_table_code(table, field, row)))
				coded_table_set_code(table, field, row, NULL_CODE);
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
