/*
 * report.c
 *	  Counts a window's fields, and makes the sections of a record that follow from the counts.
 */
#include "compat.h"

#include <math.h>

#include "overseer/report.h"

/* Sets the counts of the known fields to those of some panes, and returns the panes' rows. */
int64
count_fields(KnownFields *known, const Panes *panes, PaneRange range)
{
	int64 rows = 0;

	field_table_reset_counts(known->table);
	foreach_pane(slot, &panes->held, range)
	{
		const SparseCounts *counts = &((const Pane *) slot->item)->counts;

		rows += counts->rows;
		foreach_count(entry, counts)
		{
			TableField *field = known->table->fields[entry->key / NUM_JSON_TYPES];

			field->kinds[kind_of_json_type(entry->key % NUM_JSON_TYPES)] += entry->count;
			field->rows += entry->count;
		}
	}
	return rows;
}

static void
report_range(const Panes *panes, PaneRange range, int64 rows, bool in_window, SlideRecord *record)
{
	for (int64 pane = range.from; pane < range.to && (in_window || rows > 0); pane++)
	{
		PaneLine line = {pane_start(panes, pane), pane_start(panes, pane + 1), rows, in_window};

		record_add(record, SECTION_PANES, &line);
	}
}

/* Adds a line for every pane of the window, and for those around it that are held and have rows. */
void
report_panes(const Panes *panes, PaneRange window, SlideRecord *record)
{
	int64 next = window.from;

	foreach_pane(slot, &panes->held, ALL_PANES)
	{
		report_range(panes, (PaneRange){next, Min(slot->pane, window.to)}, 0, true, record);
		report_range(panes, (PaneRange){slot->pane, slot->pane + 1},
					 ((const Pane *) slot->item)->counts.rows, range_has_pane(window, slot->pane),
					 record);
		next = Max(next, slot->pane + 1);
	}
	report_range(panes, (PaneRange){next, window.to}, 0, true, record);
}

/* Adds the window's line for cod3_slides, if the window has an end. */
void
report_slide(const Panes *panes, PaneRange window, int64 rows, SlideRecord *record)
{
	PaneRange open = {window.to - 1, window.to};
	int64 open_rows = 0;
	SlideLine line;

	if (!panes->has_end)
		return;
	foreach_pane(slot, &panes->held, open)
		open_rows += ((const Pane *) slot->item)->counts.rows;
	line = (SlideLine){pane_start(panes, open.from), pane_start(panes, open.to), open_rows,
					   pane_start(panes, window.from), rows};
	record_add(record, SECTION_SLIDES, &line);
}

/* Adds the lines for cod3_support, and leaves the known fields with the window's counts. */
void
report_support(KnownFields *known, const Panes *panes, PaneRange window, SlideRecord *record)
{
	int64 *before = palloc((known_fields_count(known) + 1) * sizeof(int64));
	int64 rows_before = count_fields(known, panes, (PaneRange){window.from - 1, window.to - 1});
	TableField **order = field_table_in_order(known->table);
	int64 rows;

	for (FieldId field = 0; field < known_fields_count(known); field++)
		before[field] = field_rows(known_field(known, field));
	rows = count_fields(known, panes, window);

	for (int i = 0; i < known_fields_count(known); i++)
	{
		const TableField *field = order[i];
		SupportLine line;

		if (field->rows == 0 && before[field->number] == 0 &&
			(field->column->is_document || rows <= 0))
			continue;
		line.field = MemoryContextStrdup(record_context(record), field->name);
		line.support = (double) field->rows / Max(rows, 1);
		line.previous = rows_before > 0 ? (double) before[field->number] / rows_before : NAN;
		record_add(record, SECTION_SUPPORT, &line);
	}
}

static int
compare_importance(const void *a, const void *b, void *known)
{
	const KnownField *left = known_field(known, *(const FieldId *) a);
	const KnownField *right = known_field(known, *(const FieldId *) b);

	if (left->mandatory != right->mandatory)
		return right->mandatory - left->mandatory;
	if (field_rows(left) != field_rows(right))
		return field_rows(left) < field_rows(right) ? 1 : -1;
	return known_fields_compare(a, b, known);
}

/* Adds the lines for cod3_afds, for the commonest dimensions.  Returns how many it left out. */
int
report_strengths(const WindowStatistics *stats, int most_dimensions, SlideRecord *record)
{
	KnownFields *known = unconstify(KnownFields *, stats->fields);
	FieldId *fields = palloc((known_fields_count(known) + 1) * sizeof(FieldId));
	double *strengths;
	char **names;
	int ndimensions = 0;
	int count;

	for (FieldId field = 0; field < known_fields_count(known); field++)
		if (field_is_dimension(known_field(known, field)))
			fields[ndimensions++] = field;
	count = Min(ndimensions, most_dimensions);
	qsort_arg(fields, ndimensions, sizeof(FieldId), compare_importance, known);
	qsort_arg(fields, count, sizeof(FieldId), known_fields_compare, known);

	strengths = palloc0((count * count + 1) * sizeof(double));
	for (int rhs = 0; rhs < count; rhs++)
	{
		for (int lhs = 0; lhs < count; lhs++)
			if (lhs != rhs)
				strengths[lhs * count + rhs] =
					sample_strength(stats->sample, fields[lhs], fields[rhs]);
		budget_poll(known->budget);
	}

	names = palloc((count + 1) * sizeof(char *));
	for (int i = 0; i < count; i++)
		names[i] = MemoryContextStrdup(record_context(record), known_field_name(known, fields[i]));
	for (int i = 0; i < count * count; i++)
	{
		StrengthLine line = {names[i / count], names[i % count], strengths[i]};

		if (line.strength == 0)
			continue;
		record_add(record, SECTION_AFDS, &line);
		budget_poll(known->budget);
	}
	return ndimensions - count;
}
