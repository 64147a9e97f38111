/*
 * lookup_plan.c
 *	  Decides which fields belong in lookup tables, and under which keys.
 *
 * The plan goes from the top down.  The left side with the most values takes all the fields that it
 * determines, which gives a table with one row for each of its values.  Rules are then sought
 * afresh in that table, which is split in the same way.
 *
 * Seeking them afresh is what finds the right owner.  In a table of race results, thousands of rows
 * bear out that a date of birth determines a driver's code.  Among the drivers, that rests on
 * the few who share a birthday, and is an accident.  But a city still determines its state among
 * postal codes.
 *
 * This file writes no SQL and reads no catalog.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "design/advice_weights.h"
#include "design/coded_fields.h"
#include "design/lookup_plan.h"
#include "rows/engine_host.h"
#include "schema/field.h"
#include "words/name_meaning.h"

#define MAX_LHS 2
#define MAX_RULES 1000

/* How well a field would serve as a key, the worst first. */
typedef enum KeyAptitude
{
	APT_DATE,
	APT_PLAIN,
	APT_NAMED /* it is called an identifier or a code */
} KeyAptitude;

/* One left side, with all that it determines. */
typedef struct Determinant
{
	Lookup lookup;
	int64 nrows;   /* that have its fields */
	int64 nvalues; /* distinct ones */
} Determinant;

typedef struct LookupPlanner
{
	const LookupOptions *options;
	const CodedTable *table;
	const CodedReading *reading;
	Vocabulary *vocabulary;
	List *lookups;
} LookupPlanner;

static List *split_table(LookupPlanner *planner, CodedTable *table, const RuleRanking *ranking,
						 const List *fields, double scale);

/* The rules that the rows bear out, with those that follow from them. */
RuleRanking
rank_design_rules(CodedTable *table, double max_error)
{
	return rank_rules(table, &(RankingOptions){MAX_LHS, max_error, NULLS_IGNORE, MAX_RULES,
											   1 << STANDING_RULE | 1 << STANDING_IMPLIED});
}

static KeyAptitude
aptitude_of(const LookupPlanner *planner, int field)
{
	const TableField *own = encoder_field(planner->table->encoder, field);
	NameInContext name = {.name = path_step_name(path_named_step(own->path))};
	HiddenType type = coded_reading_format(planner->reading, field)->type;

	if (name_interpret(planner->vocabulary, &name, &(Words){0}).affixed)
		return APT_NAMED;
	return type == HIDDEN_DATE || own->column->type == DATEOID ? APT_DATE : APT_PLAIN;
}

/* A measurement, a moment or a truth value names nothing. */
static bool
may_be_key(const LookupPlanner *planner, const List *key, const List *fields)
{
	ListCell *cell;

	foreach(cell, key)
	{
		int field = lfirst_int(cell);

		if (!list_member_int(fields, field) ||
			coded_reading_format(planner->reading, field)->type == HIDDEN_BOOLEAN ||
			coded_field_is_measured(planner->table, planner->reading, field))
			return false;
	}
	return true;
}

static Determinant *
find_determinant(const List *determinants, const List *key)
{
	ListCell *cell;

	foreach(cell, determinants)
		if (equal(((Determinant *) lfirst(cell))->lookup.key, key))
			return lfirst(cell);
	return NULL;
}

/* Single fields come first, and of those the ones with more values. */
static int
compare_determinants(const ListCell *a, const ListCell *b)
{
	const Determinant *left = lfirst(a);
	const Determinant *right = lfirst(b);
	const List *left_key = left->lookup.key;
	const List *right_key = right->lookup.key;

	if (list_length(left_key) != list_length(right_key))
		return list_length(left_key) - list_length(right_key);
	if (left->nvalues != right->nvalues)
		return left->nvalues > right->nvalues ? -1 : 1;
	return linitial_int(left_key) != linitial_int(right_key)
			   ? linitial_int(left_key) - linitial_int(right_key)
			   : llast_int(left_key) - llast_int(right_key);
}

static List *
find_determinants(const LookupPlanner *planner, const RuleRanking *ranking, const List *fields)
{
	List *determinants = NIL;

	for (const RankedRule *ranked = ranking->rules; ranked < ranking->rules + ranking->count;
		 ranked++)
	{
		const RuleFit *fit = &ranked->fit;
		List *key = coded_rule_lhs_numbers(&fit->rule);
		Determinant *own = find_determinant(determinants, key);

		if (ranked->merit < MIN_RULE_MERIT || fit_error(fit) > planner->options->max_error ||
			!list_member_int(fields, fit->rule.rhs) || !may_be_key(planner, key, fields))
			continue;
		if (own == NULL)
		{
			own = palloc0(sizeof(Determinant));
			own->lookup.key = key;
			determinants = lappend(determinants, own);
		}
		own->lookup.dependents = lappend_int(own->lookup.dependents, fit->rule.rhs);
		own->lookup.merit = Max(own->lookup.merit, ranked->merit);
		own->nrows = Max(own->nrows, fit->rows);
		own->nvalues = Max(own->nvalues, fit->rows - fit->shared + fit->groups);
	}
	list_sort(determinants, compare_determinants);
	return determinants;
}

/*
 * The first determinant, unless it determines a better key with about as many values.  A name that
 * is spelled in two ways has more values than the identifier that it belongs to.
 */
static Determinant *
choose_determinant(const LookupPlanner *planner, const List *determinants)
{
	Determinant *first = linitial(determinants);
	Determinant *best = first;
	ListCell *cell;

	foreach(cell, determinants)
	{
		Determinant *other = lfirst(cell);
		int field = linitial_int(other->lookup.key);

		if (list_length(other->lookup.key) == 1 &&
			list_member_int(first->lookup.dependents, field) &&
			(double) other->nvalues >= MIN_ALIAS_VALUES * (double) first->nvalues &&
			aptitude_of(planner, field) > aptitude_of(planner, linitial_int(best->lookup.key)))
			best = other;
	}
	return best;
}

/* The commonest value that some rows have in a field, or NULL_CODE if they have none. */
static Code
commonest_value(Splitter *splitter, const RowId *rows, Size nrows, int field)
{
	Size ndistinct = splitter_tally(splitter, rows, nrows, field);
	Code commonest = NULL_CODE;
	uint32 most = 0;

	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];

		if (code != NULL_CODE && splitter->tally[code] > most)
		{
			commonest = code;
			most = splitter->tally[code];
		}
		splitter->tally[code] = 0;
	}
	return commonest;
}

/*
 * Makes a table with a row for each value of a key that repeats.  The fields keep their numbers,
 * and all but the dependents share one column of NULLs.
 */
static CodedTable *
project(Budget *budget, const CodedTable *table, const Lookup *lookup)
{
	CodedTable *result = budget_resize(budget, NULL, sizeof(CodedTable));
	Runtime *runtime = &result->runtime;
	Clusters levels[MAX_LHS + 1] = {0};
	const Clusters *groups = &levels[list_length(lookup->key)];
	Splitter splitter;
	Code *nulls;
	ListCell *cell;

	*result =
		(CodedTable){budget, {.host = budget_engine_host(budget)}, table->encoder, table->columns};
	splitter_init(&splitter, runtime, &table->columns, true);
	clusters_of_all(&splitter, &levels[0]);
	for (int i = 0; i < list_length(lookup->key); i++)
	{
		clusters_split(&splitter, &levels[i], ALL_ROWS, list_nth_int(lookup->key, i),
					   &levels[i + 1]);
		clusters_free(&splitter, &levels[i]);
	}

	result->capacity = result->columns.nrows = (RowId) groups->count;
	result->columns.codes = runtime_resize(runtime, NULL, table->columns.nfields, sizeof(Code *));
	nulls = runtime_zeroed(runtime, groups->count + 1, sizeof(Code));
	for (int field = 0; field < table->columns.nfields; field++)
		result->columns.codes[field] = nulls;
	foreach(cell, lookup->dependents)
	{
		Code *codes = runtime_resize(runtime, NULL, groups->count + 1, sizeof(Code));

		for (Size i = 0, start = 0; i < groups->count; start = groups->ends[i++])
			codes[i] = commonest_value(&splitter, groups->rows + start, groups->ends[i] - start,
									   lfirst_int(cell));
		result->columns.codes[lfirst_int(cell)] = codes;
	}
	clusters_free(&splitter, &levels[list_length(lookup->key)]);
	splitter_free(&splitter);
	return result;
}

/* Returns those of a lookup's dependents that move on to further tables. */
static List *
split_lookup(LookupPlanner *planner, const CodedTable *table, const Lookup *lookup, double scale)
{
	Budget *budget;
	CodedTable *projection;
	RuleRanking ranking;
	List *moved;

	if (list_length(lookup->dependents) < 2)
		return NIL;
	budget = budget_within(table->budget);
	projection = project(budget, table, lookup);
	ranking = rank_design_rules(projection, planner->options->max_error);
	moved = split_table(planner, projection, &ranking, lookup->dependents, scale);
	budget_release(budget);
	return moved;
}

/*
 * Plans the lookups among some fields, and returns the fields that move into them.  A determinant
 * that repeats too little gets no table, but its dependents may.  Each of its values then stands
 * for "scale" rows of the table that those would be split from.
 */
static List *
split_table(LookupPlanner *planner, CodedTable *table, const RuleRanking *ranking,
			const List *fields, double scale)
{
	List *determinants = find_determinants(planner, ranking, fields);
	List *owned = NIL;
	List *keys = NIL;
	List *moved = NIL;

	while (determinants != NIL)
	{
		Determinant *next = choose_determinant(planner, determinants);
		Lookup *lookup = &next->lookup;
		double repeats = scale * (double) next->nrows / (double) next->nvalues;
		bool gets_table = repeats * planner->options->max_share >= 1;
		List *moved_on;

		determinants = list_delete_ptr(determinants, next);
		lookup->dependents = list_difference_int(lookup->dependents, list_union_int(owned, keys));
		if (lookup->dependents == NIL || list_intersection_int(lookup->key, owned) != NIL ||
			(list_length(lookup->key) > 1 &&
			 (double) next->nrows < MIN_PAIR_SUPPORT * table->columns.nrows))
			continue;
		list_sort(lookup->dependents, list_int_cmp);
		owned = list_concat(owned, lookup->dependents);
		keys = list_concat(keys, lookup->key);
		moved_on = split_lookup(planner, table, lookup, gets_table ? 1 : repeats);
		moved = list_concat(moved, gets_table ? lookup->dependents : moved_on);
		lookup->dependents = list_difference_int(lookup->dependents, moved_on);
		if (gets_table)
			planner->lookups = lappend(planner->lookups, lookup);
	}
	return moved;
}

/*
 * Returns Lookups, each after those that it would refer to.  The table's placeholders must have
 * been cleared, and the ranking is that of rank_design_rules, with at least the options' max_error.
 */
List *
plan_lookups(CodedTable *table, const CodedReading *reading, const RuleRanking *ranking,
			 const LookupOptions *options)
{
	LookupPlanner planner = {options, table, reading, vocabulary_create(table->budget, false)};

	split_table(&planner, table, ranking, options->fields, 1);
	return planner.lookups;
}
