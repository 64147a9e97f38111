/*
 * report.c
 *	  Counts a window's fields, and writes the sections of a record that need no choices.
 */
#include "compat.h"

#include <math.h>

#include "overseer/report.h"

/* Sets the roster's counts to those of some panes, and returns their rows. */
int64
count_fields(Roster *roster, const Panes *panes, PaneRange range)
{
	int64 rows = 0;

	field_table_reset_counts(roster->table);
	foreach_pane(slot, &panes->held, range)
	{
		const Tally *tally = &((const Pane *) slot->item)->tally;

		rows += tally->rows;
		foreach_count(entry, tally)
		{
			TableField *field = roster->table->fields[entry->key / NUM_JSON_TYPES];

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

/* Every pane of the window, and those around it that are held and have rows. */
void
report_panes(const Panes *panes, PaneRange window, SlideRecord *record)
{
	int64 next = window.from;

	foreach_pane(slot, &panes->held, ALL_PANES)
	{
		report_range(panes, (PaneRange){next, Min(slot->pane, window.to)}, 0, true, record);
		report_range(panes, (PaneRange){slot->pane, slot->pane + 1},
					 ((const Pane *) slot->item)->tally.rows, range_has_pane(window, slot->pane),
					 record);
		next = Max(next, slot->pane + 1);
	}
	report_range(panes, (PaneRange){next, window.to}, 0, true, record);
}

/* Writes the window's row of cod3_slides, if it has an end. */
void
report_slide(const Panes *panes, PaneRange window, int64 rows, SlideRecord *record)
{
	PaneRange open = {window.to - 1, window.to};
	int64 open_rows = 0;
	SlideLine line;

	if (!panes->has_end)
		return;
	foreach_pane(slot, &panes->held, open)
		open_rows += ((const Pane *) slot->item)->tally.rows;
	line = (SlideLine){pane_start(panes, open.from), pane_start(panes, open.to), open_rows,
					   pane_start(panes, window.from), rows};
	record_add(record, SECTION_SLIDES, &line);
}

/* Leaves the roster with the window's counts. */
void
report_support(Roster *roster, const Panes *panes, PaneRange window, SlideRecord *record)
{
	int64 *before = palloc((roster_size(roster) + 1) * sizeof(int64));
	int64 rows_before = count_fields(roster, panes, (PaneRange){window.from - 1, window.to - 1});
	TableField **order = field_table_in_order(roster->table);
	int64 rows;

	for (FieldId field = 0; field < roster_size(roster); field++)
		before[field] = field_rows(roster_field(roster, field));
	rows = count_fields(roster, panes, window);

	for (int i = 0; i < roster_size(roster); i++)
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
compare_importance(const void *a, const void *b, void *roster)
{
	const RosterField *left = roster_field(roster, *(const FieldId *) a);
	const RosterField *right = roster_field(roster, *(const FieldId *) b);

	if (left->mandatory != right->mandatory)
		return right->mandatory - left->mandatory;
	if (field_rows(left) != field_rows(right))
		return field_rows(left) < field_rows(right) ? 1 : -1;
	return roster_compare(a, b, roster);
}

/* Writes the rows of cod3_afds for the commonest dimensions.  Returns how many it left out. */
int
report_strengths(const WindowFacts *facts, int most_dimensions, SlideRecord *record)
{
	Roster *roster = unconstify(Roster *, facts->roster);
	FieldId *fields = palloc((roster_size(roster) + 1) * sizeof(FieldId));
	double *strengths;
	char **names;
	int ndimensions = 0;
	int count;

	for (FieldId field = 0; field < roster_size(roster); field++)
		if (field_is_dimension(roster_field(roster, field)))
			fields[ndimensions++] = field;
	count = Min(ndimensions, most_dimensions);
	qsort_arg(fields, ndimensions, sizeof(FieldId), compare_importance, roster);
	qsort_arg(fields, count, sizeof(FieldId), roster_compare, roster);

	strengths = palloc0((count * count + 1) * sizeof(double));
	for (int rhs = 0; rhs < count; rhs++)
	{
		for (int lhs = 0; lhs < count; lhs++)
			if (lhs != rhs)
				strengths[lhs * count + rhs] =
					sample_strength(facts->sample, fields[lhs], fields[rhs]);
		budget_poll(roster->budget);
	}

	names = palloc((count + 1) * sizeof(char *));
	for (int i = 0; i < count; i++)
		names[i] = MemoryContextStrdup(record_context(record), roster_name(roster, fields[i]));
	for (int i = 0; i < count * count; i++)
	{
		StrengthLine line = {names[i / count], names[i % count], strengths[i]};

		if (line.strength == 0)
			continue;
		record_add(record, SECTION_AFDS, &line);
		budget_poll(roster->budget);
	}
	return ndimensions - count;
}
