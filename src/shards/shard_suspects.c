/*
 * shard_suspects.c
 *	  Has shards find the groups of rows that break a dependency or a uniqueness.
 *
 * The shards may change between queries.  So what is found is only suspected, and callers take
 * their answer from one later query, which reads each shard once.
 *
 * A join reads each shard twice, and so could pair two versions of one row.  It therefore pairs
 * only rows that differ in the distribution column, which no update changes.  A second query finds
 * the conflicts among the others, and a third those among the rows that a NULL keeps from joining.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fields/safe_sql.h"
#include "shards/shard_hashes.h"
#include "shards/shard_query.h"
#include "shards/shard_suspects.h"
#include "support/flat_copy.h"

typedef struct SuspectList
{
	const GroupQuestion *question;
	MemoryContext context;
	int limit;
	int count;		/* may exceed the limit */
	List *exact;	/* a condition for each group */
	List **values;	/* for each field of the left side, its constants */
	bool *has_null; /* likewise */
} SuspectList;

static char *
join_with(const List *parts, const char *separator)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach(cell, parts)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? separator : "(", (const char *) lfirst(cell));
	return parts != NIL ? psprintf("%s)", sql.data) : "false";
}

static const char *
distribution_sql(const Shards *shards, const char *alias)
{
	return column_sql(get_attname(shards->source->scope->relid, shards->distribution_column, false),
					  alias);
}

/* Citus cannot combine those of an enum. */
static bool
has_least_and_greatest(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID ||
		   type == FLOAT4OID || type == FLOAT8OID || type == TEXTOID || type == VARCHAROID ||
		   type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/*
 * True for a group that differs in a field.  Citus fetches an aggregate as often as it is written,
 * so each stands once.  The sum is NULL for a group that has only NULLs.
 */
static char *
difference_sql(const GroupQuestion *question, const char *value)
{
	char *varies = psprintf("min(%s) <> max(%s)", value, value);

	if (question->ignores_nulls)
		return varies;
	if (question->distinct_nulls)
		return psprintf("%s OR bool_or(%s IS NULL) AND count(*) > 1", varies, value);
	return psprintf("(%s)::int + bool_or(%s IS NULL)::int > 0", varies, value);
}

/* An aggregate that is true for a group that conflicts, or NULL if the types have none. */
static char *
conflict_aggregate_sql(const GroupQuestion *question)
{
	List *ways = NIL;
	ListCell *cell;

	if (question->rhs == NIL)
		return "count(*) > 1";
	foreach(cell, question->rhs)
	{
		const ShardField *field = lfirst(cell);

		if (!has_least_and_greatest(field->column->type))
			return NULL;
		ways = lappend(ways, difference_sql(question, field->sql));
	}
	return join_with(ways, " OR ");
}

/* Selects the left sides that conflict among some rows.  "within" is NULL, or splits the groups. */
static char *
conflicts_by_tallies_sql(const GroupQuestion *question, const char *within, const char *condition)
{
	int nlhs = list_length(question->lhs);
	List *keys = shard_fields_sql(question_fields(question));
	List *lhs = numbered_names("v", 1, nlhs);
	List *groups = list_copy(lhs);
	List *rhs = numbered_names("v", nlhs + 1, list_length(question->rhs));
	char *conflict = rhs == NIL ? "sum(n) > 1" : "count(*) > 1";
	char *tallies;

	if (within != NULL)
	{
		keys = lappend(keys, pstrdup(within));
		groups = lappend(groups, psprintf("v%d", list_length(keys)));
	}
	tallies = shards_grouped_sql(question->shards, keys, list_make1("count(*) AS n"),
								 and_sql(group_members_sql(question), condition));
	if (list_length(question->shards->tables) > 1)
	{
		char *names = join_names(numbered_names("v", 1, list_length(keys)));

		tallies =
			psprintf("SELECT %s, sum(n) AS n FROM (%s) parts GROUP BY %s", names, tallies, names);
	}
	if (rhs != NIL && question->distinct_nulls)
		conflict =
			psprintf("%s OR bool_or(n > 1 AND num_nulls(%s) > 0)", conflict, join_names(rhs));
	if (lhs == NIL)
		return psprintf("SELECT true FROM (%s) tallies HAVING %s", tallies, conflict);
	return psprintf("SELECT %s FROM (%s) tallies GROUP BY %s HAVING %s", join_names(lhs), tallies,
					join_names(groups), conflict);
}

/* The same, in one step where that can be done. */
static char *
conflicts_by_groups_sql(const GroupQuestion *question, const char *within, const char *condition)
{
	char *conflict = conflict_aggregate_sql(question);
	char *lhs = join_names(shard_fields_sql(question->lhs));

	if (conflict == NULL || question->lhs == NIL || !question->shards->is_distributed)
		return conflicts_by_tallies_sql(question, within, condition);
	return psprintf(
		"SELECT %s %s GROUP BY %s HAVING %s", lhs,
		shards_rows_sql(question->shards, and_sql(group_members_sql(question), condition)),
		within != NULL ? psprintf("%s, %s", lhs, within) : lhs, conflict);
}

static const char *
other_row_sql(const ShardField *field)
{
	return column_sql(field->column->name, OTHER_ROW_ALIAS);
}

/*
 * Citus repartitions by the first equality of two columns.  Unlike IS NOT DISTINCT FROM, the
 * equality of arrays can be hashed, and it too takes NULLs for equal.
 */
static char *
conflicts_by_join_sql(const GroupQuestion *question, const ShardField *first)
{
	const Shards *shards = question->shards;
	const char *table = linitial(shards->tables);
	bool equal_nulls = !question->distinct_nulls && !question->ignores_nulls;
	List *conditions = list_make1(psprintf("%s = %s", first->sql, other_row_sql(first)));
	List *differences = NIL;
	ListCell *cell;

	foreach(cell, question->lhs)
	{
		const ShardField *field = lfirst(cell);

		if (field != first)
			conditions =
				lappend(conditions, psprintf(equal_nulls ? "ARRAY[%s] = ARRAY[%s]" : "%s = %s",
											 field->sql, other_row_sql(field)));
	}
	foreach(cell, question->rhs)
	{
		const ShardField *field = lfirst(cell);

		differences =
			lappend(differences, psprintf(equal_nulls				 ? "%s IS DISTINCT FROM %s"
										  : question->distinct_nulls ? "(%s = %s) IS NOT TRUE"
																	 : "%s <> %s",
										  field->sql, other_row_sql(field)));
	}
	if (differences != NIL)
		conditions = lappend(conditions, join_with(differences, " OR "));
	conditions = lappend(conditions, psprintf("%s <> %s", distribution_sql(shards, ROW_ALIAS),
											  distribution_sql(shards, OTHER_ROW_ALIAS)));
	conditions = lappend(conditions, shards_filter_sql(shards, ROW_ALIAS));
	conditions = lappend(conditions, shards_filter_sql(shards, OTHER_ROW_ALIAS));
	return psprintf("SELECT DISTINCT %s FROM %s " ROW_ALIAS ", %s " OTHER_ROW_ALIAS " WHERE %s",
					join_names(shard_fields_sql(question->lhs)), table, table,
					join_conditions(conditions));
}

/* Together they select all left sides that conflict. */
static List *
conflict_queries(const GroupQuestion *question, Meeting meeting)
{
	List *queries;

	if (meeting.method != MEET_BY_JOIN)
		return list_make1(conflicts_by_groups_sql(question, NULL, NULL));
	queries = list_make2(
		conflicts_by_join_sql(question, meeting.repartitioning),
		conflicts_by_groups_sql(question, distribution_sql(question->shards, ROW_ALIAS), NULL));
	if (group_members_sql(question) != NULL)
		return queries;
	return lappend(queries,
				   conflicts_by_groups_sql(question, NULL,
										   psprintf("%s IS NULL", meeting.repartitioning->sql)));
}

static char *
constant_sql(Oid type, Datum value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return psprintf("%s::%s", quote_literal_cstr(OidOutputFunctionCall(output, value)),
					type_sql(type));
}

static void
add_suspect(void *arg, Row *row, int64 copies)
{
	SuspectList *list = arg;
	List *equalities = NIL;
	MemoryContext caller;

	if (++list->count > list->limit)
		return;
	caller = MemoryContextSwitchTo(list->context);
	for (int i = 0; i < list_length(list->question->lhs); i++)
	{
		const ShardField *field = list_nth(list->question->lhs, i);

		list->has_null[i] |= row->nulls[i];
		if (!row->nulls[i])
			list->values[i] =
				lappend(list->values[i], constant_sql(field->column->type, row->values[i]));
		if (list->count <= MAX_EXACT_SUSPECTS)
			equalities =
				lappend(equalities, row->nulls[i] ? psprintf("%s IS NULL", field->sql)
												  : psprintf("%s = %s", field->sql,
															 (char *) llast(list->values[i])));
	}
	list->exact = lappend(list->exact, join_conditions(equalities));
	MemoryContextSwitchTo(caller);
	budget_check(list->question->shards->source->budget, 0);
}

/* A list of constants is looked up by hash or in an index, so those come before the exact test. */
static char *
suspects_sql(const SuspectList *list, int count)
{
	List *conditions = NIL;

	if (count == 0)
		return "false";
	for (int i = 0; i < list_length(list->question->lhs); i++)
	{
		const char *value = ((const ShardField *) list_nth(list->question->lhs, i))->sql;
		List *ways = list->has_null[i] ? list_make1(psprintf("%s IS NULL", value)) : NIL;

		if (list->values[i] != NIL)
			ways = lappend(ways, psprintf("%s IN (%s)", value, join_names(list->values[i])));
		conditions = lappend(conditions, join_with(ways, " OR "));
	}
	if (list_length(conditions) > 1 && count <= MAX_EXACT_SUSPECTS)
		conditions = lappend(conditions, join_with(list->exact, " OR "));
	return join_conditions(conditions);
}

static bool
add_suspects(SuspectList *list, const char *sql)
{
	return list->count > list->limit ||
		   shards_run(list->question->shards, psprintf("%s LIMIT %d", sql, list->limit + 1),
					  (RowSink){add_suspect, list});
}

static Suspects *
suspects_by_values(const GroupQuestion *question, const List *queries, int limit)
{
	Budget *budget = budget_within(question->shards->source->budget);
	int nlhs = list_length(question->lhs);
	SuspectList list = {question, budget->context, limit, .values = palloc0(nlhs * sizeof(List *)),
						.has_null = palloc0(nlhs)};
	Suspects suspects;
	bool is_sent = true;
	ListCell *cell;

	foreach(cell, queries)
		is_sent &= add_suspects(&list, lfirst(cell));
	suspects = (Suspects){Min(list.count, limit), list.count <= limit,
						  suspects_sql(&list, Min(list.count, limit))};
	budget_release(budget);
	return is_sent ? flat_copy(&suspects) : NULL;
}

/* Finds up to "limit" groups.  Returns NULL if the query cannot be sent to foreign tables. */
Suspects *
find_suspects(const GroupQuestion *question, Meeting meeting, int limit)
{
	if (meeting.method == MEET_BY_HASHES)
		return suspects_by_hashes(question, false, limit);
	return suspects_by_values(question, conflict_queries(question, meeting), limit);
}

/* For a key of a distributed table.  Up to "limit" groups are found only if they can be hashed. */
Suspects *
find_duplicates(const GroupQuestion *question, Meeting meeting, int limit)
{
	Assert(question->rhs == NIL);
	if (meeting.method == MEET_BY_HASHES)
		return suspects_by_hashes(question, false, limit);
	if (meeting.method == MEET_BY_TALLIES || group_hash_sql(question->lhs) == NULL)
		return find_suspects(question, meeting, MAX_EXACT_SUSPECTS);
	return suspects_named_by_hashes(question, conflict_queries(question, meeting), limit);
}
