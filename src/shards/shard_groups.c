/*
 * shard_groups.c
 *	  Has shards find and count the groups of rows that break a dependency or a uniqueness.
 *
 * A rule can hold on every shard and fail on their union, so the rows of a group must meet:
 *
 * - If the left side has the distribution column, they are in one shard, which judges them.
 * - If groups are large, each shard sends its tallies, which are few, and they meet here.
 * - If groups are small, there are about as many tallies as rows.  Citus repartitions only for a
 *   join, so the table is joined with itself, and only the groups that conflict come back.  A join
 *   takes time by the square of a group's size, which a sample tells beforehand.
 *
 * A join reads each shard twice, and so could pair two versions of one row.  It therefore only
 *pairs rows that differ in the distribution column, which no update changes.  A second query finds
 *the conflicts among the others.
 *
 * The shards may change between queries.  So what is found is only suspected, and callers take
 * their answer from one later query, which reads each shard once.
 */
#include "compat.h"

#include <math.h>

#include "access/xlog.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "fields/safe_sql.h"
#include "shards/shard_groups.h"
#include "shards/shard_query.h"
#include "support/flat_copy.h"
#include "support/progress.h"

/*
 * Of n rows, a sample of this times the root of n has its square in pairs for each further row of
 * an average row's group.  A group that it misses adds fewer than n pairs to a join.
 */
#define SAMPLE_FACTOR 4.0

/* Groups of more rows than this, or than there are shards, are not joined. */
#define MAX_JOINED_GROUP 32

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

/* True for the rows that are in a group, or NULL if all are. */
char *
group_members_sql(const GroupQuestion *question)
{
	const List *required = question->ignores_nulls	  ? question_fields(question)
						   : question->distinct_nulls ? question->lhs
													  : NIL;
	char *condition = NULL;
	ListCell *cell;

	foreach(cell, shard_fields_sql(required))
		condition = and_sql(condition, psprintf("%s IS NOT NULL", (char *) lfirst(cell)));
	return condition;
}

bool
groups_lie_within_shards(const GroupQuestion *question)
{
	ListCell *cell;

	foreach(cell, question->lhs)
	{
		const ScopeColumn *column = ((const ShardField *) lfirst(cell))->column;

		if (column->attnum == question->shards->distribution_column && !column->is_document)
			return true;
	}
	return false;
}

static const char *
distribution_sql(const Shards *shards, const char *alias)
{
	return column_sql(get_attname(shards->source->scope->relid, shards->distribution_column, false),
					  alias);
}

/* Returns, for each field on the left, its distinct values and the pairs of rows that it joins. */
static const int64 *
sample_groups(const GroupQuestion *question, double share)
{
	int nlhs = list_length(question->lhs);
	char *sample = and_sql(group_members_sql(question), psprintf("random() < %.17g", share));
	List *columns = NIL;

	for (int i = 1; i <= nlhs; i++)
		columns = lappend(
			columns,
			psprintf("count(DISTINCT v%d), sum(n * (n - 1)) FILTER (WHERE v%d IS NOT NULL)::int8",
					 i, i));
	return shards_sum(question->shards,
					  psprintf("SELECT %s FROM (%s) tallies", join_names(columns),
							   shards_grouped_sql(question->shards, shard_fields_sql(question->lhs),
												  list_make1("count(*) AS n"), sample)),
					  2 * nlhs);
}

/* Repartitioning writes files on the nodes, in a distributed transaction that no standby begins. */
const ShardField *
choose_repartitioning(const GroupQuestion *question)
{
	Shards *shards = question->shards;
	const int64 *sample;
	double share;
	int64 best = 0;

	if (shards->distribution_column == InvalidAttrNumber || question->lhs == NIL ||
		groups_lie_within_shards(question) || shard_fields_have_path(question_fields(question)) ||
		RecoveryInProgress() || !shards_have_many_rows(shards))
		return NULL;
	for (int i = 0; i < list_length(question->lhs); i++)
		if (!OidIsValid(lookup_type_cache(((ShardField *) list_nth(question->lhs, i))->column->type,
										  TYPECACHE_HASH_PROC)
							->hash_proc))
			return NULL;

	share = Min(1, SAMPLE_FACTOR / sqrt((double) shards->nrows));
	sample = sample_groups(question, share);
	for (int64 i = 1; i < list_length(question->lhs); i++)
		best = sample[2 * i] > sample[2 * best] ? i : best;
	if (1 + (double) sample[2 * best + 1] / (share * share * (double) shards->nrows) >
		Min(shards->nshards, MAX_JOINED_GROUP))
		return NULL;
	return list_nth(question->lhs, (int) best);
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
	return psprintf("SELECT DISTINCT %s FROM %s " ROW_ALIAS ", %s " OTHER_ROW_ALIAS
					" WHERE %s AND %s <> %s AND %s AND %s",
					join_names(shard_fields_sql(question->lhs)), table, table,
					join_conditions(conditions), distribution_sql(shards, ROW_ALIAS),
					distribution_sql(shards, OTHER_ROW_ALIAS), shards_filter_sql(shards, ROW_ALIAS),
					shards_filter_sql(shards, OTHER_ROW_ALIAS));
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

/*
 * Finds up to "limit" groups that conflict.  "repartitioning" is what choose_repartitioning gave.
 * Returns NULL if the query cannot be sent to foreign tables.
 */
Suspects *
find_suspects(const GroupQuestion *question, const ShardField *repartitioning, int limit)
{
	Budget *budget = budget_within(question->shards->source->budget);
	int nlhs = list_length(question->lhs);
	SuspectList list = {question, budget->context, limit, .values = palloc0(nlhs * sizeof(List *)),
						.has_null = palloc0(nlhs)};
	Suspects suspects;
	bool is_sent = true;

	if (repartitioning == NULL)
		is_sent = add_suspects(&list, conflicts_by_tallies_sql(question, NULL, NULL));
	else
	{
		add_suspects(&list, conflicts_by_tallies_sql(
								question, distribution_sql(question->shards, ROW_ALIAS), NULL));
		if (group_members_sql(question) == NULL)
			add_suspects(&list, conflicts_by_tallies_sql(
									question, NULL, psprintf("%s IS NULL", repartitioning->sql)));
		add_suspects(&list, conflicts_by_join_sql(question, repartitioning));
	}
	suspects = (Suspects){Min(list.count, limit), list.count <= limit,
						  suspects_sql(&list, Min(list.count, limit))};
	budget_release(budget);
	return is_sent ? flat_copy(&suspects) : NULL;
}

/*
 * The tallies of a question with at most one right side.  The rows that are not suspected fall into
 * one tally, where like those without a group they count for all but "n".
 */
static char *
tallies_sql(const GroupQuestion *question, const char *suspects)
{
	char *members = group_members_sql(question);
	char *grouped = and_sql(members, suspects);
	List *keys = NIL;
	List *counts =
		list_make3("count(*) AS rows",
				   psprintf("count(*) FILTER (WHERE %s) AS checked",
							question->ignores_nulls ? members : "true"),
				   psprintf("count(*) FILTER (WHERE %s) AS n", grouped != NULL ? grouped : "true"));
	ListCell *cell;

	foreach(cell, shard_fields_sql(question_fields(question)))
	{
		char *value = lfirst(cell);

		keys = lappend(
			keys, suspects != NULL ? psprintf("CASE WHEN %s THEN %s END", suspects, value) : value);
		counts = lappend(counts, psprintf("count(%s) AS p%d", value, list_length(keys)));
	}
	return shards_grouped_sql(question->shards, keys, counts, NULL);
}

/*
 * Counts in one query on a distributed table.  If "suspects" is not NULL, only the rows that meet
 * it are taken to conflict.  Of a group, the rows of its heaviest tally can stay; see
 * rules/group_counter.c.
 */
ShardTotals
count_groups(const GroupQuestion *question, const char *suspects)
{
	int nlhs = list_length(question->lhs);
	int nfields = nlhs + list_length(question->rhs);
	char *weight = question->rhs == NIL ? "least(n, 1)"
				   : question->distinct_nulls
					   ? psprintf("CASE WHEN v%d IS NULL THEN least(n, 1) ELSE n END", nfields)
					   : "n";
	List *sums = NIL;
	const int64 *totals;
	char *groups;
	ListCell *cell;

	Assert(question->shards->is_distributed && nfields <= nlhs + 1);
	foreach(cell, list_concat(list_make2("rows", "checked"), numbered_names("p", 1, nfields)))
		sums = lappend(
			sums, psprintf("sum(%s)::int8 AS %s", (char *) lfirst(cell), (char *) lfirst(cell)));
	groups = psprintf("SELECT sum(n)::int8 AS n, max(%s) AS kept, %s FROM (%s) tallies GROUP BY %s",
					  weight, join_names(sums), tallies_sql(question, suspects),
					  nlhs > 0 ? join_names(numbered_names("v", 1, nlhs)) : "n IS NULL");
	progress_phase("counting on the shards", UNKNOWN_TOTAL);
	totals = shards_sum(
		question->shards,
		psprintf(
			"SELECT sum(n - kept)::int8, sum(n) FILTER (WHERE n > kept)::int8, %s FROM (%s) groups",
			join_names(sums), groups),
		4 + nfields);
	return (ShardTotals){totals[2], totals[3], totals[0], totals[1], totals + 4};
}
