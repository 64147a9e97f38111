/*
 * cell_repairs.c
 *	  The repairs that a value needs whatever the rest of its row holds.
 *
 * A placeholder should be NULL, and any other value should be in its field's style, with no spaces
 * around it.  Each distinct value is judged once, by what the table showed when this was created.
 * So a monitor's row is mended the same way when it leaves as when it came.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "fields/characters.h"
#include "fields/json_text.h"
#include "fields/markers.h"
#include "repairs/cell_repairs.h"
#include "repairs/coded_reading.h"
#include "schema/field.h"
#include "styles/field_style.h"

/* A style is learnt from this many rows, which gives its share to within 3%. */
#define SAMPLED_ROWS 1000

/* No value in a style is longer than this, so no more of one is kept in the sample. */
#define MAX_SAMPLED_BYTES 256

/* The most that a style takes to learn from the sample. */
#define BYTES_TO_LEARN ((Size) 1 << 20)

/* The chances that a placeholder was meant as no value, rather than as an answer of its own. */
#define CONFIDENCE_IN_CERTAIN_MARKER 0.98
#define CONFIDENCE_IN_MARKER_AMONG_TYPED 0.95
#define CONFIDENCE_IN_BLANK 0.9
#define CONFIDENCE_IN_OTHER_MARKER 0.7

/*
 * A word such as "empty" may tell a state, and one "Unknown" among other words may be a name.  That
 * they hide no type or rule is reason to pass over them, but not to erase them.
 */
#define CONFIDENCE_IN_WORD_WITH_MEANING 0.4

/*
 * If so many rows have a text with the same spaces around it, and none without, that is how it is
 * known, perhaps to other tables as well.  The confidence in trimming it is then multiplied.
 */
#define ROWS_OF_ESTABLISHED_TEXT 3
#define CONFIDENCE_IN_TRIMMING_ESTABLISHED 0.4

/* If this share of the values begin with several spaces, those show the levels of an outline. */
#define MIN_INDENTED_SHARE 0.1

typedef struct FieldRepairs
{
	bool concerned;		   /* false if no row can need any */
	bool has_replacements; /* among the values that have been judged */
	bool rewrites;		   /* false if only placeholders are replaced */
	const StyleKind *kind;
	void *style; /* may be NULL */
	double confidence_in_trimming;
	PagedArray *rows; /* by code, up to "ncounted" */
	Code ncounted;

	/*
	 * Most values have no replacement, and rows ask at random, which the flags are small enough
	 * for.
	 */
	PagedArray *is_replaced;  /* by code, up to "njudged" */
	PagedArray *replacements; /* by code, up to the last that is replaced */
	Code njudged;

	ColumnLimits limits;
	bool limits_are_known;
} FieldRepairs;

struct CellRepairs
{
	Budget *budget;
	Pager *pager;
	const Encoder *encoder;
	CodedReading *reading;
	MemoryContext scratch;
	int nfields;
	FieldRepairs fields[FLEXIBLE_ARRAY_MEMBER];
};

/* What MongoDB's extended JSON wraps was written by a program, and must stay as that reads it. */
static bool
is_wrapped(const Encoder *encoder, int field)
{
	const PathNode *path = encoder_field(encoder, field)->path;

	return path_unwrapped(path) != path;
}

/* Is every string one of its values, so that one can be written with no type's input function? */
bool
field_takes_any_text(const Encoder *encoder, int field)
{
	const ScopeColumn *column = encoder_field(encoder, field)->column;

	return (column->is_document && !is_wrapped(encoder, field)) || column->type == TEXTOID ||
		   column->type == VARCHAROID || column->type == BPCHAROID;
}

/* A string's text is not copied, and lasts only until the coder is used for another. */
static WrittenValue
written_value(const Coder *coder, Code code)
{
	bool is_json;

	if (coder_is_string(coder, code))
		return (WrittenValue){coder_string(coder, code), true};
	return (WrittenValue){cstring_image(coder_text(coder, code, &is_json)), false};
}

/* Each stretch of rows gives one, and not always its first, since rows often come in cycles. */
static RowId
sampled_row(RowId nrows, int nwanted, int i)
{
	RowId first = (RowId) ((uint64) nrows * i / nwanted);
	RowId end = (RowId) ((uint64) nrows * (i + 1) / nwanted);

	return first + murmurhash32(i) % (end - first);
}

/* What a sample shows about the spaces around a field's values. */
typedef struct Spacing
{
	int count;
	Size width; /* of the first */
	int nalike; /* that have this width */
	int ntrimmed;
	int nindented;
} Spacing;

/* Returns a trimmed copy. */
static WrittenValue
take_sample(Spacing *spacing, WrittenValue value)
{
	Image trimmed = cursor_image(without_spaces(value.text));

	if (spacing->count++ == 0)
		spacing->width = value.text.length;
	spacing->nalike += value.text.length == spacing->width;
	spacing->nindented += trimmed.bytes - value.text.bytes > 1;
	spacing->ntrimmed += trimmed.length == value.text.length;
	if (trimmed.length > MAX_SAMPLED_BYTES)
		trimmed.length = pg_mbcliplen(trimmed.bytes, (int) trimmed.length, MAX_SAMPLED_BYTES);
	value.text = (Image){image_cstring(trimmed), trimmed.length};
	return value;
}

/* Samples the rows that have a value. */
static Spacing
sample_values(CellRepairs *cells, CodedTable *table, int field, WrittenValue *sample)
{
	const FieldRepairs *own = &cells->fields[field];
	const FieldFormat *format = coded_reading_format(cells->reading, field);
	RowId nrows = (RowId) (format->values + format->misfits);
	int nwanted = (int) Min(nrows, SAMPLED_ROWS);
	RowId passed = 0;
	Spacing spacing = {0};
	int count = 0;

	for (Code code = 1; count < nwanted; code++)
	{
		Assert(code <= own->ncounted);
		spend(&table->runtime, 4);
		if (!coded_reading_is_placeholder(cells->reading, field, code))
			passed += paged_word(own->rows, code);
		while (count < nwanted && sampled_row(nrows, nwanted, count) < passed)
			sample[count++] =
				take_sample(&spacing, written_value(encoder_coder(cells->encoder, field), code));
	}
	return spacing;
}

/* Spaces that indent values, or bring all to one width, are a style. */
static double
learn_trimming(const Spacing *spacing)
{
	if ((spacing->nalike == spacing->count && spacing->ntrimmed < spacing->count) ||
		spacing->nindented >= MIN_INDENTED_SHARE * spacing->count)
		return 0;
	return confidence_in_majority(spacing->ntrimmed, spacing->count);
}

static void
learn_style(CellRepairs *cells, CodedTable *table, int field, bool for_arrivals)
{
	FieldRepairs *own = &cells->fields[field];
	WrittenValue *sample = palloc(SAMPLED_ROWS * sizeof(WrittenValue));
	StyleEvidence evidence = {
		.name = path_step_name(path_named_step(encoder_field(cells->encoder, field)->path)),
		.format = coded_reading_format(cells->reading, field),
		.tally = coded_reading_tally(cells->reading, field),
		.sample = sample,
	};
	Spacing spacing;

	own->ncounted = encoder_count_values(cells->encoder, field);
	own->rows = coded_table_count_rows(table, field, cells->pager);

	spacing = sample_values(cells, table, field, sample);
	pager_give_way(cells->pager, BYTES_TO_LEARN);
	evidence.nsampled = spacing.count;
	own->rewrites = true;
	own->confidence_in_trimming = learn_trimming(&spacing);
	own->kind = style_kind_for(evidence.tally);
	if (own->kind != NULL && (for_arrivals || may_have_strays(evidence.tally)))
		own->style = own->kind->learn(cells->budget, &evidence);
	spend(&table->runtime, (Work) evidence.nsampled * (own->style != NULL ? 500 : 30));
}

/* Needs a transaction.  It is looked up once, and again after cell_repairs_forget_limits. */
const ColumnLimits *
cell_limits(CellRepairs *cells, int field)
{
	FieldRepairs *own = &cells->fields[field];

	if (!own->limits_are_known)
	{
		List *steps = encoder_field_name(cells->encoder, field).steps;

		own->limits = column_limits(cells->encoder->scope->relid,
									encoder_field(cells->encoder, field)->column->attnum,
									steps != NIL ? linitial(steps) : NULL);
		own->limits_are_known = true;
	}
	return &own->limits;
}

void
cell_repairs_forget_limits(CellRepairs *cells)
{
	for (int field = 0; field < cells->nfields; field++)
		cells->fields[field].limits_are_known = false;
}

/* A text of several lines may well end in a newline. */
static Rewriting
trim(const FieldRepairs *own, Coder *coder, Code code, Image trimmed)
{
	Code twin = coder_find_string(coder, trimmed);
	double confidence = own->confidence_in_trimming;

	if (memchr(trimmed.bytes, '\n', trimmed.length) != NULL)
		return (Rewriting){0};
	if (own->kind == NULL && code <= own->ncounted &&
		paged_word(own->rows, code) >= ROWS_OF_ESTABLISHED_TEXT &&
		(twin == NULL_CODE || twin > own->ncounted))
		confidence *= CONFIDENCE_IN_TRIMMING_ESTABLISHED;
	return (Rewriting){image_cstring(trimmed), true, confidence};
}

static Code
code_of_rewriting(Coder *coder, Rewriting rewriting)
{
	JsonbValue json;

	if (rewriting.is_string)
		return coder_code_string(coder, cstring_image(rewriting.text));
	jsonb_as_value(json_string_to_jsonb(rewriting.text), &json);
	return coder_code_json(coder, &json);
}

/* Where a column may refuse a new value, its strays are left to the rules, which give old ones. */
static Replacement
judge_format(CellRepairs *cells, int field, Code code)
{
	const FieldRepairs *own = &cells->fields[field];
	Coder *coder = encoder_coder(cells->encoder, field);
	Rewriting rewriting = {0};
	const ColumnLimits *limits;
	WrittenValue value;
	Size length;
	Code rewritten;

	if (own->style == NULL && !coder_is_string(coder, code))
		return (Replacement){code};
	value = written_value(coder, code);
	length = value.text.length;
	value.text = cursor_image(without_spaces(value.text));
	if (own->style != NULL)
		rewriting = own->kind->rewrite(own->style, value);
	if (rewriting.confidence == 0 && value.text.length < length)
		rewriting = trim(own, coder, code, value.text);
	if (rewriting.text == NULL || rewriting.confidence == 0)
		return (Replacement){code};

	limits = cell_limits(cells, field);
	if (limits->refusal != REFUSES_NOTHING || pg_mbstrlen(rewriting.text) > limits->max_characters)
		return (Replacement){code};
	rewritten = code_of_rewriting(coder, rewriting);
	return (Replacement){rewritten, rewritten != code ? rewriting.confidence : 0};
}

/*
 * Y and N are codes, and NA may be a third.  But a program that writes NA for no value does so
 * wherever one is missing, so a second field with it settles the matter.
 */
static bool
may_be_third_code(const CellRepairs *cells, int field, Marker marker)
{
	const SpellingTally *tally = coded_reading_tally(cells->reading, field);

	return (MARKER_BIT(marker) & CODE_MARKERS) != 0 &&
		   spelling_tally_sum(tally, SORT_BOOLEAN, SPELLED_INITIAL, 0) * 2 >
			   coded_reading_format(cells->reading, field)->values &&
		   coded_reading_count_fields_with(cells->reading, marker) < 2;
}

static double
confidence_in_placeholder(const CellRepairs *cells, int field, Code code)
{
	const FieldRepairs *own = &cells->fields[field];
	const Coder *coder = encoder_coder(cells->encoder, field);
	Marker marker;
	bool is_json;

	if (!coder_is_string(coder, code))
		return CONFIDENCE_IN_OTHER_MARKER;
	marker = find_marker(cstring_image(coder_text(coder, code, &is_json)));
	if (marker == MARKER_CERTAIN)
		return CONFIDENCE_IN_CERTAIN_MARKER;
	if (marker == MARKER_NAME || may_be_third_code(cells, field, marker))
		return CONFIDENCE_IN_WORD_WITH_MEANING;
	if (own->kind != NULL || coded_reading_format(cells->reading, field)->type != HIDDEN_NONE)
		return CONFIDENCE_IN_MARKER_AMONG_TYPED;
	if ((marker == MARKER_NONE || marker == MARKER_UNKNOWN) && code <= own->ncounted &&
		paged_word(own->rows, code) == 1)
		return CONFIDENCE_IN_WORD_WITH_MEANING;
	return marker == MARKER_BLANK ? CONFIDENCE_IN_BLANK : CONFIDENCE_IN_OTHER_MARKER;
}

static void
judge_next_value(CellRepairs *cells, int field)
{
	FieldRepairs *own = &cells->fields[field];
	MemoryContext caller = MemoryContextSwitchTo(cells->scratch);
	Code code = own->njudged + 1;
	Replacement replacement = {code};

	if (coded_reading_is_placeholder(cells->reading, field, code))
		replacement = (Replacement){NULL_CODE, confidence_in_placeholder(cells, field, code)};
	else if (own->rewrites)
		replacement = judge_format(cells, field, code);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(cells->scratch);

	if (own->replacements == NULL)
	{
		own->is_replaced = paged_array_create(cells->pager, sizeof(bool), 1);
		own->replacements = paged_array_create(cells->pager, sizeof(Replacement), 0);
	}
	*(bool *) paged_append(own->is_replaced) = replacement.code != code;
	if (replacement.code != code)
	{
		paged_array_resize(own->replacements, code + (Size) 1);
		*(Replacement *) paged_edit(own->replacements, code) = replacement;
	}
	own->njudged = code;
	own->has_replacements |= replacement.confidence > 0;
}

static void
judge_field(CellRepairs *cells, CodedTable *table, int field)
{
	FieldRepairs *own = &cells->fields[field];
	Code nvalues = encoder_count_values(cells->encoder, field);

	if (!own->rewrites && !coded_reading_has_placeholders(cells->reading, field))
		return;
	while (own->njudged < nvalues)
	{
		judge_next_value(cells, field);
		spend(&table->runtime, own->style != NULL ? 200 : 20);
	}
}

/*
 * The result needs only the table's encoder afterwards, and is freed with the budget.  This needs a
 * transaction.
 */
CellRepairs *
cell_repairs_create(Budget *budget, CodedTable *table, MendingOptions options)
{
	int nfields = table->columns.nfields;
	CellRepairs *cells =
		budget_zeroed(budget, offsetof(CellRepairs, fields) + nfields * sizeof(FieldRepairs));

	cells->budget = budget;
	cells->pager = pager_lasting(table->pager, budget);
	cells->encoder = table->encoder;
	cells->reading = coded_reading_create(budget, table);
	cells->scratch = AllocSetContextCreate(budget->context, "cod3 cell", 0,
										   ALLOCSET_DEFAULT_INITSIZE, ALLOCSET_DEFAULT_INITSIZE);
	cells->nfields = nfields;
	for (int field = 0; field < nfields; field++)
	{
		MemoryContext caller;

		if (is_wrapped(table->encoder, field))
			continue;
		caller = MemoryContextSwitchTo(cells->scratch);
		if (!options.only_placeholders && field_takes_any_text(table->encoder, field))
			learn_style(cells, table, field, options.for_arrivals);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(cells->scratch);
		judge_field(cells, table, field);
		cells->fields[field].concerned =
			options.for_arrivals || cells->fields[field].has_replacements;
	}
	return cells;
}

/* May any value of the field have a replacement? */
bool
cell_repairs_concern(const CellRepairs *cells, int field)
{
	return cells->fields[field].concerned;
}

/* Has any of its values so far? */
bool
cell_repairs_found(const CellRepairs *cells, int field)
{
	return cells->fields[field].has_replacements;
}

/* The code may be one that the encoder has gained since.  This needs a transaction. */
Replacement
cell_replacement(CellRepairs *cells, int field, Code code)
{
	FieldRepairs *own = &cells->fields[field];

	if (code == NULL_CODE || !own->concerned)
		return (Replacement){code};
	while (own->njudged < code)
		judge_next_value(cells, field);
	if (!paged_flag(own->is_replaced, code))
		return (Replacement){code};
	return *(const Replacement *) paged_get(own->replacements, code);
}
