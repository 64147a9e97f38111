/*
 * table_counts.c
 *	  All that is counted of one table for its schema, identifiers and references.
 *
 * The shape and each field's values are counted from the start.  Rows of several fields, and the
 * ends of pairs, are counted only from when a judgement first asks for them, and must then be
 * filled from the table.  Those that are no longer asked for linger a little, since a key or a pair
 * on the edge may come back with the next change.
 *
 * Memory follows what is present.  What has gone is forgotten once there is as much of it, so that
 * this costs each change a constant on average.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "kept/kept_field.h"
#include "kept/table_counts.h"

#define LINGER_MS 60000

/* So few values and rows are not worth forgetting. */
#define LEAST_GARBAGE 1024

static inline Field *
field_numbered(const TableCounts *counts, int number)
{
	return (Field *) counts->shape->table->fields[number];
}

static inline KeptField *
enter_field(TableCounts *counts, Field *field)
{
	return likely(field->state != NULL) ? field->state
										: kept_field_create(field, counts->field_budget);
}

static inline void
pass_on_value(TableCounts *counts, Field *field, const Value *value, Code code)
{
	row_assembly_note(&counts->assembly, field, code);
	if (counts->projector != NULL)
		projector_value(counts->projector, field, value);
}

static void
count_value(void *arg, Field *field, const Value *value)
{
	TableCounts *counts = arg;
	Code code = kept_field_add(enter_field(counts, field), value, counts->shape->table->copies);

	if (value->kind != VALUE_ARRAY)
		pass_on_value(counts, field, value, code);
}

static void
recount_value(void *arg, Field *field, const Value *value)
{
	TableCounts *counts = arg;

	if (value->kind != VALUE_ARRAY)
		pass_on_value(counts, field, value, kept_field_code(kept_field_of(field), value));
}

static void
end_row(void *arg)
{
	TableCounts *counts = arg;

	row_assembly_end_row(&counts->assembly, counts->shape->table->copies);
	if (counts->projector != NULL)
		projector_end_row(counts->projector);
}

static void
count_projected(void *arg, Projection *projection, Image value)
{
	kept_projection_add((KeptProjection *) projection, value,
						((const TableCounts *) arg)->shape->table->copies);
}

static void
forget_fields(void *arg)
{
	TableCounts *counts = arg;

	if (counts->field_budget != NULL)
		budget_release(counts->field_budget);
	counts->field_budget = budget_within(counts->budget);
}

/*
 * Has the rows that are visited from now on go to all that is filled, or else to all that is not.
 */
static void
set_targets(TableCounts *counts, bool filled)
{
	MemoryContext caller = MemoryContextSwitchTo(counts->projector_context);
	List *rows = NIL;
	List *projections = NIL;
	ListCell *cell;

	MemoryContextReset(counts->projector_context);
	foreach(cell, counts->rows)
		if (((KeptRows *) lfirst(cell))->is_filled == filled)
			rows = lappend(rows, lfirst(cell));
	foreach(cell, counts->projections)
		if (((KeptProjection *) lfirst(cell))->is_filled == filled)
			projections = lappend(projections, lfirst(cell));
	row_assembly_set_targets(&counts->assembly, rows, counts->shape->table);
	counts->projector = projector_create(counts->shape, projections, count_projected, counts);
	MemoryContextSwitchTo(caller);
}

static void
drop_projection(TableCounts *counts, KeptProjection *kept)
{
	counts->projections = list_delete_ptr(counts->projections, kept);
	kept_projection_free(kept);
}

/*
 * A projection is asked for only when some set of tables is judged, and so only when one of them
 * has changed.  Its age is therefore told from the last request, and not from the present.
 */
static void
tidy_projections(TableCounts *counts)
{
	TimestampTz unasked_since = TimestampTzPlusMilliseconds(counts->projected_at, -LINGER_MS);

	counts->retired_coders = retired_coders;
	for (int i = list_length(counts->projections) - 1; i >= 0; i--)
		if (!kept_projection_tidy(list_nth(counts->projections, i), unasked_since))
			drop_projection(counts, list_nth(counts->projections, i));
}

static void
drop_rows(TableCounts *counts, KeptRows *rows)
{
	counts->rows = list_delete_ptr(counts->rows, rows);
	budget_release(rows->budget);
}

static void
drop_rows_with(TableCounts *counts, const Field *field)
{
	for (int i = list_length(counts->rows) - 1; i >= 0; i--)
	{
		KeptRows *rows = list_nth(counts->rows, i);

		if (rows->group == field || kept_rows_column(rows, field) != NULL)
			drop_rows(counts, rows);
	}
}

static void
settle_fields(TableCounts *counts)
{
	MemoryContext scratch =
		AllocSetContextCreate(counts->budget->context, "cod3 field", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (int number = 0; number < counts->shape->table->nfields; number++)
	{
		Field *field = field_numbered(counts, number);

		if (!kept_field_settle(enter_field(counts, field)))
			drop_rows_with(counts, field);
		budget_poll(counts->budget);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Reads the table.  The result is freed by releasing its budget, and the source must outlast it. */
TableCounts *
table_counts_learn(const Budget *parent, Source *source, ShapeScanner scanner)
{
	Budget *budget = budget_within(parent);
	TableCounts *counts = budget_resize(budget, NULL, sizeof(TableCounts));
	Shape *shape = shape_create(source, budget);

	*counts = (TableCounts){
		budget,
		shape,
		.visitor = {count_value, end_row, forget_fields, counts, .tallies_spellings = true},
		.assembly = {budget},
		.projector_context =
			AllocSetContextCreate(budget->context, "cod3 projector", ALLOCSET_SMALL_SIZES),
		.retired_coders = retired_coders};
	shape->scanner = scanner;
	shape->keeps_whole_arrays = true;
	shape_open_array_columns(shape);
	forget_fields(counts);
	shape_learn(shape, &counts->visitor);
	counts->maps = kept_maps_create(shape);
	counts->sink = shape_follow(shape, &counts->visitor);
	settle_fields(counts);
	return counts;
}

void
table_counts_accept(TableCounts *counts, Row *row, int64 copies)
{
	if (unlikely(counts->retired_coders != retired_coders) && counts->projections != NIL)
	{
		tidy_projections(counts);
		set_targets(counts, true);
	}
	sink_accept(counts->sink, row, copies);
	kept_maps_accept(&counts->maps, row, copies);
}

static void
drop_absent_fields(TableCounts *counts)
{
	for (int number = 0; number < counts->shape->table->nfields; number++)
	{
		Field *field = field_numbered(counts, number);

		if (!shape_can_drop(field) || field->state == NULL)
			continue;
		drop_rows_with(counts, field);
		for (int i = list_length(counts->projections) - 1; i >= 0; i--)
			if (kept_projection_reads(list_nth(counts->projections, i), field))
				drop_projection(counts, list_nth(counts->projections, i));
		kept_field_free(kept_field_of(field));
	}
	shape_drop_absent(counts->shape);
}

static bool
has_much_garbage(const TableCounts *counts)
{
	int64 present = 0;
	int64 stored = 0;
	ListCell *cell;

	for (int number = 0; number < counts->shape->table->nfields; number++)
	{
		const ValueCounts *values = kept_field_of(field_numbered(counts, number))->counts;

		present += values != NULL ? value_counts_distinct(values) : 0;
		stored += values != NULL ? value_counts_last_code(values) : 0;
	}
	foreach(cell, counts->rows)
	{
		present += ((const KeptRows *) lfirst(cell))->ndistinct;
		stored += dictionary_size(((const KeptRows *) lfirst(cell))->distinct);
	}
	return stored - present > present + LEAST_GARBAGE;
}

static void
forget_garbage(TableCounts *counts)
{
	Budget *scratch = budget_within(counts->budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	int nfields = counts->shape->table->nfields;
	Code **by_field = palloc(nfields * sizeof(Code *));
	const Code **by_column = palloc(nfields * sizeof(Code *));
	ListCell *cell;

	for (int number = 0; number < nfields; number++)
		by_field[number] = kept_field_compact(kept_field_of(field_numbered(counts, number)));
	foreach(cell, counts->rows)
	{
		KeptRows *rows = lfirst(cell);

		for (int i = 0; i < rows->ncolumns; i++)
			by_column[i] = by_field[rows->columns[i].field->base.number];
		kept_rows_recode(rows, by_column);
	}
	for (int number = 0; number < nfields; number++)
		budget_resize(counts->field_budget, by_field[number], 0);
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
}

/*
 * Brings all that follows from the counts up to date, after a batch of changes.  Returns false if
 * the table's maps have changed, and it must be learned anew.
 */
bool
table_counts_settle(TableCounts *counts)
{
	ListCell *cell;

	if (!kept_maps_still_hold(&counts->maps))
		return false;
	drop_absent_fields(counts);
	shape_list_fields(counts->shape);
	settle_fields(counts);
	foreach(cell, counts->rows)
		kept_rows_settle(lfirst(cell));
	foreach(cell, counts->projections)
		kept_projection_settle(lfirst(cell));
	if (has_much_garbage(counts))
		forget_garbage(counts);
	set_targets(counts, true);
	return true;
}

/* A shape of the settled counts for a judgement to work on, and to allocate in this budget. */
Shape
table_counts_view(TableCounts *counts, Budget *budget, ShapeView view)
{
	Shape shape = *counts->shape;
	ListCell *cell;

	shape.budget = budget;
	shape.scanner = (ShapeScanner){NULL, counts};
	shape.fields = NIL;
	foreach(cell, counts->shape->fields)
	{
		Field *field = lfirst(cell);

		if (field_in_document(field) ||
			(view == VIEW_ELEMENTS ? field->base.path->elements == NULL : field->group == NULL))
			shape.fields = lappend(shape.fields, field);
	}
	return shape;
}

/* Copies must be told apart by just these fields, and otherwise more fields do no harm. */
static bool
rows_can_serve(const KeptRows *rows, const List *fields, const Field *group, bool ignores_copies)
{
	ListCell *cell;

	if (rows->group != group || rows->ignores_copies != ignores_copies ||
		(ignores_copies && rows->ncolumns != list_length(fields)))
		return false;
	foreach(cell, fields)
		if (kept_rows_column(rows, lfirst(cell)) == NULL)
			return false;
	return true;
}

/* Finds rows that have some Fields, or else makes empty ones for table_counts_fill to fill. */
KeptRows *
table_counts_rows(TableCounts *counts, const List *fields, const Field *group, bool ignores_copies)
{
	KeptRows *rows = NULL;
	ListCell *cell;

	/* The latest are the likeliest to serve other requests too. */
	foreach(cell, counts->rows)
		if (rows_can_serve(lfirst(cell), fields, group, ignores_copies))
			rows = lfirst(cell);
	if (rows == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(counts->budget->context);

		rows = kept_rows_create(counts->budget, fields, unconstify(Field *, group), ignores_copies);
		rows->owner = counts;
		counts->rows = lappend(counts->rows, rows);
		MemoryContextSwitchTo(caller);
	}
	rows->is_asked = true;
	return rows;
}

/* Likewise for an end of a pair.  There is a ColumnType for each of its fields that has a coder. */
KeptProjection *
table_counts_projection(TableCounts *counts, const Projection *projection, const List *coded_types)
{
	KeptProjection *kept = NULL;
	ListCell *cell;

	foreach(cell, counts->projections)
		if (projections_equal(lfirst(cell), projection))
			kept = lfirst(cell);
	if (kept == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(counts->budget->context);

		kept = kept_projection_create(counts->budget, projection, coded_types);
		counts->projections = lappend(counts->projections, kept);
		MemoryContextSwitchTo(caller);
	}
	kept->asked_at = counts->projected_at = GetCurrentTimestamp();
	return kept;
}

/* Reads the table for whatever has been asked for and is empty.  Returns false if nothing is. */
bool
table_counts_fill(TableCounts *counts)
{
	bool is_needed = false;
	ListCell *cell;

	tidy_projections(counts);
	foreach(cell, counts->rows)
		is_needed |= !((const KeptRows *) lfirst(cell))->is_filled;
	foreach(cell, counts->projections)
		is_needed |= !((const KeptProjection *) lfirst(cell))->is_filled;
	set_targets(counts, !is_needed);
	if (!is_needed)
		return false;

	for (int number = 0; number < counts->shape->table->nfields; number++)
		field_numbered(counts, number)->wanted = true;
	shape_revisit(counts->shape, &(Visitor){recount_value, end_row, NULL, counts});
	foreach(cell, counts->rows)
	{
		((KeptRows *) lfirst(cell))->is_filled = true;
		kept_rows_settle(lfirst(cell));
	}
	foreach(cell, counts->projections)
	{
		((KeptProjection *) lfirst(cell))->is_filled = true;
		kept_projection_settle(lfirst(cell));
	}
	set_targets(counts, true);
	return true;
}

static bool
is_replaced(const TableCounts *counts, const KeptRows *rows)
{
	List *fields = NIL;
	ListCell *cell;

	for (int i = 0; i < rows->ncolumns; i++)
		fields = lappend(fields, rows->columns[i].field);
	foreach(cell, counts->rows)
		if (lfirst(cell) != rows &&
			rows_can_serve(lfirst(cell), fields, rows->group, rows->ignores_copies))
			return true;
	return false;
}

/* Drops the rows that no judgement has asked for lately. */
void
table_counts_end_judgement(TableCounts *counts)
{
	TimestampTz now = GetCurrentTimestamp();

	for (int i = list_length(counts->rows) - 1; i >= 0; i--)
	{
		KeptRows *rows = list_nth(counts->rows, i);

		if (rows->is_asked)
			rows->unasked_since = 0;
		else if (rows->unasked_since == 0)
			rows->unasked_since = now;
		rows->is_asked = false;
		if (rows->unasked_since != 0 &&
			(is_replaced(counts, rows) ||
			 TimestampDifferenceExceeds(rows->unasked_since, now, LINGER_MS)))
			drop_rows(counts, rows);
	}
	set_targets(counts, true);
}
