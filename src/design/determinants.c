/*
 * determinants.c
 *	  Shares out the fields of one table among the keys that determine them.
 *
 * Single fields are tried from the finest to the coarsest, since a field can only determine coarser
 * ones.  Each takes all the fields that it determines, and those are then not tried as keys here.
 * So the work grows with the number of entities in a table, and not with the number of its rules.
 * Combinations follow, of the fields that are left.
 *
 * A later key may determine an earlier one, as a shop and a receipt's number determine a customer.
 * It then takes the earlier key's fields too, which are split off again among its own entities.
 */
#include "compat.h"

#include <math.h>

#include "design/composite_keys.h"
#include "design/determinants.h"
#include "design/field_sieve.h"

typedef struct FieldState
{
	Determinant *owner; /* that has it as a dependent, or NULL */
	int64 exceptions;	/* to the owner's rule */
	Determinant *keyed; /* that has it as its whole key, or NULL */
	bool is_fixed;		/* may no key take it? */
} FieldState;

typedef struct Search
{
	const LookupPlanner *planner;
	EntityTable *table;
	FieldState *states; /* by field */
	double ntried;		/* about how many rules with keys of the present size or less */
	List *determinants;
	FieldSieve *sieve;
} Search;

/*
 * A field that two keys determine goes to the one that it is named after, or follows far better.
 * Failing that, an identifier takes it from a name, which is only finer because it has variants.
 */
static bool
has_better_claim(const Search *search, const KeyGroups *groups, const Dependent *dependent)
{
	const List *key = groups->key;
	double repeats = (double) key_groups_repeats(groups);
	const FieldState *state = &search->states[dependent->field];
	KeyJudge *judge = search->planner->judge;

	if (is_named_after(judge, dependent->field, state->owner->key))
		return false;
	if (is_named_after(judge, dependent->field, key) ||
		2 * dependent->exceptions < state->exceptions)
		return true;
	return key_is_named(judge, key) && !key_is_named(judge, state->owner->key) &&
		   (double) dependent->exceptions * state->owner->repeats <=
			   MAX_RATE_OF_IDENTIFIER * (double) (state->exceptions + 1) * repeats;
}

static bool
has_dependent(const List *dependents, int field)
{
	ListCell *cell;

	foreach(cell, dependents)
		if (((const Dependent *) lfirst(cell))->field == field)
			return true;
	return false;
}

/* Returns the Dependents of a key among some fields: either those with an owner, or the others. */
static List *
judge_fields(const Search *search, KeyGroups *groups, const List *fields, bool are_owned)
{
	List *dependents = NIL;
	ListCell *cell;

	foreach(cell, fields)
	{
		const FieldState *state = &search->states[lfirst_int(cell)];
		Dependent *dependent;

		if (state->is_fixed || (state->owner != NULL) != are_owned ||
			list_member_int(groups->key, lfirst_int(cell)))
			continue;
		dependent = judge_lookup_rule(search->planner, groups, lfirst_int(cell), search->ntried);
		if (dependent != NULL)
			dependents = lappend(dependents, dependent);
	}
	return dependents;
}

/* Returns the Dependents that a key would take, or NIL if they would not justify a lookup table. */
static List *
find_dependents(const Search *search, KeyGroups *groups)
{
	List *fields =
		field_sieve_pass(search->sieve, groups, lookup_rule_max_removals(search->planner, groups));
	List *free = judge_fields(search, groups, fields, false);
	bool is_justified = rules_justify_lookup(search->planner, groups, free);
	List *owned = is_justified ? judge_fields(search, groups, fields, true) : NIL;
	ListCell *cell;

	list_free(fields);
	if (!is_justified)
		return NIL;
	foreach(cell, owned)
	{
		const List *rival = search->states[((Dependent *) lfirst(cell))->field].owner->key;

		if ((list_length(rival) == 1 && has_dependent(free, linitial_int(rival))) ||
			has_better_claim(search, groups, lfirst(cell)))
			free = lappend(free, lfirst(cell));
	}
	return free;
}

static List *
fields_of(const List *dependents)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, dependents)
		fields = lappend_int(fields, ((const Dependent *) lfirst(cell))->field);
	return fields;
}

static bool
determines_all_fields(const Search *search, const KeyGroups *groups, const List *dependents)
{
	ListCell *cell;
	LookupFit fit;

	foreach(cell, list_difference_int(search->table->fields, dependents))
		if (!lookup_rule_holds(search->planner, groups, lfirst_int(cell), &fit))
			return false;
	return true;
}

/* Frees the fields of a single key that gets no table after all. */
static void
dissolve(Search *search, Determinant *determinant)
{
	ListCell *cell;

	foreach(cell, search->table->fields)
		if (search->states[lfirst_int(cell)].owner == determinant)
			search->states[lfirst_int(cell)].owner = NULL;
	search->states[linitial_int(determinant->key)].keyed = NULL;
	search->determinants = list_delete_ptr(search->determinants, determinant);
}

static void
add_determinant(Search *search, const KeyGroups *groups, const List *dependents)
{
	Determinant *determinant = palloc(sizeof(Determinant));
	ListCell *cell;

	*determinant = (Determinant){
		.key = list_copy(groups->key),
		.share = (double) groups->nvalues / (double) key_groups_rows(groups),
		.repeats = (double) key_groups_repeats(groups),
		.is_row_key = determines_all_fields(search, groups, fields_of(dependents)),
	};
	list_sort(determinant->key, list_int_cmp);
	foreach(cell, dependents)
	{
		const Dependent *dependent = lfirst(cell);
		FieldState *state = &search->states[dependent->field];

		if (state->keyed != NULL)
			dissolve(search, state->keyed);
		*state = (FieldState){determinant, dependent->exceptions};
		determinant->merit = Max(determinant->merit, dependent->merit);
	}
	foreach(cell, groups->key)
		if (list_length(groups->key) == 1)
			search->states[lfirst_int(cell)].keyed = determinant;
		else
			search->states[lfirst_int(cell)].is_fixed = true;
	search->determinants = lappend(search->determinants, determinant);
}

/* Returns the best among a single key and those of its dependents that stand for it. */
static int
choose_alias(const Search *search, const KeyGroups *groups, const List *dependents)
{
	int best = linitial_int(groups->key);
	ListCell *cell;

	foreach(cell, dependents)
	{
		int other = ((const Dependent *) lfirst(cell))->field;

		if (search->states[other].owner == NULL &&
			is_better_key(search->planner, search->table, other, best) &&
			is_alias_of_key(search->planner, groups, other))
			best = other;
	}
	return best;
}

static bool
repeats_enough(const Search *search, int field, double max_share)
{
	const FieldSpread *spread = &search->table->spreads[field];

	return spread->nvalues > 1 &&
		   (double) spread->nvalues <=
			   max_share * (double) (search->table->columns.nrows - spread->nnulls);
}

/* Lets a field take what it determines, unless a better key stands for it and does so first. */
static void
try_field(Search *search, int field, bool may_yield)
{
	FieldState *state = &search->states[field];
	KeyGroups *groups;
	List *dependents;
	int best = field;

	if (state->owner != NULL || state->keyed != NULL ||
		!repeats_enough(search, field, MAX_KEY_SHARE))
		return;
	groups = key_groups_create(search->table, list_make1_int(field));
	dependents = find_dependents(search, groups);
	if (dependents != NIL)
	{
		best = may_yield ? choose_alias(search, groups, dependents) : field;
		if (best == field)
			add_determinant(search, groups, dependents);
	}
	key_groups_free(groups);
	if (best == field)
		return;
	try_field(search, best, false);
	search->states[best].is_fixed |= state->owner == NULL;
	try_field(search, field, false);
}

static bool
nearly_determines(EntityTable *table, int key, int field)
{
	KeyGroups *groups = key_groups_create(table, list_make1_int(key));
	LookupFit fit;
	bool determines = key_groups_fit(groups, field, INFINITY, &fit) && fit.rate <= MAX_ALIAS_RATE;

	key_groups_free(groups);
	return determines;
}

static bool
stands_for_identifier(const Search *search, int field)
{
	const FieldSpread *spreads = search->table->spreads;
	ListCell *cell;

	foreach(cell, search->determinants)
	{
		const List *key = ((const Determinant *) lfirst(cell))->key;
		int other = linitial_int(key);
		double ratio = spreads[field].agreement / spreads[other].agreement;

		if (key_is_named(search->planner->judge, key) &&
			Min(ratio, 1 / ratio) >= 1 - 2 * MAX_ALIAS_RATE &&
			nearly_determines(search->table, field, other) &&
			nearly_determines(search->table, other, field))
			return true;
	}
	return false;
}

/*
 * Where the dirt is about max_error, a hospital's telephone may just miss its identifier's table,
 * and just make one of its own with the address.  One entity gets one table, so those fields stay.
 */
static void
dissolve_second_tables(Search *search)
{
	ListCell *cell;

	foreach(cell, list_copy(search->determinants))
	{
		Determinant *determinant = lfirst(cell);

		if (!key_is_named(search->planner->judge, determinant->key) &&
			stands_for_identifier(search, linitial_int(determinant->key)))
			dissolve(search, determinant);
	}
}

/* Returns the fields that are likeliest to be part of a composite key, the best first. */
static List *
list_parts(const Search *search, int max_count)
{
	List *ranked[3] = {NIL};
	ListCell *cell;

	foreach(cell, search->table->fields)
	{
		int field = lfirst_int(cell);
		int rank = !key_is_named(search->planner->judge, list_make1_int(field)) +
				   (search->states[field].keyed == NULL);

		if (search->states[field].owner == NULL && list_length(ranked[rank]) < max_count &&
			repeats_enough(search, field, MAX_UNNAMED_SHARE) &&
			key_aptitude(search->planner->judge, field) != APT_NONE)
			ranked[rank] = lappend_int(ranked[rank], field);
	}
	return list_truncate(list_concat(list_concat(ranked[0], ranked[1]), ranked[2]), max_count);
}

static List *
find_dependents_of_combination(const Search *search, KeyGroups *groups)
{
	double nrows = (double) key_groups_rows(groups);
	ListCell *cell;

	foreach(cell, groups->key)
		if (search->states[lfirst_int(cell)].owner != NULL)
			return NIL;
	if (nrows < MIN_COMPOSITE_SUPPORT * search->table->columns.nrows ||
		(double) groups->nvalues > MAX_UNNAMED_SHARE * nrows)
		return NIL;
	return find_dependents(search, groups);
}

static double
total_merit(const List *dependents)
{
	double total = 0;
	ListCell *cell;

	foreach(cell, dependents)
		total += ((const Dependent *) lfirst(cell))->merit;
	return total;
}

/* Lets the combination that determines most take its fields, until none is left that does. */
static void
try_combinations(Search *search, int size, int max_parts)
{
	List *parts = list_parts(search, max_parts);
	List *free = NIL;
	List *keys;
	ListCell *cell;

	foreach(cell, search->table->fields)
		if (search->states[lfirst_int(cell)].owner == NULL)
			free = lappend_int(free, lfirst_int(cell));
	search->ntried += pow(list_length(parts), size) / size * list_length(free);
	keys = promising_combinations(search->table, parts, size, free, search->planner->max_rate);
	while (keys != NIL)
	{
		KeyGroups *best = NULL;
		List *most = NIL;

		foreach(cell, keys)
		{
			KeyGroups *groups = key_groups_create(search->table, lfirst(cell));
			List *dependents = find_dependents_of_combination(search, groups);
			KeyGroups *loser = groups;

			if (dependents == NIL)
				keys = foreach_delete_current(keys, cell);
			else if (total_merit(dependents) > total_merit(most))
			{
				loser = best;
				best = groups;
				most = dependents;
			}
			if (loser != NULL)
				key_groups_free(loser);
		}
		if (best == NULL)
			return;
		add_determinant(search, best, most);
		keys = list_delete_ptr(keys, best->key);
		key_groups_free(best);
	}
}

/* Returns Determinants.  A field is the dependent of one at most, and then in the key of none. */
List *
find_determinants(const LookupPlanner *planner, EntityTable *table, const List *fixed)
{
	int nfields = list_length(table->fields);
	Search search = {planner, table, palloc0((table->columns.nfields + 1) * sizeof(FieldState)),
					 (double) nfields * (nfields - 1)};
	ListCell *cell;

	if (nfields < 2)
		return NIL;
	search.sieve = field_sieve_create(table);
	foreach(cell, fixed)
		search.states[lfirst_int(cell)].is_fixed = true;
	foreach(cell, entity_table_finest_first(table, table->fields))
		try_field(&search, lfirst_int(cell), true);
	dissolve_second_tables(&search);
	if (!planner->options->single_keys)
	{
		try_combinations(&search, 2, FIELDS_FOR_PAIRS);
		try_combinations(&search, 3, FIELDS_FOR_TRIPLES);
	}

	foreach(cell, table->fields)
	{
		Determinant *owner = search.states[lfirst_int(cell)].owner;

		if (owner != NULL)
			owner->dependents = lappend_int(owner->dependents, lfirst_int(cell));
	}
	field_sieve_free(search.sieve);
	pfree(search.states);
	return search.determinants;
}
