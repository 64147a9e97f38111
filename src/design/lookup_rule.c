/*
 * lookup_rule.c
 *	  Judges whether a key determines a field by design, and which of two fields is the key.
 */
#include "compat.h"

#include <math.h>

#include "design/lookup_rule.h"
#include "repairs/repair_weights.h"
#include "repairs/rule_search.h"

double
lookup_rule_max_removals(const LookupPlanner *planner, const KeyGroups *groups)
{
	return Min(planner->max_exceptions,
			   ceil(planner->max_rate * (double) key_groups_repeats(groups)));
}

bool
lookup_rule_holds(const LookupPlanner *planner, const KeyGroups *groups, int field, LookupFit *fit)
{
	if (!key_groups_may_determine(groups, field, planner->max_rate,
								  planner->options->is_lossless) ||
		!key_groups_fit(groups, field, lookup_rule_max_removals(planner, groups), fit))
		return false;
	fit->exceptions = fit->removals > 0 && groups->table->weights != NULL
						  ? key_groups_count_differing(groups, field)
						  : fit->removals;
	if (planner->options->is_lossless)
		fit->exceptions += key_groups_count_unkeyed(groups, field);
	return (double) fit->exceptions <= planner->max_exceptions;
}

/*
 * The least rate of disagreement that a composite key has without one of its fields, or else the
 * first that is below MIN_RATE_OF_PART.
 */
static double
rate_of_parts(KeyGroups *groups, int field)
{
	double least = 1;

	for (int i = 0; i < list_length(groups->key) && least >= MIN_RATE_OF_PART; i++)
	{
		LookupFit fit;

		key_groups_fit(key_groups_without(groups, i), field, INFINITY, &fit);
		least = Min(least, fit.rate);
	}
	return least;
}

/*
 * Returns NULL if the rule does not hold, or if luck or a simpler rule could account for it.  It is
 * one of about "ntried" that are tried.
 */
Dependent *
judge_lookup_rule(const LookupPlanner *planner, KeyGroups *groups, int field, double ntried)
{
	KeyJudge *judge = planner->judge;
	bool is_named = key_is_named(judge, groups->key);
	bool is_namesake = is_named_after(judge, field, groups->key);
	Dependent *dependent;
	LookupFit fit;
	double simpler;
	double chance;

	if (groups->table->spreads[field].nrare == 0 ||
		!lookup_rule_holds(planner, groups, field, &fit))
		return NULL;
	simpler = fit.rate_by_luck;
	if (list_length(groups->key) > 1 && simpler >= MIN_RATE_OF_PART)
	{
		double of_parts = rate_of_parts(groups, field);

		simpler = Min(simpler, of_parts);
	}
	if (fit.rate >= (1 - MIN_LOOKUP_LIFT) * simpler ||
		(list_length(groups->key) > 1 && simpler < MIN_RATE_OF_PART))
		return NULL;
	chance = probability_of_fit(&(RuleFit){.shared = (int64) groups->clusters.nrows,
										   .groups = (int64) groups->clusters.count,
										   .removals = fit.removals},
								simpler);
	if (chance > (is_namesake ? MAX_NAMESAKE_CHANCE : MAX_JOINING_CHANCE))
		return NULL;

	dependent = palloc(sizeof(Dependent));
	*dependent = (Dependent){
		field, fit.exceptions,
		(1 - fit.rate / simpler) * pow(EXTRA_FIELD_FACTOR, list_length(groups->key) - 1) *
			sqrt((double) key_groups_repeats(groups) / (double) key_groups_rows(groups)),
		fit.has_values &&
			((is_named && is_namesake) || chance * (is_named ? 1 : ntried) <= MAX_FOUNDING_CHANCE)};
	return dependent;
}

/* Does a field only repeat the key, as the country of an invoice does that of its customer? */
static bool
is_copy_of_key(const LookupPlanner *planner, const KeyGroups *groups, int field)
{
	int key = linitial_int(groups->key);
	int ndiffering = 0;

	for (int i = 0; i < groups->probes.count; i++)
	{
		RowId row = groups->probes.rows[i];
		Code code = entity_code(groups->table, field, row);

		if (code != NULL_CODE)
			ndiffering += !values_read_alike(planner->judge, key,
											 entity_code(groups->table, key, row), field, code);
		if (ndiffering > MAX_ALIAS_RATE * groups->probes.count)
			return false;
	}
	return true;
}

/* Is one of the rules both sure enough and telling enough for a lookup table? */
bool
rules_justify_lookup(const LookupPlanner *planner, const KeyGroups *groups, const List *dependents)
{
	ListCell *cell;

	foreach(cell, dependents)
	{
		const Dependent *dependent = lfirst(cell);

		if (dependent->is_sure && suggests_entity(planner->judge, groups->key, dependent->field) &&
			!is_copy_of_key(planner, groups, dependent->field))
			return true;
	}
	return false;
}

/*
 * Of two names for one thing, the one with fewer spellings is the cleaner.  Of two identifiers, the
 * table's own tends to come first.
 */
bool
is_better_key(const LookupPlanner *planner, const EntityTable *table, int field, int rival)
{
	KeyAptitude aptitude = key_aptitude(planner->judge, field);
	int64 lead = (int) aptitude - (int) key_aptitude(planner->judge, rival);

	if (lead == 0 && aptitude < APT_LABEL)
		lead = table->spreads[rival].nvalues - table->spreads[field].nvalues;
	return lead != 0 ? lead > 0 : field < rival;
}

/*
 * Does a field that a single key determines name the same things?  A misspelt name still determines
 * its identifier, while the reverse has exceptions.  More of those are forgiven if the field is
 * called an identifier, or if the key has no more values that repeat than the field has values.
 */
bool
is_alias_of_key(const LookupPlanner *planner, const KeyGroups *groups, int field)
{
	const FieldSpread *spreads = groups->table->spreads;
	int key = linitial_int(groups->key);
	KeyGroups *reverse;
	LookupFit fit;
	bool is_alias;

	if (spreads[field].agreement * (1 - 2 * MAX_ALIAS_RATE) > spreads[key].agreement)
		return false;
	reverse = key_groups_create(groups->table, list_make1_int(field));
	if (!key_is_named(planner->judge, groups->key) &&
		(key_is_named(planner->judge, reverse->key) ||
		 (int64) groups->clusters.count <= spreads[field].nvalues))
		is_alias = key_groups_fit(reverse, key, INFINITY, &fit) && fit.rate <= MAX_ALIAS_RATE;
	else
		is_alias = lookup_rule_holds(planner, reverse, key, &fit);
	key_groups_free(reverse);
	return is_alias;
}
