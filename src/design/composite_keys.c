/*
 * composite_keys.c
 *	  Finds the combinations of fields that may determine others, or that are unique.
 */
#include "compat.h"

#include "design/advice_weights.h"
#include "design/composite_keys.h"
#include "design/counted_columns.h"
#include "schema/unique.h"

typedef struct Trial
{
	EntityTable *table;
	const List *parts; /* the finest first */
	int size;
	const List *dependents;
	double max_rate;
	Clusters levels[MAX_KEY_PARTS]; /* by the number of fields, less one */
	List *found;
} Trial;

static bool
is_promising(const Trial *trial, List *key)
{
	const EntityTable *table = trial->table;
	KeyGroups groups = {trial->table, key, trial->levels[trial->size - 1]};
	double repeats = (double) key_groups_repeats(&groups);
	ListCell *cell;

	if (repeats <= MIN_TRIAL_REPEATS * (double) Min(trial->levels[0].nrows, TRIAL_ROWS))
		return false;
	foreach(cell, trial->dependents)
	{
		int field = lfirst_int(cell);
		LookupFit fit;

		/* No rule on a field that is nearly constant could improve enough on its parts. */
		if (list_member_int(key, field) ||
			(double) table->spreads[field].nrare < MIN_RATE_OF_PART / 2 * table->columns.nrows)
			continue;
		if (key_groups_fit(&groups, field, 1 + (trial->max_rate + TRIAL_RATE_SLACK) * repeats,
						   &fit))
			return true;
	}
	return false;
}

/* Extends a key in every way by the parts from "first" on. */
static void
extend_key(Trial *trial, const List *key, int first)
{
	EntityTable *table = trial->table;
	int length = list_length(key);

	for (int i = first; i <= list_length(trial->parts) - (trial->size - length); i++)
	{
		List *longer = lappend_int(list_copy(key), list_nth_int(trial->parts, i));

		clusters_split(&table->splitter, length > 0 ? &trial->levels[length - 1] : &table->all,
					   length > 0 ? TRIAL_ROWS : ALL_ROWS, llast_int(longer),
					   &trial->levels[length]);
		if (length + 1 < trial->size)
			extend_key(trial, longer, i + 1);
		else if (is_promising(trial, longer))
			trial->found = lappend(trial->found, longer);
	}
}

/*
 * Returns the lists of "size" parts that may determine one of the dependents.  In a random sample
 * of rows a fine key would hardly repeat.  So the trial is on whole groups: the first few of the
 * combination's finest field, which its other fields then split.
 */
List *
promising_combinations(EntityTable *table, const List *parts, int size, const List *dependents,
					   double max_rate)
{
	Trial trial = {table, entity_table_finest_first(table, parts), size, dependents, max_rate};

	extend_key(&trial, NIL, 0);
	for (int i = 0; i < size; i++)
		clusters_free(&table->splitter, &trial.levels[i]);
	return trial.found;
}

/* Returns the first combination of some fields without NULLs that is unique by more than luck. */
List *
find_composite_key(Pager *pager, const Columns *columns, const List *parts)
{
	UniqueRequest request;
	List *key = NIL;
	ListCell *cell;

	if (list_length(parts) < 2)
		return NIL;
	request = counted_columns_begin(
		pager, columns, list_truncate(list_copy(parts), FIELDS_FOR_TRIPLES), MAX_KEY_PARTS);
	foreach(cell, find_unique_combinations(&request))
	{
		const Combination *combination = lfirst(cell);

		if (combination->duplicates > 0 || combination->expected_pairs < MIN_AVOIDED_PAIRS)
			continue;
		for (int i = 0; i < combination->size; i++)
			key = lappend_int(key, list_nth_int(parts, combination->columns[i]));
		break;
	}
	counted_columns_end(&request);
	return key;
}
