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

#include "design/advice.h"
#include "rows/cell.h"
#include "rows/filter.h"

#define MIN_MERIT 0.5

/* Each statistics object adds to the time of ANALYZE and of planning. */
#define MAX_STATISTICS 10

/* A lookup table must have at most this many rows for each of the table's. */
#define MAX_LOOKUP_SHARE 0.34

static const ScopeColumn *
column_of(const Sheet *sheet, int field)
{
	return &sheet->encoder->scope->columns[sheet->encoder->fields[field].column];
}

/* Leaves out the types that cannot be sorted, and documents that are one value. */
static List *
sortable_fields(const Adviser *adviser, const Sheet *sheet, const List *fields)
{
	List *kept = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		Cell cell = cell_of(sheet->encoder, lfirst_int(item), NULL_CODE);

		if (column_is_sortable(adviser->rel, cell.column->attnum) &&
			(!cell.column->is_document || cell_steps(&cell) != NIL))
			kept = lappend_int(kept, lfirst_int(item));
	}
	return kept;
}

static List *
field_subjects(const Adviser *adviser, const Sheet *sheet, const List *fields)
{
	return index_expressions(adviser->rel, sheet_field_names(sheet, fields));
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

/* Returns false if earlier advice has the name. */
static bool
claim_name(Adviser *adviser, char *name)
{
	if (list_member(adviser->names, makeString(name)))
		return false;
	adviser->names = lappend(adviser->names, makeString(name));
	return true;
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

/* The right sides that no object has together with the left side, as many as one can take. */
static List *
uncovered_fields(const Adviser *adviser, const Sheet *sheet, const Determinant *determinant,
				 const List *objects)
{
	List *rhs = NIL;
	ListCell *cell;

	foreach(cell, sortable_fields(adviser, sheet, determinant->rhs))
	{
		List *rule = lappend_int(list_copy(determinant->lhs), lfirst_int(cell));

		if (!is_covered(objects, field_subjects(adviser, sheet, rule)))
			rhs = lappend_int(rhs, lfirst_int(cell));
	}
	rhs = list_truncate(rhs, STATS_MAX_DIMENSIONS - list_length(determinant->lhs));
	list_sort(rhs, list_int_cmp);
	return rhs;
}

void
advise_statistics(Adviser *adviser, const Sheet *sheet, const Ranking *ranking)
{
	List *objects = NIL;
	ListCell *cell;

	foreach(cell, RelationGetStatExtList(adviser->rel))
		objects = lappend(objects, statistics_subjects(adviser->rel, lfirst_oid(cell)));
	foreach(cell, group_by_left_side(ranking, MIN_MERIT, 1))
	{
		const Determinant *determinant = lfirst(cell);
		List *lhs = determinant->lhs;
		List *rhs;
		List *all;

		if (list_length(objects) >= MAX_STATISTICS ||
			!equal(sortable_fields(adviser, sheet, lhs), lhs))
			continue;
		rhs = uncovered_fields(adviser, sheet, determinant, objects);
		if (rhs == NIL)
			continue;
		all = list_concat_copy(lhs, rhs);
		objects = lappend(objects, field_subjects(adviser, sheet, all));
		add_advice(
			adviser, "statistics",
			psprintf(
				"Given %s, the rows all but agree on %s. The planner takes them for independent, and so expects too few rows. Run ANALYZE afterwards.",
				join_names(sheet_field_names(sheet, lhs)),
				join_names(sheet_field_names(sheet, rhs))),
			psprintf("CREATE STATISTICS %s ON %s FROM %s",
					 statistics_name(adviser, sheet_field_names(sheet, all)),
					 join_names(sheet_field_sql(sheet, all)), adviser->table));
	}
}

/* Has the left side a table of its own already? */
static bool
is_reference(const Adviser *adviser, const Sheet *sheet, const List *lhs)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, lhs)
		attnums = bms_add_member(attnums, column_of(sheet, lfirst_int(cell))->attnum);
	return has_foreign_key(adviser->rel, attnums);
}

/* The lookup table's names for the fields, quoted; or NIL if two would be the same. */
static List *
lookup_columns(const Sheet *sheet, const List *fields)
{
	List *names = NIL;
	List *taken = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		Cell cell = cell_of(sheet->encoder, lfirst_int(item), NULL_CODE);
		char *name = pstrdup(cell.column->is_document ? cell.name : cell.column->name);

		name[pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1)] = '\0';
		if (list_member(taken, makeString(name)))
			return NIL;
		taken = lappend(taken, makeString(name));
		names = lappend(names, unconstify(char *, quote_identifier(name)));
	}
	return names;
}

static void
add_lookup_table(Adviser *adviser, const Sheet *sheet, const Determinant *determinant,
				 const List *rhs)
{
	Oid schema = RelationGetNamespace(adviser->rel);
	List *all = list_concat_copy(determinant->lhs, rhs);
	List *columns = lookup_columns(sheet, all);
	List *keys = sheet_field_names(sheet, determinant->lhs);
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
			join_names(keys), join_names(sheet_field_names(sheet, rhs))),
		psprintf(
			"CREATE TABLE %s (%s) AS SELECT DISTINCT %s FROM %s WHERE pg_catalog.num_nulls(%s) = 0; ALTER TABLE %s ADD PRIMARY KEY (%s)",
			table, join_names(columns), join_names(sheet_field_sql(sheet, all)), adviser->table,
			join_names(sheet_field_sql(sheet, determinant->lhs)), table,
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
advise_lookup_tables(Adviser *adviser, const Sheet *sheet, const Ranking *ranking)
{
	List *determinants = group_by_left_side(ranking, MIN_MERIT, 0);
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
			!equal(sortable_fields(adviser, sheet, lhs), lhs) ||
			list_intersection_int(lhs, moved) != NIL)
			continue;
		foreach(field,
				list_difference_int(sortable_fields(adviser, sheet, determinant->rhs), moved))
			if (could_be_key(adviser->rel, sheet_field_sql(sheet, lhs),
							 sheet_field_sql(sheet, list_make1_int(lfirst_int(field)))))
				rhs = lappend_int(rhs, lfirst_int(field));
		list_sort(rhs, list_int_cmp);
		moved = list_concat(moved, rhs);
		if (rhs != NIL && !is_reference(adviser, sheet, lhs))
			add_lookup_table(adviser, sheet, determinant, rhs);
	}
}
