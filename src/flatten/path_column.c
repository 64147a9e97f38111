/*
 * path_column.c
 *	  Describes the column that would hold the scalars at one path.
 *
 * MongoDB wraps the values of one field in several ways, as $numberInt and $numberLong, say.  A
 * shape has a path for each, and all of them share one column.
 */
#include "compat.h"

#include "flatten/path_column.h"

#define EIGHT_BYTE_WIDTH (8 + ALIGNOF_DOUBLE - 1)

/* The state of a field, which only tables need. */
typedef struct FieldNotes
{
	int width; /* the most bytes that one of its values would take in a text column */
} FieldNotes;

typedef struct ValueCounter
{
	FlatPlan *plan;
	int64 nvalues; /* of the present row */
} ValueCounter;

static void
note_value(void *arg, Field *field, const Value *value)
{
	ValueCounter *counter = arg;
	Budget *budget = counter->plan->source->budget;
	FieldNotes *notes = field->state;
	int width = ANY_VALUE_WIDTH;

	if (!counter->plan->options.materialize || !field_in_document(field) ||
		value->kind == VALUE_ARRAY)
		return;
	if (notes == NULL)
		notes = field->state = budget_zeroed(budget, sizeof(FieldNotes));
	if (value->kind == VALUE_STRING)
		width = value->text.length < MAX_INLINE_SIZE ? (int) value->text.length + VARHDRSZ_SHORT
													 : (int) TOAST_POINTER_SIZE;
	notes->width = Max(notes->width, width);
	counter->nvalues += field->group == NULL;
}

static void
end_row(void *arg)
{
	ValueCounter *counter = arg;

	counter->plan->most_values = Max(counter->plan->most_values, counter->nvalues);
	counter->nvalues = 0;
}

/* The shapes that column_for_path takes must be learned with this. */
Visitor
path_column_visitor(FlatPlan *plan)
{
	ValueCounter *counter = palloc0(sizeof(ValueCounter));

	counter->plan = plan;
	return (Visitor){note_value, end_row, .arg = counter};
}

const PathNode *
path_outside_wrappers(const PathNode *path)
{
	while (is_wrapper(path))
		path = path->parent;
	return path;
}

/* Appends the Fields that have a path's scalars: its own, and those of wrappers inside it. */
static List *
add_scalar_fields(List *fields, const Shape *shape, const PathNode *path)
{
	const Field *field = field_at(shape, path);

	if (field != NULL && field_count_scalars(field) > 0)
		fields = lappend(fields, unconstify(Field *, field));
	for (int i = 0; i < path->nmembers; i++)
		if (is_wrapper(path->members[i]))
			fields = add_scalar_fields(fields, shape, path->members[i]);
	return fields;
}

/* Does the path's wrapper say that it holds times or fractions, whatever they look like? */
static bool
declares_type(const PathNode *path)
{
	TypeWrapper wrapper = path_wrapper(path);

	return wrapper == WRAPPER_DATE || wrapper == WRAPPER_DOUBLE || wrapper == WRAPPER_DECIMAL ||
		   path_wrapper(path->parent) == WRAPPER_DATE;
}

/* JSON in strings stays text, since jsonb would drop its repeated keys. */
static FieldFormat
format_of_scalars(const Shape *shape, const List *fields)
{
	const Field *leading = linitial(fields);
	SpellingTally tally = {0};
	FieldFormat format;
	ListCell *cell;

	foreach(cell, fields)
	{
		const Field *field = lfirst(cell);

		for (int i = 0; i < field->tally.spellings.nentries; i++)
		{
			SpellingCount entry = field->tally.spellings.entries[i];

			if (entry.spelling.sort != SORT_JSON || !(entry.spelling.traits & SPELLED_NATIVE))
				spelling_tally_count(&tally, shape->budget, entry.spelling, entry.count);
		}
		if (declares_type(field->base.path) || field_is_object_id(field))
			leading = field;
	}
	format = choose_path_format(leading->base.path, &tally);
	budget_resize(shape->budget, tally.entries, 0);

	/* One 01907 would have made the column text, so a later one must not lose its zero. */
	format.is_unpadded = format.type == HIDDEN_INTEGER && format.unit == NO_UNIT;
	return format.type == HIDDEN_JSON ? format_as(&format, HIDDEN_NONE) : format;
}

static int
typed_width(const FieldFormat *format)
{
	if (format->type == HIDDEN_BOOLEAN)
		return 1;
	return format->type == HIDDEN_FLOAT || format->type == HIDDEN_UUID || format->is_huge
			   ? ANY_VALUE_WIDTH
			   : EIGHT_BYTE_WIDTH;
}

/* Returns NULL if the path has no scalars.  The column has neither keys nor a name yet. */
FlatColumn *
column_for_path(const Shape *shape, const PathNode *path)
{
	List *fields = add_scalar_fields(NIL, shape, path);
	FlatColumn *column;
	ListCell *cell;

	if (fields == NIL)
		return NULL;
	column = palloc0(sizeof(FlatColumn));
	column->path = path;
	column->field = list_length(fields) == 1 ? ((Field *) linitial(fields))->base.path : path;
	column->format = format_of_scalars(shape, fields);
	foreach(cell, fields)
	{
		const Field *field = lfirst(cell);
		const FieldNotes *notes = field->state;

		column->nvalues += field_count_scalars(field);
		if (notes != NULL)
			column->width = Max(column->width, notes->width);
	}
	list_free(fields);
	if (column->format.type == HIDDEN_NONE)
		return column;
	column->has_misfits = column->format.misfits + column->format.placeholders > 0;
	column->width = Max(typed_width(&column->format), column->has_misfits ? column->width : 0);
	return column;
}
