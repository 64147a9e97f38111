/*
 * encoder.c
 *	  Turns a scope's rows into rows of codes, one for each field.
 */
#include "compat.h"

#include "rows/encoder.h"

/* Up to this many rows, the dictionaries are taken to fit the processor's cache. */
#define MAX_CACHED_ROWS 500000

static void
begin_field(void *arg, FieldTable *table, TableField *field)
{
	Encoder *encoder = arg;
	const ScopeColumn *column = field->column;
	CodedField *coded = (CodedField *) field;

	field_table_name(table, field);
	if (field->number == MAX_FIELDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot analyze more than %d fields", MAX_FIELDS),
				field_table_explain_width(table, "rare paths with min_support,"
												 " unlike documents with filter,"
												 " all but the paths you want with fields"));
	if (column->is_document)
		coded->coder = coder_for_json(encoder->budget);
	else
	{
		coded->coder = coder_for_type(encoder->budget, column->type, column->collation);
		encoder->columns[encoder->ncolumns++] = coded;
	}
}

static void
end_field(void *arg, FieldTable *table, TableField *field)
{
	coder_free(((CodedField *) field)->coder);
}

/* The scope must outlast the encoder. */
Encoder *
encoder_create(Budget *budget, const Scope *scope)
{
	Encoder *encoder = MemoryContextAllocZero(budget->context, sizeof(Encoder));

	encoder->budget = budget;
	encoder->scope = scope;
	encoder->row = MemoryContextAllocZero(budget->context, MAX_FIELDS * sizeof(Code));
	encoder->columns = budget_resize(budget, NULL, scope->ncolumns * sizeof(CodedField *));
	encoder->finder = leaf_finder_for(scope, budget);
	encoder->table =
		field_table_create(budget, encoder->finder->walk.tree,
						   (FieldOwner){sizeof(CodedField), begin_field, end_field, encoder});
	return encoder;
}

/* The path is held for good, so that its number stays its own. */
static void
survey_path(Encoder *encoder, PathNode *path)
{
	Size known = encoder->survey_capacity;

	if (path->number >= known)
	{
		encoder->survey =
			budget_reserve(encoder->budget, encoder->survey, &encoder->survey_capacity,
						   (Size) path->number + 1, sizeof(int64));
		memset(encoder->survey + known, 0, (encoder->survey_capacity - known) * sizeof(int64));
	}
	if (encoder->survey[path->number]++ == 0)
		path->holders++;
}

/*
 * Before any row is encoded, counts one for encoder_require_support.  There may be millions of rare
 * paths, so each gets one count and no field.  The encoder must have its tree to itself.
 */
void
encoder_survey(Encoder *encoder, Row *row)
{
	Assert(encoder->nrows == 0 && encoder->scope->finder == NULL);
	encoder->nsurveyed++;
	for (int i = 0; i < encoder->ncolumns; i++)
		if (!row->nulls[encoder->columns[i]->base.column->position])
			survey_path(encoder, encoder->columns[i]->base.path);
	leaf_finder_read(encoder->finder, row);
	foreach_leaf(leaf, encoder->finder) survey_path(encoder, leaf->path);
}

static inline bool
has_support(const Encoder *encoder, const PathNode *path)
{
	return encoder->nsurveyed == 0 ||
		   (path->number < encoder->survey_capacity &&
			(double) encoder->survey[path->number] / (double) encoder->nsurveyed >=
				encoder->min_support);
}

/* Rules out the fields that had a value in too small a share of the rows surveyed. */
void
encoder_require_support(Encoder *encoder, double min_support)
{
	int nkept = 0;

	Assert(min_support > 0);
	encoder->min_support = min_support;
	for (int i = 0; i < encoder->ncolumns; i++)
	{
		CodedField *column = encoder->columns[i];

		if (has_support(encoder, column->base.path))
			encoder->columns[nkept++] = column;
		else
			field_table_drop(encoder->table, &column->base);
	}
	encoder->ncolumns = nkept;
}

/* Lets the cache misses of a row's lookups overlap. */
static void
expect_columns(const Encoder *encoder, const Row *row)
{
	for (int i = 0; i < encoder->ncolumns; i++)
	{
		const CodedField *column = encoder->columns[i];
		int position = column->base.column->position;

		if (!row->nulls[position])
			coder_expect_datum(column->coder, row->values[position]);
	}
}

static inline void
encode_columns(const Encoder *encoder, const Row *row)
{
	CodedField *const *end = encoder->columns + encoder->ncolumns;
	const Datum *values = row->values;
	const bool *nulls = row->nulls;
	Code *codes = encoder->row;

	for (CodedField *const *column = encoder->columns; column < end; column++)
	{
		int position = (*column)->base.column->position;

		if (!nulls[position])
			codes[(*column)->base.number] = coder_code_datum((*column)->coder, values[position]);
	}
}

static inline bool
is_admitted(const Encoder *encoder, const PathNode *path)
{
	return encoder->admits_path == NULL || field_table_find(encoder->table, path) != NULL ||
		   encoder->admits_path(encoder->admits_arg, path);
}

/* The row's elements all have the same columns. */
static void
encode_shared_columns(const Encoder *encoder, const Row *row)
{
	uint64 holder = row_element_at(row, 0)->number;

	for (int i = 0; i < encoder->ncolumns; i++)
	{
		const CodedField *column = encoder->columns[i];
		int position = column->base.column->position;

		if (!row->nulls[position])
			encoder->row[column->base.number] =
				coder_code_once(column->coder, holder, row->values[position], NULL);
	}
}

static inline Code
code_leaf(Coder *coder, const Row *row, const PathLeaf *leaf)
{
	if (row->element == NULL)
		return coder_code_json(coder, &leaf->value);
	return coder_code_once(coder, row_element_at(row, path_steps_to_element(leaf->path))->number, 0,
						   &leaf->value);
}

static inline void
encode_paths(Encoder *encoder, Row *row, int64 copies)
{
	FieldTable *table = encoder->table;

	leaf_finder_read(encoder->finder, row);
	field_table_begin_row(table, copies);
	foreach_leaf(leaf, encoder->finder)
	{
		const CodedField *coded;

		if (!has_support(encoder, leaf->path) || !is_admitted(encoder, leaf->path))
			continue;
		coded = (const CodedField *) count_leaf(table, leaf);
		encoder->row[coded->base.number] = code_leaf(coded->coder, row, leaf);
	}
}

/*
 * Encodes a row that is being added so many times, or taken away.  This may add fields, and may
 * leak into the current memory context.
 */
const Code *
encoder_encode(Encoder *encoder, Row *row, int64 copies)
{
	if (++encoder->nrows > MAX_CACHED_ROWS || encoder->has_large_dictionaries)
		expect_columns(encoder, row);
	memset(encoder->row, 0, encoder_width(encoder) * sizeof(Code));
	if (row->element == NULL)
		encode_columns(encoder, row);
	else
		encode_shared_columns(encoder, row);
	encode_paths(encoder, row, copies);
	return encoder->row;
}

/* Takes away a row by its codes, in place of encoding it again. */
void
encoder_forget(Encoder *encoder, const Code *row)
{
	if (encoder_width(encoder) == encoder->ncolumns)
		return;
	field_table_begin_row(encoder->table, -1);
	for (int number = 0; number < encoder_width(encoder); number++)
	{
		CodedField *field = (CodedField *) encoder->table->fields[number];

		if (field->base.column->is_document && row[number] != NULL_CODE)
			field_table_count(encoder->table, &field->base,
							  kind_of_json_type(coder_json_type(field->coder, row[number])));
	}
}

/*
 * Encodes a plain batch of a scope without documents.  The codes are by field and then by row, in
 * the current memory context.
 */
Code **
encoder_encode_batch(Encoder *encoder, const ColumnBatch *batch)
{
	Code **codes = palloc(encoder->ncolumns * sizeof(Code *));
	Code *space = palloc((Size) encoder->ncolumns * batch->nrows * sizeof(Code));

	Assert(batch->is_plain && encoder->ncolumns == encoder_width(encoder));
	for (int i = 0; i < encoder->ncolumns; i++, space += batch->nrows)
	{
		const CodedField *column = encoder->columns[i];

		codes[column->base.number] = space;
		coder_code_run(column->coder, batch->columns[column->base.column->position], batch->nrows,
					   space);
	}
	encoder->nrows += batch->nrows;
	return codes;
}

/*
 * Puts the fields in order and drops the paths that no row has.  Every row that was taken away
 * must have been added by now.  Returns each field's former number, or NULL if nothing has changed.
 */
int *
encoder_arrange(Encoder *encoder)
{
	int width = encoder_width(encoder);
	int *sources = field_table_arrange(encoder->table);

	if (sources != NULL)
		memset(encoder->row, 0, width * sizeof(Code));
	return sources;
}

List *
encoder_field_names(const Encoder *encoder)
{
	List *names = NIL;

	for (int field = 0; field < encoder_width(encoder); field++)
		names = lappend(names, encoder_field(encoder, field)->name);
	return names;
}

/* The number of a field, or NO_FIELD if it is none of the encoder's. */
int
encoder_find(const Encoder *encoder, const FieldName *name)
{
	const PathNode *path = path_find(encoder->table->tree, name);
	const TableField *field = path != NULL ? field_table_find(encoder->table, path) : NULL;

	return field != NULL ? field->number : NO_FIELD;
}

static bool
has_field_within(const Encoder *encoder, const FieldName *name)
{
	const PathNode *path = path_find(encoder->table->tree, name);

	for (int field = 0; path != NULL && field < encoder_width(encoder); field++)
		if (path_contains(path, encoder_field(encoder, field)->path))
			return true;
	return false;
}

/* A path that was asked for and gave no field may well be mistyped. */
void
encoder_mention_absent_paths(const Encoder *encoder)
{
	for (int i = 0; i < encoder->scope->ncolumns; i++)
	{
		const ScopeColumn *column = &encoder->scope->columns[i];
		ListCell *cell;

		foreach(cell, column->kept)
		{
			FieldName name = {column->name, lfirst(cell)};

			if (name.steps != NIL && !has_field_within(encoder, &name))
				ereport(NOTICE,
						errmsg("path %s is left out, because too few rows have a value there",
							   field_name_format(&name)),
						errhint("cod3_schema() lists the paths of a column."));
		}
	}
}
