/*
 * lookup_plan.c
 *	  Decides which fields belong in lookup tables, and under which keys.
 *
 * Like Papenbrock and Naumann's Normalize, this splits a table by one dependency after another, and
 * ranks those by how much they look like a foreign key.  It departs from that in three ways.  Rules
 * may have exceptions.  They must be more than luck.  And they are not discovered beforehand, but
 * sought afresh in each table that is split off, which has one row for each value of its key.
 *
 * Seeking them afresh is what finds the right owner.  In a table of race results, thousands of rows
 * bear out that a date of birth determines a driver's code.  Among the drivers, that rests on
 * the few who share a birthday, and is an accident.  But a city still determines its state among
 * postal codes.
 *
 * This file writes no SQL and reads no catalog.
 */
#include "compat.h"

#include "miscadmin.h"

#include "design/advice_weights.h"
#include "design/composite_keys.h"
#include "design/determinants.h"
#include "design/group_entities.h"
#include "design/lookup_plan.h"
#include "support/progress.h"

/* Where the lookups that are split from some entities belong. */
typedef struct Placement
{
	const Lookup *parent;
	double scale; /* the parent's rows for each of the entities */
	List *fixed;
	bool is_top; /* are the entities the coded table's own rows? */
} Placement;

static bool
deserves_table(const LookupPlanner *planner, const Determinant *determinant, const Placement *place)
{
	double max_share = planner->options->max_share;

	if (!key_is_named(planner->judge, determinant->key))
		max_share = Min(max_share, MAX_UNNAMED_SHARE);

	/* Rows that were loaded twice do not make a lookup table of the whole table. */
	if (determinant->is_row_key && place->is_top)
		max_share = Min(max_share, MAX_LOOKUP_SHARE);
	return determinant->share <= max_share * place->scale;
}

static int
compare_determinants(const ListCell *a, const ListCell *b)
{
	const List *left = ((const Determinant *) lfirst(a))->key;
	const List *right = ((const Determinant *) lfirst(b))->key;

	if (list_length(left) != list_length(right))
		return list_length(left) - list_length(right);
	for (int i = 0; i < list_length(left); i++)
		if (list_nth_int(left, i) != list_nth_int(right, i))
			return list_nth_int(left, i) - list_nth_int(right, i);
	return 0;
}

/*
 * A name that happens to be unique gives way to several identifiers that are unique together, as it
 * does to a single one.  Returns those, or NIL if the key stays.
 */
static List *
replace_name_as_key(const LookupPlanner *planner, EntityTable *entities, Lookup *lookup)
{
	List *parts = NIL;
	List *key;
	ListCell *cell;

	if (list_length(lookup->key) > 1 ||
		key_aptitude(planner->judge, linitial_int(lookup->key)) >= APT_SERIAL)
		return NIL;
	foreach(cell, lookup->dependents)
		if (key_is_named(planner->judge, list_make1_int(lfirst_int(cell))) &&
			key_aptitude(planner->judge, lfirst_int(cell)) != APT_NONE &&
			entities->spreads[lfirst_int(cell)].nnulls == 0)
			parts = lappend_int(parts, lfirst_int(cell));
	key = find_composite_key(entities->pager, &entities->columns, parts);
	if (key == NIL)
		return NIL;
	lookup->dependents = list_concat(list_difference_int(lookup->dependents, key), lookup->key);
	list_sort(lookup->dependents, list_int_cmp);
	lookup->key = key;
	return key;
}

static List *split_table(const LookupPlanner *planner, EntityTable *table, const Placement *place);

/*
 * Returns the lookup of a determinant, followed by those that are split from it.  One that repeats
 * too little gets no table, but its dependents are still judged among its entities.
 */
static List *
split_off(const LookupPlanner *planner, EntityTable *table, const Determinant *determinant,
		  const Placement *place)
{
	KeyGroups *groups = key_groups_create(table, determinant->key);
	Lookup *lookup = palloc(sizeof(Lookup));
	bool gets_table = deserves_table(planner, determinant, place);
	Placement inside = {place->parent, place->scale / determinant->share};
	EntityTable *entities;
	List *below;
	ListCell *cell;

	*lookup = (Lookup){determinant->key, determinant->dependents,
					   place->parent,	 determinant->merit,
					   groups->nvalues,	 (int64) ((double) key_groups_rows(groups) * place->scale)};
	entities = entities_of_groups(groups, determinant->dependents, (int64) planner->max_exceptions);
	key_groups_free(groups);
	if (gets_table)
		inside = (Placement){lookup, 1, replace_name_as_key(planner, entities, lookup)};
	below = split_table(planner, entities, &inside);
	entity_table_free(entities);
	foreach(cell, below)
		lookup->dependents =
			list_difference_int(lookup->dependents, ((const Lookup *) lfirst(cell))->dependents);
	return gets_table ? lcons(lookup, below) : below;
}

static List *
split_table(const LookupPlanner *planner, EntityTable *table, const Placement *place)
{
	List *determinants = find_determinants(planner, table, place->fixed);
	List *lookups = NIL;
	ListCell *cell;

	check_stack_depth();
	list_sort(determinants, compare_determinants);
	foreach(cell, determinants)
		if (((const Determinant *) lfirst(cell))->dependents != NIL)
			lookups = list_concat(lookups, split_off(planner, table, lfirst(cell), place));
	return lookups;
}

static LookupPlanner
planner_for(const CodedTable *table, KeyJudge *judge, const LookupOptions *options,
			double max_error)
{
	return (LookupPlanner){options, judge, max_error * table->columns.nrows,
						   MAX_RATE_OVER_ERROR * max_error};
}

/*
 * Counts the exceptions of each lookup, now that its fields are settled.  Of the fields that stay
 * in the main table, each that misses a lookup only by its dirt is noted with the first.
 */
static void
review_lookups(const LookupPlanner *lenient, EntityTable *rows, const List *lookups)
{
	List *staying = list_difference_int(rows->fields, lenient->options->fixed);
	ListCell *cell;
	ListCell *field;

	foreach(cell, lookups)
		staying = list_difference_int(staying, ((const Lookup *) lfirst(cell))->dependents);
	foreach(cell, lookups)
	{
		Lookup *lookup = lfirst(cell);
		KeyGroups *groups = key_groups_create(rows, lookup->key);

		/* The parent's entities were counted without those that could be misspellings. */
		if (lookup->parent != NULL && groups->nkeyless == 0)
			lookup->nrows = lookup->parent->nvalues;
		lookup->exceptions = key_groups_count_exceptions(groups, lookup->dependents);
		foreach(field, lookup->parent == NULL ? list_difference_int(staying, lookup->key) : NIL)
		{
			Dependent *dependent = judge_lookup_rule(lenient, groups, lfirst_int(field), 1);

			if (dependent != NULL && dependent->is_sure &&
				(double) dependent->exceptions > lenient->options->max_error * rows->columns.nrows)
				lookup->near_misses = lappend_int(lookup->near_misses, dependent->field);
		}
		staying = list_difference_int(staying, lookup->near_misses);
		key_groups_free(groups);
	}
}

/* Returns Lookups, each after its parent. */
List *
plan_lookups(const CodedTable *table, KeyJudge *judge, const LookupOptions *options)
{
	LookupPlanner planner = planner_for(table, judge, options, options->max_error);
	LookupPlanner lenient = planner_for(table, judge, options, DIRTY_ERROR);
	EntityTable *rows;
	List *lookups;

	progress_phase("planning lookup tables", UNKNOWN_TOTAL);
	rows = entity_table_of_rows(table, options->fields);
	lookups = split_table(&planner, rows, &(Placement){NULL, 1, options->fixed, true});
	if (options->is_lossless)
		review_lookups(&lenient, rows, lookups);
	entity_table_free(rows);
	return lookups;
}
