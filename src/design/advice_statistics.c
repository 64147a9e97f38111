/*
 * advice_statistics.c
 *	  Advises the extended statistics that mend the most estimates for their cost.
 *
 * ANALYZE sorts its sample once for each column.  For a statistics object on k fields it sorts it
 * 2^k - k - 1 more times for "ndistinct", k (2^(k-1) - 1) times for "dependencies", and about
 * k times for "mcv".  So an object has one of two shapes:
 *
 * - "mcv" alone, on up to eight fields that have so few combinations that the list holds them.
 * - "dependencies" and "ndistinct", on the fields of one rule.  The planner combines the
 *   dependencies of all objects.  A list that is too short would do harm here, since the planner
 *   consults it first and then applies no dependency to the same conditions.
 *
 * The rules that gain the most get objects, as long as the table's allowance of sorts lasts.
 */
#include "compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic_ext.h"
#include "commands/defrem.h"
#include "statistics/statistics.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "design/advice_statistics.h"
#include "design/advice_weights.h"
#include "design/coded_fields.h"
#include "design/declared_keys.h"
#include "design/estimate_errors.h"
#include "repairs/rule_ranking.h"

/* A rule, and what statistics on it would gain. */
typedef struct Misestimate
{
	List *lhs; /* field numbers */
	int rhs;
	double merit;
	EstimateGains gains;
	double priority;
	int place; /* in the ranking */
} Misestimate;

/* An object that the table has, or is to get. */
typedef struct StatisticsObject
{
	List *subjects; /* the expressions that it is on */
	bool has_ndistinct;
	bool has_dependencies;
	bool has_mcv;

	/* Only for a new one. */
	const Misestimate *first; /* the rule that it was begun for */
	List *rhs;
} StatisticsObject;

typedef struct StatisticsPlan
{
	Adviser *adviser;
	CodedTable *table;
	const CodedReading *reading;
	EstimateModel *model;
	List *objects;
	double sorts_left;
} StatisticsPlan;

/* An expression also gets the statistics that a column has. */
static double
count_sorts(const StatisticsObject *object)
{
	int size = list_length(object->subjects);
	double sorts = object->has_ndistinct * (ldexp(1, size) - size - 1) +
				   object->has_dependencies * size * (ldexp(1, size - 1) - 1) +
				   object->has_mcv * size;
	ListCell *cell;

	foreach(cell, object->subjects)
		sorts += !IsA(lfirst(cell), Var);
	return sorts;
}

static StatisticsObject *
declared_object(Relation rel, HeapTuple tuple)
{
	const int2vector *keys = &((Form_pg_statistic_ext) GETSTRUCT(tuple))->stxkeys;
	StatisticsObject *object = palloc0(sizeof(StatisticsObject));
	bool is_null;
	ArrayType *kinds = DatumGetArrayTypeP(
		SysCacheGetAttr(STATEXTOID, tuple, Anum_pg_statistic_ext_stxkind, &is_null));
	const char *letters = pnstrdup(ARR_DATA_PTR(kinds), ARR_DIMS(kinds)[0]);
	Datum expressions =
		SysCacheGetAttr(STATEXTOID, tuple, Anum_pg_statistic_ext_stxexprs, &is_null);

	for (int i = 0; i < keys->dim1; i++)
		object->subjects = lappend(object->subjects, column_index_expression(rel, keys->values[i]));
	if (!is_null)
		object->subjects =
			list_concat(object->subjects, stringToNode(TextDatumGetCString(expressions)));
	object->has_ndistinct = strchr(letters, STATS_EXT_NDISTINCT) != NULL;
	object->has_dependencies = strchr(letters, STATS_EXT_DEPENDENCIES) != NULL;
	object->has_mcv = strchr(letters, STATS_EXT_MCV) != NULL;
	return object;
}

static void
add_declared_objects(StatisticsPlan *plan)
{
	ListCell *cell;

	foreach(cell, RelationGetStatExtList(plan->adviser->rel))
	{
		HeapTuple tuple = SearchSysCache1(STATEXTOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (tuple == NULL)
			continue;
		plan->objects = lappend(plan->objects, declared_object(plan->adviser->rel, tuple));
		plan->sorts_left -= count_sorts(llast(plan->objects));
		ReleaseSysCache(tuple);
	}
}

static int
compare_misestimates(const ListCell *a, const ListCell *b)
{
	const Misestimate *left = lfirst(a);
	const Misestimate *right = lfirst(b);

	if (left->priority != right->priority)
		return left->priority > right->priority ? -1 : 1;
	return left->place - right->place;
}

/* Dependencies and short lists serve only tests for equality. */
static bool
are_testable(const StatisticsPlan *plan, const List *fields, const List *sortable)
{
	ListCell *cell;

	foreach(cell, fields)
		if (!list_member_int(sortable, lfirst_int(cell)) ||
			coded_field_is_measured(plan->table, plan->reading, lfirst_int(cell)))
			return false;
	return true;
}

/* Returns the Misestimates of the best rules, the most urgent first. */
static List *
find_misestimates(const StatisticsPlan *plan, const RuleRanking *ranking)
{
	List *sortable = coded_sortable_fields(plan->table, plan->adviser->rel);
	List *found = NIL;

	for (int place = 0; place < (int) ranking->count && list_length(found) < MAX_WEIGHED_RULES;
		 place++)
	{
		const RankedRule *ranked = &ranking->rules[place];
		const CodedRule *rule = &ranked->fit.rule;
		List *lhs = coded_rule_lhs_numbers(rule);
		Misestimate *own;

		if (ranked->merit < MIN_RULE_MERIT ||
			!are_testable(plan, lappend_int(list_copy(lhs), rule->rhs), sortable))
			continue;
		own = palloc(sizeof(Misestimate));
		*own = (Misestimate){lhs, rule->rhs, ranked->merit, estimate_gains(plan->model, rule),
							 .place = place};
		own->priority =
			ranked->score * log(Max(own->gains.by_dependencies, own->gains.by_common_values));
		found = lappend(found, own);
	}
	list_sort(found, compare_misestimates);
	return found;
}

static List *
object_fields(const StatisticsObject *object)
{
	return list_concat_copy(object->first->lhs, object->rhs);
}

/* Returns the object with one more right side. */
static StatisticsObject
with_field(const StatisticsPlan *plan, StatisticsObject object, int rhs)
{
	object.rhs = lappend_int(list_copy(object.rhs), rhs);
	list_sort(object.rhs, list_int_cmp);
	object.subjects = index_expressions(plan->adviser->rel,
										coded_field_names(plan->table, object_fields(&object)));
	return object;
}

static bool
is_covered(const StatisticsPlan *plan, const List *subjects)
{
	ListCell *cell;

	foreach(cell, plan->objects)
		if (list_difference(subjects, ((const StatisticsObject *) lfirst(cell))->subjects) == NIL)
			return true;
	return false;
}

/* Would a list on these take conditions away from the dependencies that the table has? */
static bool
hides_dependencies(const StatisticsPlan *plan, const List *subjects)
{
	ListCell *cell;

	foreach(cell, plan->objects)
	{
		const StatisticsObject *object = lfirst(cell);

		if (object->has_dependencies && !object->has_mcv &&
			list_intersection(subjects, object->subjects) != NIL)
			return true;
	}
	return false;
}

static bool
take_sorts(StatisticsPlan *plan, double sorts)
{
	if (sorts > plan->sorts_left)
		return false;
	plan->sorts_left -= sorts;
	return true;
}

/* Adds a rule to a new list for the same left side, if there is one that has room. */
static bool
extend_list(StatisticsPlan *plan, const Misestimate *rule)
{
	ListCell *cell;

	foreach(cell, plan->objects)
	{
		StatisticsObject *object = lfirst(cell);
		StatisticsObject wider;

		if (object->first == NULL || !object->has_mcv || !equal(object->first->lhs, rule->lhs) ||
			list_length(object->subjects) == STATS_MAX_DIMENSIONS)
			continue;
		wider = with_field(plan, *object, rule->rhs);
		if (common_values_suffice(plan->model, object_fields(&wider)) &&
			take_sorts(plan, count_sorts(&wider) - count_sorts(object)))
		{
			*object = wider;
			return true;
		}
	}
	return false;
}

static void
plan_object(StatisticsPlan *plan, const Misestimate *rule)
{
	StatisticsObject object = with_field(plan, (StatisticsObject){.first = rule}, rule->rhs);
	const EstimateGains *gains = &rule->gains;

	if (is_covered(plan, object.subjects))
		return;
	object.has_mcv =
		gains->by_common_values >= MIN_ESTIMATE_GAIN &&
		(gains->by_dependencies < MIN_ESTIMATE_GAIN || !hides_dependencies(plan, object.subjects));
	object.has_dependencies = object.has_ndistinct = !object.has_mcv;
	if (object.has_mcv ? extend_list(plan, rule) : gains->by_dependencies < MIN_ESTIMATE_GAIN)
		return;
	if (list_length(plan->objects) < MAX_STATISTICS && take_sorts(plan, count_sorts(&object)))
		plan->objects =
			lappend(plan->objects, memcpy(palloc(sizeof(object)), &object, sizeof(object)));
}

static char *
statistics_name(Adviser *adviser, const List *names)
{
	Relation rel = adviser->rel;
	Oid schema = RelationGetNamespace(rel);
	const char *label = name_label(rel, names, "stat");

	for (int attempt = 0;; attempt++)
	{
		char *name = makeObjectName(RelationGetRelationName(rel), name_stem(names),
									attempt == 0 ? label : psprintf("%s%d", label, attempt));

		if (!SearchSysCacheExists2(STATEXTNAMENSP, CStringGetDatum(name),
								   ObjectIdGetDatum(schema)) &&
			name_set_claim(adviser->names, name))
			return quote_qualified_identifier(get_namespace_name_or_temp(schema), name);
	}
}

static void
advise_object(const StatisticsPlan *plan, const StatisticsObject *object)
{
	const Misestimate *first = object->first;
	double gain = object->has_mcv ? first->gains.by_common_values : first->gains.by_dependencies;
	List *fields = object_fields(object);

	add_advice(
		plan->adviser, "statistics", first->merit * (1 - 1 / gain),
		psprintf(
			"Given %s, the rows all but agree on %s. The planner takes them for independent, and so expects about %.0f times too few rows. Run ANALYZE afterwards.",
			coded_fields_text(plan->table, first->lhs), coded_fields_text(plan->table, object->rhs),
			gain),
		psprintf("CREATE STATISTICS %s (%s) ON %s FROM %s",
				 statistics_name(plan->adviser, coded_field_names(plan->table, fields)),
				 object->has_mcv ? "mcv" : "dependencies, ndistinct",
				 coded_fields_sql(plan->table, fields), plan->adviser->table));
}

/* A filter or a sample may have left out most of the relation's rows. */
void
advise_statistics(Adviser *adviser, CodedTable *table, const CodedReading *reading)
{
	StatisticsPlan plan = {adviser, table, reading};
	RuleRanking ranking;
	ListCell *cell;

	if (Max((double) table->columns.nrows, adviser->rel->rd_rel->reltuples) < MIN_STATISTICS_ROWS)
		return;
	ranking = rank_rules(table, &(RankingOptions){MAX_RULE_FIELDS, MAX_RULE_ERROR, NULLS_IGNORE,
												  MAX_RANKED_RULES,
												  1 << STANDING_RULE | 1 << STANDING_IMPLIED});
	plan.model = estimate_model_create(table);
	plan.sorts_left =
		Max(MIN_SORTS, SORTS_PER_COLUMN * RelationGetNumberOfAttributes(adviser->rel));
	add_declared_objects(&plan);
	foreach(cell, find_misestimates(&plan, &ranking))
		plan_object(&plan, lfirst(cell));
	foreach(cell, plan.objects)
		if (((const StatisticsObject *) lfirst(cell))->first != NULL)
			advise_object(&plan, lfirst(cell));
	estimate_model_free(plan.model);
}
