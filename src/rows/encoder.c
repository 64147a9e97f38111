/*
 * encoder.c
 *	  Turns a scope's rows into rows of codes, one for each field.
 */
#include "compat.h"

#include "rows/encoder.h"

/* What PathState.field holds for a path that is not a field. */
#define NOT_YET (-1)
#define NEVER (-2)

/* A path tree is rebuilt when it has this many more paths than twice what it had then. */
#define MIN_STALE_PATHS 256

/* Up to this many rows, the dictionaries are taken to fit the processor's cache. */
#define MAX_CACHED_ROWS 500000

typedef struct PathState
{
	int field;
	int64 surveyed; /* rows with a value, as encoder_survey counted them */
} PathState;

struct EncodedColumn
{
	Encoder *encoder;
	int index;
	PathTree *tree; /* NULL for an ordinary column, whose one state is ROOT_PATH's */
	PathState *states;
	Size nstates;
	PathNumber stale_at;
	int64 copies; /* of the row being encoded */
};

static PathState *
path_state(EncodedColumn *column, PathNumber path)
{
	Size known = column->nstates;

	if (path < known)
		return &column->states[path];
	column->states = budget_reserve(column->encoder->budget, column->states, &column->nstates,
									(Size) path + 1, sizeof(PathState));
	while (known < column->nstates)
		column->states[known++] = (PathState){.field = NOT_YET};
	return &column->states[path];
}

static int
add_field(Encoder *encoder, int index, PathNumber path)
{
	const ScopeColumn *column = &encoder->scope->columns[index];
	PathTree *tree = encoder->columns[index].tree;
	FieldName name = {column->name, tree != NULL ? path_tree_steps(tree, path) : NIL};

	if (encoder->nfields == MAX_FIELDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot analyze more than %d fields", MAX_FIELDS),
				errdetail("Column \"%s\" has too many paths, among them %s.", column->name,
						  field_name_format(&name)),
				hint_ways_out(
					encoder->budget->function, "Leave out",
					"rare paths with min_support, an object whose keys are data with exclude,"
					" other kinds of document with filter, all but the paths you want with fields",
					NULL));

	encoder->fields = budget_reserve(encoder->budget, encoder->fields, &encoder->capacity,
									 encoder->nfields + 1, sizeof(EncodedField));
	encoder->fields[encoder->nfields] = (EncodedField){
		.column = index,
		.path = path,
		.name = MemoryContextStrdup(encoder->budget->context, field_name_format(&name)),
		.coder = tree != NULL ? coder_for_json(encoder->budget)
							  : coder_for_type(encoder->budget, column->type, column->collation),
	};
	path_state(&encoder->columns[index], path)->field = encoder->nfields;
	return encoder->nfields++;
}

/* The scope must outlast the encoder. */
Encoder *
encoder_create(Budget *budget, const Scope *scope)
{
	Encoder *encoder = MemoryContextAllocZero(budget->context, sizeof(Encoder));

	encoder->budget = budget;
	encoder->scope = scope;
	encoder->arranged = true;
	encoder->row = MemoryContextAllocZero(budget->context, MAX_FIELDS * sizeof(Code));
	encoder->columns = budget_resize(budget, NULL, (scope->ncolumns + 1) * sizeof(EncodedColumn));
	for (int i = 0; i < scope->ncolumns; i++)
	{
		encoder->columns[i] = (EncodedColumn){encoder, i, .stale_at = MIN_STALE_PATHS};
		if (scope->columns[i].is_document)
			encoder->columns[i].tree = path_tree_create(budget, &scope->columns[i]);
		else
			add_field(encoder, i, ROOT_PATH);
	}
	return encoder;
}

static void
survey_leaf(void *arg, PathNumber path, const JsonbValue *value)
{
	path_state(arg, path)->surveyed++;
}

/* Counts a row's values, for encoder_require_support, without making fields of its paths. */
void
encoder_survey(Encoder *encoder, Row *row)
{
	for (int i = 0; i < encoder->scope->ncolumns; i++)
	{
		EncodedColumn *column = &encoder->columns[i];

		if (row->nulls[i])
			continue;
		if (column->tree != NULL)
			path_tree_walk(column->tree, row_document(row, &encoder->scope->columns[i]),
						   survey_leaf, column);
		else
			survey_leaf(column, ROOT_PATH, NULL);
	}
}

/* Rules out the fields that had a value in too small a share of the "nrows" rows surveyed. */
void
encoder_require_support(Encoder *encoder, int64 nrows, double min_support)
{
	for (int i = 0; i < encoder->scope->ncolumns && nrows > 0; i++)
	{
		EncodedColumn *column = &encoder->columns[i];

		for (Size path = 0; path < column->nstates; path++)
			if ((double) column->states[path].surveyed / (double) nrows < min_support)
				column->states[path].field = NEVER;
	}
	encoder->arranged = false;
}

static void
encode_leaf(void *arg, PathNumber path, const JsonbValue *value)
{
	EncodedColumn *column = arg;
	Encoder *encoder = column->encoder;
	int number = path_state(column, path)->field;
	EncodedField *field;

	if (number == NEVER)
		return;
	if (number == NOT_YET)
	{
		number = add_field(encoder, column->index, path);
		encoder->arranged = false;
	}
	field = &encoder->fields[number];
	encoder->row[number] = coder_code_json(field->coder, value);
	field->support += column->copies;
	if (field->support == 0)
		encoder->arranged = false;
}

/* Lets the cache misses of a row's lookups overlap. */
static void
expect_row(const Encoder *encoder, const Datum *values, const bool *nulls)
{
	for (const EncodedField *field = encoder->fields; field < encoder->fields + encoder->nfields;
		 field++)
		if (!nulls[field->column])
			coder_expect_datum(field->coder, values[field->column]);
}

/*
 * Encodes a row that is being added so many times, or taken away.  This may add fields, and may
 * leak into the current memory context.
 */
const Code *
encoder_encode(Encoder *encoder, Row *row, int64 copies)
{
	if (++encoder->nrows > MAX_CACHED_ROWS)
		expect_row(encoder, row->values, row->nulls);
	memset(encoder->row, 0, encoder->nfields * sizeof(Code));
	for (int i = 0; i < encoder->scope->ncolumns; i++)
	{
		EncodedColumn *column = &encoder->columns[i];

		if (row->nulls[i])
			continue;
		if (column->tree != NULL)
		{
			column->copies = copies;
			path_tree_walk(column->tree, row_document(row, &encoder->scope->columns[i]),
						   encode_leaf, column);
		}
		else if (column->states[ROOT_PATH].field != NEVER)
		{
			int number = column->states[ROOT_PATH].field;

			encoder->row[number] = coder_code_datum(encoder->fields[number].coder, row->values[i]);
		}
	}
	return encoder->row;
}

/* Forgets the paths that are not fields, so that keys which come and go leave nothing behind. */
static void
replant_tree(EncodedColumn *column)
{
	Encoder *encoder = column->encoder;
	PathTree *old = column->tree;

	column->tree = path_tree_create(encoder->budget, &encoder->scope->columns[column->index]);
	column->states = budget_resize(encoder->budget, column->states, 0);
	column->nstates = 0;
	for (int number = 0; number < encoder->nfields; number++)
	{
		EncodedField *field = &encoder->fields[number];

		if (field->column != column->index)
			continue;
		field->path = path_tree_find(column->tree, path_tree_steps(old, field->path));
		path_state(column, field->path)->field = number;
	}
	column->stale_at = path_tree_size(column->tree) * 2 + MIN_STALE_PATHS;
	path_tree_free(old);
}

static int
compare_fields(const void *a, const void *b, void *arg)
{
	const EncodedField *left = (const EncodedField *) arg + *(const int *) a;
	const EncodedField *right = (const EncodedField *) arg + *(const int *) b;

	return left->column != right->column ? left->column - right->column
										 : strcmp(left->name, right->name);
}

/* Returns the numbers of the fields that stay, in field order, and frees the others. */
static int *
surviving_fields(Encoder *encoder, int *count)
{
	int *survivors = palloc((encoder->nfields + 1) * sizeof(int));

	*count = 0;
	for (int number = 0; number < encoder->nfields; number++)
	{
		EncodedField *field = &encoder->fields[number];
		EncodedColumn *column = &encoder->columns[field->column];
		PathState *state = &column->states[field->path];

		if (state->field != NEVER && (column->tree == NULL || field->support != 0))
		{
			survivors[(*count)++] = number;
			continue;
		}
		if (state->field != NEVER)
			state->field = NOT_YET;
		coder_free(field->coder);
		pfree(field->name);
	}
	qsort_arg(survivors, *count, sizeof(int), compare_fields, encoder->fields);
	return survivors;
}

static void
renumber_fields(Encoder *encoder, const int *sources, int count)
{
	EncodedField *old = encoder->fields;

	encoder->capacity = count + 1;
	encoder->fields =
		budget_resize(encoder->budget, NULL, encoder->capacity * sizeof(EncodedField));
	memset(encoder->row, 0, encoder->nfields * sizeof(Code));
	encoder->nfields = count;
	for (int number = 0; number < count; number++)
	{
		EncodedField *field = &encoder->fields[number];

		*field = old[sources[number]];
		encoder->columns[field->column].states[field->path].field = number;
	}
	budget_resize(encoder->budget, old, 0);
}

/*
 * Puts the fields in order and drops the paths that no row has.  Every row that was taken away
 * must have been added by now.  Returns each field's former number, or NULL if none has moved.
 */
int *
encoder_arrange(Encoder *encoder)
{
	int *sources = NULL;

	if (!encoder->arranged)
	{
		int count;
		int unmoved = 0;

		sources = surviving_fields(encoder, &count);
		while (unmoved < count && sources[unmoved] == unmoved)
			unmoved++;
		if (unmoved < encoder->nfields)
			renumber_fields(encoder, sources, count);
		else
			sources = NULL;
		encoder->arranged = true;
	}
	return sources;
}

/* May be called between any two rows, but not after encoder_require_support. */
void
encoder_forget_stale_paths(Encoder *encoder)
{
	for (int i = 0; i < encoder->scope->ncolumns; i++)
	{
		EncodedColumn *column = &encoder->columns[i];

		if (column->tree != NULL && path_tree_size(column->tree) > column->stale_at)
			replant_tree(column);
	}
}

FieldName
encoder_field_name(const Encoder *encoder, int field)
{
	const EncodedField *own = &encoder->fields[field];
	const PathTree *tree = encoder->columns[own->column].tree;

	return (FieldName){encoder->scope->columns[own->column].name,
					   tree != NULL ? path_tree_steps(tree, own->path) : NIL};
}

/* The number of a field, or -1 if it is none of the encoder's. */
int
encoder_find(const Encoder *encoder, const FieldName *name)
{
	for (int field = 0; field < encoder->nfields; field++)
	{
		FieldName own = encoder_field_name(encoder, field);

		if (field_name_equals(&own, name))
			return field;
	}
	return -1;
}

static bool
has_field_below(const Encoder *encoder, int index, const List *steps)
{
	for (int number = 0; number < encoder->nfields; number++)
		if (encoder->fields[number].column == index &&
			path_begins_with(
				path_tree_steps(encoder->columns[index].tree, encoder->fields[number].path), steps))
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
			if (lfirst(cell) != NIL && !has_field_below(encoder, i, lfirst(cell)))
				ereport(NOTICE,
						errmsg("path %s is left out, because too few rows have a value there",
							   field_name_format(&(FieldName){column->name, lfirst(cell)})),
						errhint("cod3_schema() lists the paths of a column."));
	}
}
