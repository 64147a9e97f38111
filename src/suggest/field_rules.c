/*
 * field_rules.c
 *	  Suggests the rules on single fields, and on pairs of them.
 *
 * A field gets the strongest rule on its values that lasts, and none that this one implies.  So a
 * field with a set has no range or pattern, and one that refers to another table has none of them.
 */
#include "compat.h"

#include "suggest/bound_weights.h"
#include "suggest/field_elements.h"
#include "suggest/field_quantities.h"
#include "suggest/field_rules.h"
#include "suggest/null_rules.h"
#include "suggest/order_rules.h"
#include "suggest/pattern_rules.h"
#include "suggest/range_rules.h"
#include "suggest/set_rules.h"
#include "suggest/suggestion.h"
#include "suggest/type_rules.h"
#include "support/flat_copy.h"

typedef struct RankedPath
{
	int field;
	int depth;
	RowId nvalues;
} RankedPath;

static int
compare_paths(const ListCell *a, const ListCell *b)
{
	const RankedPath *left = lfirst(a);
	const RankedPath *right = lfirst(b);

	if (left->depth != right->depth)
		return left->depth - right->depth;
	if (left->nvalues != right->nvalues)
		return left->nvalues > right->nvalues ? -1 : 1;
	return left->field - right->field;
}

/* A kind spends none of its few paths on one that all of the table's rows have. */
static Bitmapset *
choose_paths(const History *history)
{
	const Shape *shape = history->collection->shape;
	int limit = history->whole != NULL ? MAX_KIND_PATHS : MAX_TABLE_PATHS;
	Bitmapset *chosen = NULL;
	List *paths = NIL;
	ListCell *cell;

	for (int field = 0; field < history_width(history); field++)
	{
		const Field *known = shape_field_of(history, field);
		RankedPath path = {field};

		if (known == NULL || !field_in_document(known) || known->base.kinds[VALUE_OBJECT] > 0)
			continue;
		path.depth = field_depth(known);
		path.nvalues = history_count_values(history, field);
		if (history->whole != NULL && known->base.rows == shape->nrows)
			chosen = bms_add_member(chosen, field);
		else if (path.nvalues > 0)
			paths = lappend(paths, flat_copy(&path));
	}
	list_sort(paths, compare_paths);
	foreach(cell, list_truncate(paths, limit))
		chosen = bms_add_member(chosen, ((const RankedPath *) lfirst(cell))->field);
	return chosen;
}

/* The Series of the columns and the chosen paths, in field order. */
static List *
read_series(const History *history, const DeclaredChecks *declared)
{
	Bitmapset *paths = choose_paths(history);
	List *all_series = NIL;

	for (int field = 0; field < history_width(history); field++)
		if (bms_is_member(field, paths) ||
			!encoder_field(history->coded->encoder, field)->column->is_document)
			all_series = lappend(all_series, series_create(history, declared, field));
	return all_series;
}

/* Returns whether the rule says what type the values have. */
static bool
suggest_for_values(const Series *series, const Quantities *quantities)
{
	if (series->role.refers || suggest_set(series))
		return true;
	if (quantities != NULL && quantities->sort != QUANTITY_TIME && !series_is_identifier(series) &&
		suggest_range(quantities))
		return true;
	return suggest_hidden_type(series) || suggest_pattern(series);
}

/* Adds to one of two lists, or frees what it is given. */
static void
keep_for_orders(Quantities *quantities, List **times, List **numbers)
{
	List **list = quantities->sort == QUANTITY_TIME ? times : numbers;

	if (list_length(*list) < MAX_ORDERED_FIELDS &&
		quantities->series->distinct >= MIN_ORDERED_VALUES &&
		(list == times || !series_is_identifier(quantities->series)))
		*list = lappend(*list, quantities);
	else
		quantities_free(quantities);
}

/* A table may have many kinds, each with arrays as long as its dictionaries. */
static void
free_series(List *all_series, List *quantities)
{
	ListCell *cell;

	foreach(cell, quantities)
		quantities_free(lfirst(cell));
	foreach(cell, all_series)
		series_free(lfirst(cell));
}

void
suggest_field_rules(const History *history)
{
	const DeclaredChecks *declared = declared_checks_read(history->rel);
	List *all_series = read_series(history, declared);
	bool has_schema = suggest_strict_schema(history);
	bool has_types = has_schema || table_has_suggestion(history, STRICT_SCHEMA_NAME);
	List *times = NIL;
	List *numbers = NIL;
	ListCell *cell;

	if (history->whole == NULL)
	{
		suggest_documents_not_null(history, declared, all_series);
		suggest_element_types(history, declared);
	}
	foreach(cell, all_series)
	{
		const Series *series = lfirst(cell);
		Quantities *quantities;

		/* A strict schema requires the paths that every row has. */
		if (!has_schema || !series_is_path(series) || series->nvalues < series->nrows)
			suggest_not_null(series, all_series);
		if (series->nvalues - series->placeholders < MIN_VALUES)
			continue;
		quantities = quantities_read(series);
		if (!suggest_for_values(series, quantities) && !has_types)
			suggest_json_type(series);
		if (quantities != NULL)
			keep_for_orders(quantities, &times, &numbers);
	}
	suggest_orders(times);
	suggest_orders(numbers);
	free_series(all_series, list_concat(times, numbers));
}
