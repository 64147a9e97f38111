/*
 * kinds.c
 *	  Splits the rows of a shape into kinds, by the field that tells which other fields they have.
 *
 * That field is chosen on a sample.  All else comes from a scan of every row, and so is exact.
 */
#include "compat.h"

#include "utils/json.h"

#include "fields/value_sql.h"
#include "schema/discriminator.h"
#include "schema/kinds.h"
#include "schema/presence_sample.h"

/* A field with more values than this only looked like a discriminator in the sample. */
#define MAX_KINDS 10000

typedef struct KindLearner
{
	Kinds *kinds;
	Budget *budget;
	KindPreparer prepare;
	void *arg;
} KindLearner;

typedef struct KindScan
{
	const Kind *kind;
	RowSink sink;
} KindScan;

/* Returns NULL_CODE if the row has no value. */
static Code
code_of_row(const Kinds *kinds, Row *row)
{
	const ScopeColumn *column = kinds->discriminator->base.column;
	JsonbValue leaf;

	if (row->nulls[column->position])
		return NULL_CODE;
	if (!column->is_document)
		return coder_code_datum(kinds->coder, row->values[column->position]);
	return row_leaf(row, column, kinds->steps, &leaf) ? coder_code_json(kinds->coder, &leaf)
													  : NULL_CODE;
}

/*
 * For a row of a later scan of the same source.  A view need not give the same rows twice, so there
 * may be no such kind, and then this returns NULL.  It may leak into the current memory context.
 */
Kind *
kind_of_row(const Kinds *kinds, Row *row)
{
	Code code = code_of_row(kinds, row);

	return code < (Code) list_length(kinds->by_code) ? list_nth(kinds->by_code, (int) code) : NULL;
}

static void
pass_row_of_kind(void *arg, Row *row, int64 copies)
{
	const KindScan *scan = arg;

	if (kind_of_row(scan->kind->kinds, row) == scan->kind)
		sink_accept(scan->sink, row, copies);
}

static void
scan_kind(void *arg, RowSink sink)
{
	const Kind *kind = arg;

	shape_scan_rows(kind->kinds->whole, (RowSink){pass_row_of_kind, &(KindScan){kind, sink}});
}

static Kind *
add_kind(const KindLearner *learner, Code code)
{
	MemoryContext caller = MemoryContextSwitchTo(learner->budget->context);
	Kinds *kinds = learner->kinds;
	Kind *kind = budget_zeroed(learner->budget, sizeof(Kind));

	kind->kinds = kinds;
	kind->shape = shape_create(kinds->whole->source, learner->budget);
	kind->shape->scanner = (ShapeScanner){scan_kind, kind};
	if (learner->prepare != NULL)
		kind->visitor = learner->prepare(learner->arg, kind->shape);
	kind->learner =
		shape_begin_learning(kind->shape, kind->visitor.value != NULL ? &kind->visitor : NULL);
	while ((Code) list_length(kinds->by_code) <= code)
		kinds->by_code = lappend(kinds->by_code, NULL);
	lfirst(list_nth_cell(kinds->by_code, (int) code)) = kind;
	kinds->kinds = lappend(kinds->kinds, kind);
	MemoryContextSwitchTo(caller);
	return kind;
}

static bool
has_too_many(const Kinds *kinds)
{
	return list_length(kinds->kinds) > MAX_KINDS;
}

static void
learn_row(void *arg, Row *row, int64 copies)
{
	const KindLearner *learner = arg;
	Kind *kind;

	if (has_too_many(learner->kinds))
		return;
	kind = kind_of_row(learner->kinds, row);
	if (kind == NULL)
		kind = add_kind(learner, code_of_row(learner->kinds, row));
	if (kind->learner.accept != NULL)
		sink_accept(kind->learner, row, copies);
}

/* Returns false if some of the kinds need their rows once more. */
static bool
finish_learning(const Kinds *kinds)
{
	bool finished = true;
	ListCell *cell;

	foreach(cell, kinds->kinds)
	{
		Kind *kind = lfirst(cell);

		if (kind->learner.accept == NULL || shape_finish_learning(kind->learner))
			kind->learner = (RowSink){0};
		else
			finished = false;
	}
	return finished;
}

static void
describe_value(const Kinds *kinds, Code code, Kind *kind)
{
	FieldValue value = {kinds->discriminator->base.column, kinds->steps};
	bool is_json = true;

	if (code != NULL_CODE)
		kind->value = kind->label = coder_text(kinds->coder, code, &is_json);
	if (!is_json)
	{
		StringInfo json = makeStringInfo();

		escape_json(json, kind->label);
		kind->value = json->data;
	}
	value.text = value.column->is_document ? kind->value : kind->label;
	kind->filter = field_match_sql(value);
}

static int
compare_kinds(const ListCell *a, const ListCell *b)
{
	const Kind *first = lfirst(a);
	const Kind *second = lfirst(b);

	if (first->shape->nrows != second->shape->nrows)
		return first->shape->nrows > second->shape->nrows ? -1 : 1;
	if (first->value == NULL || second->value == NULL)
		return (first->value == NULL) - (second->value == NULL);
	return strcmp(first->value, second->value);
}

/* Returns false if the discriminator has too few values or too many. */
static bool
learn_kinds(KindLearner *learner)
{
	Kinds *kinds = learner->kinds;
	ListCell *cell;

	do
	{
		shape_scan_rows(kinds->whole, (RowSink){learn_row, learner});
		if (list_length(kinds->kinds) < 2 || has_too_many(kinds))
			return false;
	} while (!finish_learning(kinds));

	foreach(cell, kinds->by_code)
		if (lfirst(cell) != NULL)
			describe_value(kinds, foreach_current_index(cell), lfirst(cell));
	list_sort(kinds->kinds, compare_kinds);
	return true;
}

/*
 * Takes a shape that has been learned, with or without a visitor, and changes nothing in it.
 * Returns NULL if all of its rows are of one kind.  The result is freed with the shape.  Without
 * "prepare", the kinds' shapes have counts but no tallies.
 */
Kinds *
find_kinds(Shape *shape, KindPreparer prepare, void *arg)
{
	Field *discriminator = find_discriminator(shape);
	KindLearner learner = {.prepare = prepare, .arg = arg};
	MemoryContext caller;
	bool has_kinds;

	if (discriminator == NULL)
		return NULL;
	learner.budget = budget_within(shape->budget);
	caller = MemoryContextSwitchTo(learner.budget->context);
	learner.kinds = palloc(sizeof(Kinds));
	*learner.kinds = (Kinds){
		.discriminator = discriminator,
		.whole = shape,
		.steps = path_field_name(discriminator->base.path).steps,
		.coder = coder_for_field(learner.budget, discriminator),
	};
	has_kinds = learn_kinds(&learner);
	MemoryContextSwitchTo(caller);
	if (has_kinds)
		return learner.kinds;
	budget_release(learner.budget);
	return NULL;
}

/* The fields of its shape, less the columns that are NULL in all of its rows. */
List *
kind_fields(const Kind *kind)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, kind->shape->fields)
		if (field_count_occurrences(lfirst(cell)) > 0)
			fields = lappend(fields, lfirst(cell));
	return fields;
}
