/*
 * advice_rules.c
 *	  The advice that follows from dependencies: extended statistics and lookup tables.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic_ext.h"
#include "commands/defrem.h"
#include "mb/pg_wchar.h"
#include "statistics/statistics.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "design/advice_rules.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "fields/field_sql.h"

/* One left side, with the best of the rules that have it. */
typedef struct Determinant
{
	const RuleFit *fit; /* of the first of them */
	List *lhs;			/* field numbers */
	List *rhs;
} Determinant;

/* Returns Determinants, the best first. */
static List *
group_by_left_side(const RuleRanking *ranking, double min_merit, double max_error)
{
	List *determinants = NIL;

	for (Size i = 0; i < ranking->count; i++)
	{
		const RuleFit *fit = &ranking->rules[i].fit;
		Determinant *determinant = NULL;
		List *lhs = NIL;
		ListCell *cell;

		if (fit->rule.nlhs == 0 || ranking->rules[i].merit < min_merit ||
			fit_error(fit) > max_error)
			continue;
		for (int j = 0; j < fit->rule.nlhs; j++)
			lhs = lappend_int(lhs, fit->rule.lhs[j]);
		foreach(cell, determinants)
			if (equal(((Determinant *) lfirst(cell))->lhs, lhs))
				determinant = lfirst(cell);
		if (determinant == NULL)
		{
			determinant = palloc(sizeof(Determinant));
			*determinant = (Determinant){fit, lhs};
			determinants = lappend(determinants, determinant);
		}
		determinant->rhs = lappend_int(determinant->rhs, fit->rule.rhs);
	}
	return determinants;
}

static FieldName *
name_of(const CodedTable *coded, int field)
{
	return path_copy_name(encoder_field(coded->encoder, field)->path);
}

static List *
field_names(const CodedTable *coded, const List *fields)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names = lappend(names, name_of(coded, lfirst_int(cell)));
	return names;
}

static List *
fields_index_sql(const CodedTable *coded, const List *fields)
{
	List *expressions = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		const TableField *field = encoder_field(coded->encoder, lfirst_int(item));

		expressions =
			lappend(expressions,
					field_index_sql(field->column,
									encoder_field_name(coded->encoder, lfirst_int(item)).steps));
	}
	return expressions;
}

static const ScopeColumn *
column_of(const CodedTable *coded, int field)
{
	return encoder_field(coded->encoder, field)->column;
}

/* Leaves out the types that cannot be sorted, and documents that are one value. */
static List *
sortable_fields(const Adviser *adviser, const CodedTable *coded, const List *fields)
{
	List *kept = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		const TableField *field = encoder_field(coded->encoder, lfirst_int(item));

		if (column_is_sortable(adviser->rel, field->column->attnum) &&
			(!field->column->is_document ||
			 encoder_field_name(coded->encoder, lfirst_int(item)).steps != NIL))
			kept = lappend_int(kept, lfirst_int(item));
	}
	return kept;
}

static List *
field_subjects(const Adviser *adviser, const CodedTable *coded, const List *fields)
{
	return index_expressions(adviser->rel, field_names(coded, fields));
}

/* The expressions that a statistics object is on. */
static List *
statistics_subjects(Relation rel, Oid statistics)
{
	HeapTuple tuple = SearchSysCache1(STATEXTOID, ObjectIdGetDatum(statistics));
	const int2vector *keys;
	List *subjects = NIL;
	Datum expressions;
	bool is_null;

	if (tuple == NULL)
		return NIL;
	keys = &((Form_pg_statistic_ext) GETSTRUCT(tuple))->stxkeys;
	for (int i = 0; i < keys->dim1; i++)
		subjects = lappend(subjects, column_index_expression(rel, keys->values[i]));
	expressions = SysCacheGetAttr(STATEXTOID, tuple, Anum_pg_statistic_ext_stxexprs, &is_null);
	if (!is_null)
		subjects = list_concat(subjects, stringToNode(TextDatumGetCString(expressions)));
	ReleaseSysCache(tuple);
	return subjects;
}

static bool
is_covered(const List *objects, const List *subjects)
{
	ListCell *cell;

	foreach(cell, objects)
		if (list_difference(subjects, lfirst(cell)) == NIL)
			return true;
	return false;
}

static char *
statistics_name(Adviser *adviser, const List *names)
{
	Relation rel = adviser->rel;
	Oid schema = RelationGetNamespace(rel);

	for (int attempt = 0;; attempt++)
	{
		char *name = makeObjectName(RelationGetRelationName(rel), name_stem(names),
									attempt == 0 ? "stat" : psprintf("stat%d", attempt));

		if (!SearchSysCacheExists2(STATEXTNAMENSP, CStringGetDatum(name),
								   ObjectIdGetDatum(schema)) &&
			claim_name(adviser, name))
			return quote_qualified_identifier(get_namespace_name_or_temp(schema), name);
	}
}

/*
 * Returns the right sides that no statistics object has together with the left side, but no more
 * than one object can take.
 */
static List *
uncovered_fields(const Adviser *adviser, const CodedTable *coded, const Determinant *determinant,
				 const List *objects)
{
	List *rhs = NIL;
	ListCell *cell;

	foreach(cell, sortable_fields(adviser, coded, determinant->rhs))
	{
		List *rule = lappend_int(list_copy(determinant->lhs), lfirst_int(cell));

		if (!is_covered(objects, field_subjects(adviser, coded, rule)))
			rhs = lappend_int(rhs, lfirst_int(cell));
	}
	rhs = list_truncate(rhs, STATS_MAX_DIMENSIONS - list_length(determinant->lhs));
	list_sort(rhs, list_int_cmp);
	return rhs;
}

void
advise_statistics(Adviser *adviser, const CodedTable *coded, const RuleRanking *ranking)
{
	List *objects = NIL;
	ListCell *cell;

	foreach(cell, RelationGetStatExtList(adviser->rel))
		objects = lappend(objects, statistics_subjects(adviser->rel, lfirst_oid(cell)));
	foreach(cell, group_by_left_side(ranking, MIN_RULE_MERIT, 1))
	{
		const Determinant *determinant = lfirst(cell);
		List *lhs = determinant->lhs;
		List *rhs;
		List *all;

		if (list_length(objects) >= MAX_STATISTICS ||
			!equal(sortable_fields(adviser, coded, lhs), lhs))
			continue;
		rhs = uncovered_fields(adviser, coded, determinant, objects);
		if (rhs == NIL)
			continue;
		all = list_concat_copy(lhs, rhs);
		objects = lappend(objects, field_subjects(adviser, coded, all));
		add_advice(
			adviser, "statistics",
			psprintf(
				"Given %s, the rows all but agree on %s. The planner takes them for independent, and so expects too few rows. Run ANALYZE afterwards.",
				join_names(field_names_format(field_names(coded, lhs))),
				join_names(field_names_format(field_names(coded, rhs)))),
			psprintf("CREATE STATISTICS %s ON %s FROM %s",
					 statistics_name(adviser, field_names(coded, all)),
					 join_names(fields_index_sql(coded, all)), adviser->table));
	}
}

/* Does the left side refer to a table of its own already? */
static bool
is_reference(const Adviser *adviser, const CodedTable *coded, const List *lhs)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, lhs)
		attnums = bms_add_member(attnums, column_of(coded, lfirst_int(cell))->attnum);
	return has_foreign_key(adviser->rel, attnums);
}

/* Returns the lookup table's names for the fields, quoted, or NIL if two would be the same. */
static List *
lookup_columns(const CodedTable *coded, const List *fields)
{
	List *names = NIL;
	List *taken = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		const TableField *field = encoder_field(coded->encoder, lfirst_int(item));
		char *name = pstrdup(field->column->is_document ? field->name : field->column->name);

		name[pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1)] = '\0';
		if (list_member(taken, makeString(name)))
			return NIL;
		taken = lappend(taken, makeString(name));
		names = lappend(names, unconstify(char *, quote_identifier(name)));
	}
	return names;
}

static void
add_lookup_table(Adviser *adviser, const CodedTable *coded, const Determinant *determinant,
				 const List *rhs)
{
	Oid schema = RelationGetNamespace(adviser->rel);
	List *all = list_concat_copy(determinant->lhs, rhs);
	List *columns = lookup_columns(coded, all);
	List *keys = field_names(coded, determinant->lhs);
	char *name = makeObjectName(RelationGetRelationName(adviser->rel), name_stem(keys), "lookup");
	char *table = quote_qualified_identifier(get_namespace_name_or_temp(schema), name);

	if (columns == NIL || OidIsValid(get_relname_relid(name, schema)) ||
		SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(schema)) ||
		!claim_name(adviser, name))
		return;
	add_advice(
		adviser, "normalize",
		psprintf(
			"Rows with the same %s repeat the same %s. A lookup table would store each once, where it cannot disagree with itself. The statement only creates that table.",
			join_names(field_names_format(keys)),
			join_names(field_names_format(field_names(coded, rhs)))),
		psprintf(
			"CREATE TABLE %s (%s) AS SELECT DISTINCT %s FROM %s WHERE pg_catalog.num_nulls(%s) = 0; ALTER TABLE %s ADD PRIMARY KEY (%s)",
			table, join_names(columns), join_names(fields_index_sql(coded, all)), adviser->table,
			join_names(fields_index_sql(coded, determinant->lhs)), table,
			join_names(list_truncate(list_copy(columns), list_length(keys)))));
}

static int64
count_groups(const Determinant *determinant)
{
	return determinant->fit->rows - determinant->fit->shared + determinant->fit->groups;
}

static int
compare_groups(const ListCell *a, const ListCell *b)
{
	const Determinant *left = lfirst(a);
	const Determinant *right = lfirst(b);

	if (list_length(left->lhs) != list_length(right->lhs))
		return list_length(left->lhs) - list_length(right->lhs);
	if (count_groups(left) != count_groups(right))
		return count_groups(left) < count_groups(right) ? -1 : 1;
	return linitial_int(left->lhs) != linitial_int(right->lhs)
			   ? linitial_int(left->lhs) - linitial_int(right->lhs)
			   : llast_int(left->lhs) - llast_int(right->lhs);
}

/*
 * A field moves to one lookup table only, that of its left side with the fewest values.  So
 * zip -> city -> state gives one table of cities with their states, and one of zips with cities.
 */
void
advise_lookup_tables(Adviser *adviser, const CodedTable *coded, const RuleRanking *ranking)
{
	List *determinants = group_by_left_side(ranking, MIN_RULE_MERIT, 0);
	List *moved = NIL;
	ListCell *cell;
	ListCell *field;

	list_sort(determinants, compare_groups);
	foreach(cell, determinants)
	{
		const Determinant *determinant = lfirst(cell);
		List *lhs = determinant->lhs;
		List *rhs = NIL;

		if ((double) count_groups(determinant) >
				MAX_LOOKUP_SHARE * (double) determinant->fit->rows ||
			!equal(sortable_fields(adviser, coded, lhs), lhs) ||
			list_intersection_int(lhs, moved) != NIL)
			continue;
		foreach(field,
				list_difference_int(sortable_fields(adviser, coded, determinant->rhs), moved))
			if (could_be_key(adviser->source->budget, adviser->rel, field_names(coded, lhs),
							 name_of(coded, lfirst_int(field))))
				rhs = lappend_int(rhs, lfirst_int(field));
		list_sort(rhs, list_int_cmp);
		moved = list_concat(moved, rhs);
		if (rhs != NIL && !is_reference(adviser, coded, lhs))
			add_lookup_table(adviser, coded, determinant, rhs);
	}
}
