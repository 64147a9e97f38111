/*
 * record.c
 *	  Builds the records of slides, and compares them.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/float.h"

#include "fields/json_text.h"
#include "overseer/record.h"
#include "support/names.h"

/* Appends a flat copy of a line.  What the line points to must already be the record's. */
void
record_add_line(SlideRecord *record, Section section, const void *line, Size size)
{
	MemoryContext caller = MemoryContextSwitchTo(record_context(record));

	record->sections[section] =
		lappend(record->sections[section], memcpy(palloc(size), line, size));
	MemoryContextSwitchTo(caller);
}

static List *
copy_shares(const List *shares)
{
	List *copy = NIL;
	ListCell *cell;

	foreach(cell, shares)
	{
		const NamedShare *named = lfirst(cell);

		copy = lappend(copy, named_share(named->name, named->share));
	}
	return copy;
}

/* Returns the line with all that it points to copied into a context. */
ClusterLine
cluster_line_copy(MemoryContext context, const ClusterLine *cluster)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	ClusterLine copy = *cluster;

	copy.support = copy_shares(cluster->support);
	copy.similarity = copy_shares(cluster->similarity);
	if (cluster->kind_field != NULL)
	{
		copy.kind_field = pstrdup(cluster->kind_field);
		copy.kinds = pstrdup(cluster->kinds);
	}
	MemoryContextSwitchTo(caller);
	return copy;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int
compare_panes(const ListCell *a, const ListCell *b)
{
	const PaneLine *left = lfirst(a);
	const PaneLine *right = lfirst(b);

	if (left->start != right->start)
		return COMPARE(left->start, right->start);
	return left->end != right->end ? COMPARE(left->end, right->end)
								   : COMPARE(left->rows, right->rows);
}

static int
compare_support(const ListCell *a, const ListCell *b)
{
	const SupportLine *left = lfirst(a);
	const SupportLine *right = lfirst(b);
	int order = strcmp(left->field, right->field);

	CHECK_FOR_INTERRUPTS();
	if (order == 0)
		order = float8_cmp_internal(left->support, right->support);
	return order != 0 ? order : float8_cmp_internal(left->previous, right->previous);
}

/* A SummaryLine without its group's values, and with its measures in a canonical order. */
typedef struct SummaryTotals
{
	int64 rows;
	Jsonb *measures;
} SummaryTotals;

static int
compare_totals(const ListCell *a, const ListCell *b)
{
	const SummaryTotals *left = lfirst(a);
	const SummaryTotals *right = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	if (left->rows != right->rows)
		return COMPARE(left->rows, right->rows);
	return compareJsonbContainers(&left->measures->root, &right->measures->root);
}

/*
 * The part of a section that depends only on the window's rows.  Which panes are held around the
 * window, and which of several equal spellings a group's values have, depend on the order of
 * changes.
 */
static List *
comparable_lines(const SlideRecord *record, Section section)
{
	List *lines = NIL;
	ListCell *cell;

	foreach(cell, record->sections[section])
	{
		if (section == SECTION_SUMMARY)
		{
			const SummaryLine *line = lfirst(cell);
			SummaryTotals *totals = palloc(sizeof(SummaryTotals));

			*totals = (SummaryTotals){line->rows, json_string_to_jsonb(line->measures)};
			lines = lappend(lines, totals);
		}
		else if (section != SECTION_PANES || ((const PaneLine *) lfirst(cell))->in_window)
			lines = lappend(lines, lfirst(cell));
	}
	return lines;
}

/*
 * Could two records be of the same rows, to judge by their panes, support or summary?  Summaries by
 * different queries cannot be compared, and count as agreeing.
 */
bool
records_agree(const SlideRecord *a, const SlideRecord *b, Section section)
{
	static const list_sort_comparator comparators[NUM_SECTIONS] = {
		[SECTION_PANES] = compare_panes,
		[SECTION_SUPPORT] = compare_support,
		[SECTION_SUMMARY] = compare_totals};
	list_sort_comparator compare = comparators[section];
	List *lines_a = comparable_lines(a, section);
	List *lines_b = comparable_lines(b, section);
	ListCell *left;
	ListCell *right;

	Assert(compare != NULL);
	if (section == SECTION_SUMMARY && !same_names(a->choice.current, b->choice.current))
		return true;
	list_sort(lines_a, compare);
	list_sort(lines_b, compare);
	forboth(left, lines_a, right, lines_b)
		if (compare(left, right) != 0)
			return false;
	return list_length(lines_a) == list_length(lines_b);
}
