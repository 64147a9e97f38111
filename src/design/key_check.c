/*
 * key_check.c
 *	  Tests a proposed constraint against all of a table's rows.
 *
 * An index reads a path as text, where the number 5 and the string "5" are equal.  So the rule that
 * a constraint stands for is verified on the very expressions that its statement would name.
 */
#include "compat.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "design/declared_keys.h"
#include "design/key_check.h"
#include "design/query.h"
#include "fields/safe_sql.h"
#include "rows/filter.h"
#include "rules/dependency_rule.h"
#include "rules/rule_syntax.h"
#include "rules/unique_rule.h"
#include "rules/verifier.h"

/* A composite value counts as present even if its members are NULL, as it does for an index. */
static Expr *
all_are_present(const List *expressions)
{
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, expressions)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = lfirst(cell);
		test->nulltesttype = IS_NOT_NULL;
		test->location = -1;
		tests = lappend(tests, test);
	}
	return make_ands_explicit(tests);
}

/* Does no row that meets a condition break the rule?  NULLs are equal. */
static bool
rule_holds(const Budget *budget, Relation rel, const Rule *rule, List *expressions, Expr *condition)
{
	Source source = {.rel = rel,
					 .scope = &(Scope){.relid = RelationGetRelid(rel), .filter = condition},
					 .budget = budget_within(budget)};
	Verdict verdict = verify_rule(
		&source, rule, &(CheckOptions){.nulls = NULLS_EQUAL, .expressions = expressions}, NULL);

	budget_release(source.budget);
	return verdict.violating_rows == 0;
}

static bool
has_oversized_key(Relation rel, const List *keys)
{
	int max_bytes = MAX_KEY_BYTES / Max(list_length(keys), 1);
	List *sizes = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		int16 length = get_typlen(exprType(lfirst(cell)));

		if (length < 0 || length > max_bytes)
			sizes = lappend(sizes, psprintf("pg_catalog.pg_column_size(%s)",
											expression_to_portable_sql(rel, lfirst(cell))));
	}
	return sizes != NIL && query_has_rows(psprintf(
							   "SELECT FROM %s WHERE %s AND greatest(%s) > %d", relation_sql(rel),
							   expression_to_portable_sql(rel, all_are_present(keys)),
							   join_names(sizes), max_bytes));
}

/*
 * Could a unique index be built on the FieldNames?  The rows are read as the current user, under
 * the active snapshot.
 */
bool
could_be_key(const Budget *budget, Relation rel, const List *names)
{
	List *keys = index_expressions(rel, names);

	return rule_holds(budget, rel, rule_make(&unique_rule_kind, list_copy(names)), keys,
					  all_are_present(keys)) &&
		   !has_oversized_key(rel, keys);
}

/*
 * The same if rows that also agree on a dependent field count as one, as they would in a lookup
 * table.  "condition" is NULL, or picks the rows that the table would be made from.
 */
bool
could_be_lookup(const Budget *budget, Relation rel, const List *names, FieldName *dependent,
				Expr *condition)
{
	List *keys = index_expressions(rel, names);
	List *all = lappend(list_copy(names), dependent);

	return rule_holds(budget, rel, rule_make(&dependency_rule_kind, all),
					  index_expressions(rel, all),
					  (Expr *) make_and_qual((Node *) all_are_present(keys), (Node *) condition)) &&
		   !has_oversized_key(rel, keys);
}

typedef struct ColumnCopy
{
	const List *columns;
	EphemeralNamedRelationData relation;
} ColumnCopy;

static void
copy_row(void *arg, Row *row, int64 copies)
{
	ColumnCopy *copy = arg;
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	ListCell *cell;

	foreach(cell, copy->columns)
	{
		const ScopeColumn *column = lfirst(cell);

		values[foreach_current_index(cell)] = row->values[column->position];
		nulls[foreach_current_index(cell)] = row->nulls[column->position];
	}
	tuplestore_putvalues(copy->relation.reldata, copy->relation.md.tupdesc, values, nulls);
}

/* Some of a source's columns, under their own names.  The caller ends the tuplestore. */
static EphemeralNamedRelation
copy_columns(Source *source, const List *columns)
{
	ColumnCopy *copy = palloc(sizeof(ColumnCopy));
	TupleDesc descriptor = CreateTemplateTupleDesc(list_length(columns));

	Assert(descriptor->natts <= INDEX_MAX_KEYS);
	for (int i = 0; i < descriptor->natts; i++)
	{
		const ScopeColumn *column = list_nth(columns, i);
		AttrNumber attnum = (AttrNumber) (i + 1);

		TupleDescInitEntry(descriptor, attnum, column->name, column->type, -1, 0);
		TupleDescInitEntryCollation(descriptor, attnum, column->collation);
	}
	*copy =
		(ColumnCopy){columns,
					 {{.name = "copied", .tupdesc = descriptor, .enrtype = ENR_NAMED_TUPLESTORE},
					  tuplestore_begin_heap(false, false, work_mem)}};
	copy->relation.md.enrtuples = (double) source_scan(source, (RowSink){copy_row, copy});
	return &copy->relation;
}

/*
 * How many rows of a table would break a foreign key?  The lists are of ScopeColumns.  A target
 * that only its owner may plan a scan of cannot be in the caller's query, so a copy stands in.
 */
int64
count_orphans(Relation rel, const List *from, Source *target, const List *to)
{
	EphemeralNamedRelation copy = target->as_owner ? copy_columns(target, to) : NULL;
	List *values = NIL;
	List *matches = NIL;
	ListCell *left;
	ListCell *right;
	int64 count;

	forboth(left, to, right, from)
	{
		Operand value = column_operand(lfirst(right), "f");

		values = lappend(values, pstrdup(value.sql));
		matches =
			lappend(matches, equality_sql(column_operand(lfirst(left), "t"), value, InvalidOid));
	}
	count = query_count(psprintf("SELECT count(*) FROM %s AS f WHERE pg_catalog.num_nulls(%s) = 0"
								 " AND NOT EXISTS (SELECT FROM %s AS t WHERE %s)",
								 relation_sql(rel), join_names(values),
								 copy != NULL ? copy->md.name : relation_sql(target->rel),
								 join_conditions(matches)),
						copy);
	if (copy != NULL)
		tuplestore_end(copy->reldata);
	return count;
}
