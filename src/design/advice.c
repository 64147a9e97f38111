/*
 * advice.c
 *	  Gathers the kinds of advice, and holds what they share.
 */
#include "compat.h"

#include "access/genam.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "design/advice.h"
#include "rows/cell.h"
#include "rows/filter.h"
#include "support/storage.h"

#define MAX_LHS 2
#define MAX_ERROR 0.05
#define MAX_RULES 200

/* A B-tree takes entries of about 2,700 bytes. */
#define MAX_KEY_BYTES 2000

/* Citus and TimescaleDB have rules of their own about which constraints a table can take. */
static void
advise_constraints(Adviser *adviser)
{
	Oid relid = RelationGetRelid(adviser->rel);
	char kind = adviser->rel->rd_rel->relkind;

	if (relation_is_distributed(relid) || relation_is_hypertable(relid))
	{
		ereport(NOTICE,
				errmsg("cannot advise on constraints of a distributed table or a hypertable"),
				errhint("cod3_identifiers() and cod3_references() list the candidates."));
		return;
	}
	if (kind != RELKIND_VIEW && kind != RELKIND_FOREIGN_TABLE)
		advise_unique(adviser);
	if (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE)
		advise_foreign_keys(adviser);
}

/* Returns Advice, which is in the current memory context. */
List *
advise(Source *source)
{
	Adviser adviser = {source, source->rel, relation_sql(source->rel)};
	Sheet *sheet;
	Ranking ranking;

	if (IsCatalogNamespace(RelationGetNamespace(source->rel)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot advise on system catalog \"%s\"", RelationGetRelationName(source->rel)),
			errhint("No statement may change it. cod3_rules() lists its rules."));
	sheet = sheet_read(source, NULL);
	ranking = rank_rules(sheet, &(RankingOptions){MAX_LHS, MAX_ERROR, NULLS_IGNORE, MAX_RULES});
	if (source->rel->rd_rel->relkind != RELKIND_VIEW)
		advise_statistics(&adviser, sheet, &ranking);
	if (source->row_security)
	{
		ereport(NOTICE, errmsg("cannot advise on constraints while row security hides rows"),
				errhint("Call this as a role that bypasses row security on the table."));
		return adviser.advice;
	}
	advise_constraints(&adviser);
	advise_lookup_tables(&adviser, sheet, &ranking);
	return adviser.advice;
}

void
add_advice(Adviser *adviser, const char *kind, char *reason, char *statement)
{
	Advice *advice = palloc(sizeof(Advice));

	*advice = (Advice){kind, reason, statement};
	adviser->advice = lappend(adviser->advice, advice);
}

/* Determinants, the best first. */
List *
group_by_left_side(const Ranking *ranking, double min_merit, double max_error)
{
	List *determinants = NIL;

	for (Size i = 0; i < ranking->count; i++)
	{
		const Fit *fit = &ranking->rules[i].fit;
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

List *
sheet_field_names(const Sheet *sheet, const List *fields)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names = lappend(names, sheet->encoder->fields[lfirst_int(cell)].name);
	return names;
}

List *
sheet_field_sql(const Sheet *sheet, const List *fields)
{
	List *expressions = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		Cell cell = cell_of(sheet->encoder, lfirst_int(item), NULL_CODE);

		expressions = lappend(expressions, field_index_sql(cell.column, cell_steps(&cell)));
	}
	return expressions;
}

/* The middle of a name like orders_zip_city_key, from the fields' names. */
char *
name_stem(const List *names)
{
	StringInfo middle = makeStringInfo();
	ListCell *step;
	ListCell *cell;

	foreach(cell, names)
	{
		FieldName name;

		field_name_parse(lfirst(cell), &name);
		foreach(step, name.steps != NIL ? name.steps : list_make1(name.column))
			appendStringInfo(middle, "%s%s", middle->len > 0 ? "_" : "", (char *) lfirst(step));
	}
	return middle->data;
}

/* Can a B-tree or a statistics object take the column?  A document stands for its paths. */
bool
column_is_sortable(Relation rel, AttrNumber attnum)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), attnum - 1);

	return (column->attgenerated == '\0' || column->attgenerated == ATTRIBUTE_GENERATED_STORED) &&
		   (getBaseType(column->atttypid) == JSONOID ||
			OidIsValid(lookup_type_cache(column->atttypid, TYPECACHE_LT_OPR)->lt_opr));
}

/*
 * Runs a query of one bigint as the caller, under the source's snapshot.  The query follows the
 * rule of safe_sql.c, and so needs pg_catalog first on the search path.  The rest of the path stays
 * for the functions that a view may call.
 */
int64
query_count(const char *sql)
{
	int level = NewGUCNestLevel();
	int64 count;
	bool is_null;

	if (namespace_search_path[strspn(namespace_search_path, " \t\r\n")] != '\0')
		set_nested_option("search_path", psprintf("pg_catalog, %s", namespace_search_path));
	SPI_connect();
	if (SPI_execute(sql, true, 0) != SPI_OK_SELECT || SPI_processed != 1)
		elog(ERROR, "could not execute \"%s\"", sql);
	count = DatumGetInt64(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
	SPI_finish();
	AtEOXact_GUC(true, level);
	return count;
}

/*
 * Would a unique index take these expressions?  "dependents", unless NIL, are further ones, and
 * rows that agree on those too count as one.
 */
bool
could_be_key(Relation rel, const List *expressions, const List *dependents)
{
	List *all = list_concat_copy(expressions, dependents);
	List *columns = NIL;
	List *sizes = NIL;

	for (int i = 0; i < list_length(all); i++)
		lfirst(list_nth_cell(all, i)) = psprintf("%s AS c%d", (char *) list_nth(all, i), i + 1);
	for (int i = 1; i <= list_length(expressions); i++)
	{
		columns = lappend(columns, psprintf("c%d", i));
		sizes = lappend(sizes, psprintf("pg_catalog.pg_column_size(c%d)", i));
	}
	return query_count(
			   psprintf("SELECT count(*) FROM (SELECT 1 FROM (SELECT %s %s FROM %s) AS picked"
						" WHERE pg_catalog.num_nulls(%s) = 0 GROUP BY %s"
						" HAVING count(*) > 1 OR max(greatest(%s)) > %d LIMIT 1) AS offences",
						dependents != NIL ? "DISTINCT" : "", join_names(all), relation_sql(rel),
						join_names(columns), join_names(columns), join_names(sizes),
						MAX_KEY_BYTES / Max(list_length(expressions), 1))) == 0;
}

/* What indexes and statistics on some fields would be on. */
List *
index_expressions(Relation rel, const List *names)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		FieldName name;

		field_name_parse(lfirst(cell), &name);
		expressions = lappend(expressions, field_index_expression(rel, &name));
	}
	return expressions;
}

/* The same for a column that the catalogs name. */
Expr *
column_index_expression(Relation rel, AttrNumber attnum)
{
	return field_index_expression(
		rel, &(FieldName){get_attname(RelationGetRelid(rel), attnum, false), NIL});
}

/* The key columns of a unique index on all rows, or else NIL. */
static List *
unique_expressions(Relation rel, Relation index, bool to_refer_to)
{
	Form_pg_index form = index->rd_index;
	List *computed = RelationGetIndexExpressions(index);
	List *expressions = NIL;
	int next = 0;

	if (!form->indisunique || !form->indisvalid || RelationGetIndexPredicate(index) != NIL ||
		(to_refer_to && !form->indimmediate))
		return NIL;
	for (int i = 0; i < form->indnkeyatts; i++)
		expressions =
			lappend(expressions, form->indkey.values[i] == InvalidAttrNumber
									 ? list_nth(computed, next++)
									 : column_index_expression(rel, form->indkey.values[i]));
	return expressions;
}

/* Is a unique index on none but these fields?  To be referred to, it needs them all. */
bool
has_unique_index(Relation rel, const List *names, bool to_refer_to)
{
	List *wanted = index_expressions(rel, names);
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		List *own = unique_expressions(rel, index, to_refer_to);

		found |= own != NIL && list_difference(own, wanted) == NIL &&
				 (!to_refer_to || list_difference(wanted, own) == NIL);
		index_close(index, AccessShareLock);
	}
	return found;
}

/* Do just these columns refer to some table? */
bool
has_foreign_key(Relation rel, const Bitmapset *attnums)
{
	ListCell *cell;

	foreach(cell, RelationGetFKeyList(rel))
	{
		const ForeignKeyCacheInfo *key = lfirst(cell);
		Bitmapset *own = NULL;

		for (int i = 0; i < key->nkeys; i++)
			own = bms_add_member(own, key->conkey[i]);
		if (bms_equal(own, attnums))
			return true;
	}
	return false;
}
