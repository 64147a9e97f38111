/*
 * shard_groups.c
 *	  Chooses where the rows of a rule's groups meet, and counts the groups of a distributed table.
 *
 * A rule can hold on every shard and fail on their union, so the rows of a group must meet:
 *
 * - If the left side has the distribution column, they are in one shard, which judges them.
 * - If groups are large, each shard sends its tallies, which are few, and they meet here.
 * - If groups are small, there are about as many tallies as rows.  The shards then send hashes; see
 *   shard_hashes.c.
 * - With very many shards, this process would be the bottleneck for those.  Citus repartitions only
 *   for a join, so the table is joined with itself, and only the groups that conflict come back.  A
 *   join takes time by the square of a group's size, which a sample tells beforehand.
 */
#include "compat.h"

#include "access/xlog.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "settings.h"
#include "shards/shard_groups.h"
#include "shards/shard_query.h"
#include "shards/shard_sample.h"
#include "support/progress.h"

/* Groups of more rows than this, or than there are shards, are not joined. */
#define MAX_JOINED_GROUP 32

/* A right side of more bytes than this in an average row is not packed into arrays. */
#define MAX_PACKED_WIDTH 256

/* The fields in which a row must have values to be in a group. */
static List *
required_fields(const GroupQuestion *question)
{
	return question->ignores_nulls	  ? question_fields(question)
		   : question->distinct_nulls ? question->lhs
									  : NIL;
}

/* True for the rows that are in a group, or NULL if all are. */
char *
group_members_sql(const GroupQuestion *question)
{
	char *condition = NULL;
	ListCell *cell;

	foreach(cell, shard_fields_sql(required_fields(question)))
		condition = and_sql(condition, psprintf("%s IS NOT NULL", (char *) lfirst(cell)));
	return condition;
}

/* How many rows are in the group of an average row.  The shards must have their sample. */
double
estimate_group_size(const GroupQuestion *question)
{
	return shard_sample_group_size(question->shards->sample, question->lhs,
								   required_fields(question));
}

static bool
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

/* A join writes files on the nodes, in a distributed transaction that no standby begins. */
static bool
can_join(const GroupQuestion *question)
{
	const Shards *shards = question->shards;
	ListCell *cell;

	foreach(cell, question->lhs)
		if (!OidIsValid(lookup_type_cache(((const ShardField *) lfirst(cell))->column->type,
										  TYPECACHE_HASH_PROC)
							->hash_proc))
			return false;
	return shards->nshards >= cod3_repartition_min_shards &&
		   shards->distribution_column != InvalidAttrNumber && !RecoveryInProgress();
}

/*
 * The field with the most values spreads the rows most evenly.  The hash of an enum goes by an OID,
 * so each node would send a value somewhere else.  Returns NULL if no join will do.
 */
static const ShardField *
choose_repartitioning(const GroupQuestion *question)
{
	Shards *shards = question->shards;
	ShardField *best = NULL;
	int64 most = -1;
	ListCell *cell;

	if (!can_join(question))
		return NULL;
	foreach(cell, question->lhs)
	{
		ShardField *field = lfirst(cell);
		int64 nvalues = type_is_enum(field->column->type)
							? -1
							: shard_sample_count_values(shards->sample, field);

		best = nvalues > most ? field : best;
		most = Max(most, nvalues);
	}
	if (best == NULL || shard_sample_group_size(shards->sample, question->lhs,
												lcons(best, list_copy(required_fields(question)))) >
							Min(shards->nshards, MAX_JOINED_GROUP))
		return NULL;
	return best;
}

/* Larger groups make fewer tallies than hashes.  The shards must have their sample. */
bool
can_meet_by_hashes(const GroupQuestion *question)
{
	return group_hash_sql(question->lhs) != NULL &&
		   shard_sample_width(question->shards->sample, question->rhs) <= MAX_PACKED_WIDTH &&
		   estimate_group_size(question) <= question->shards->nshards;
}

Meeting
choose_meeting(const GroupQuestion *question)
{
	Shards *shards = question->shards;
	const ShardField *repartitioning;

	if (groups_lie_within_shards(question))
		return (Meeting){MEET_IN_SHARD};
	if (!shards->is_distributed || question->lhs == NIL ||
		shard_fields_have_path(question_fields(question)) || !shards_have_many_rows(shards))
		return (Meeting){MEET_BY_TALLIES};
	if (shards->sample == NULL)
		shards->sample = shard_sample_take(shards, (RowSink){0});
	repartitioning = choose_repartitioning(question);
	if (repartitioning != NULL)
		return (Meeting){MEET_BY_JOIN, repartitioning};
	return (Meeting){can_meet_by_hashes(question) ? MEET_BY_HASHES : MEET_BY_TALLIES};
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
