/*
 * shard_query.c
 *	  Writes and runs the queries that shards answer.
 *
 * Citus splits a query on a distributed table among its nodes.  postgres_fdw sends a foreign table
 * a whole aggregate but no partial one, so each partition has its own branch of a UNION.  Either
 * raises an error if a shard fails.
 *
 * A query is written and read with nothing but pg_catalog on the search path, so its bare names are
 * the server's own.  It is planned and run under the caller's path, which a filter may need.
 */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"

#include "fields/safe_sql.h"
#include "rows/filter.h"
#include "settings.h"
#include "shards/shard_query.h"
#include "support/pinned_settings.h"
#include "support/progress.h"

/* In kilobytes, what a query may be given of the budget for putting the nodes' answers together. */
#define MAX_WORK_MEM ((Size) 64 * 1024)

typedef struct QueryReceiver
{
	DestReceiver dest;
	RowSink sink;
	MemoryContext row_context;
} QueryReceiver;

typedef struct Sums
{
	int width;
	int64 *sums;
} Sums;

/* Turns the rows of a grouped query into those of a scope. */
typedef struct CountedRows
{
	const List *fields;
	RowSink sink;
	Datum *values;
	bool *nulls;
} CountedRows;

char *
shards_expression_sql(const Shards *shards, const Expr *expression, const char *alias)
{
	int level = pin_expression_settings();
	char *sql =
		deparse_expression((Node *) quote_extract_units(expression),
						   deparse_context_for(alias, shards->source->scope->relid), true, false);

	AtEOXact_GUC(true, level);
	return psprintf("(%s)", sql);
}

/* Returns NULL if neither is there. */
char *
and_sql(const char *left, const char *right)
{
	if (left != NULL && right != NULL)
		return psprintf("%s AND %s", left, right);
	return unconstify(char *, left != NULL ? left : right);
}

/* What the source's rows meet. */
char *
shards_filter_sql(const Shards *shards, const char *alias)
{
	const Expr *filter = shards->source->scope->filter;
	const Expr *condition = shards->source->condition;

	return and_sql(filter != NULL ? shards_expression_sql(shards, filter, alias) : "true",
				   condition != NULL ? shards_expression_sql(shards, condition, alias) : NULL);
}

static char *
from_sql(const Shards *shards, const char *table, const char *condition)
{
	return psprintf("FROM %s " ROW_ALIAS " WHERE %s", table,
					and_sql(shards_filter_sql(shards, ROW_ALIAS), condition));
}

/* "FROM ... WHERE ...", for the rows of a distributed table. */
char *
shards_rows_sql(const Shards *shards, const char *condition)
{
	Assert(shards->is_distributed);
	return from_sql(shards, linitial(shards->tables), condition);
}

/* Such as v1, v2 and v3. */
List *
numbered_names(const char *prefix, int first, int count)
{
	List *names = NIL;

	for (int i = 0; i < count; i++)
		names = lappend(names, psprintf("%s%d", prefix, first + i));
	return names;
}

/*
 * Selects the keys, as v1, v2 and so on, and then the aggregates.  Unless the table is distributed,
 * a group comes once for each partition that has it.
 */
char *
shards_grouped_sql(const Shards *shards, const List *keys, const List *aggregates,
				   const char *condition)
{
	List *columns = NIL;
	StringInfoData sql;
	ListCell *cell;

	foreach(cell, keys)
		columns = lappend(
			columns, psprintf("%s AS v%d", (char *) lfirst(cell), foreach_current_index(cell) + 1));
	columns = list_concat(columns, aggregates);
	initStringInfo(&sql);
	foreach(cell, shards->tables)
	{
		appendStringInfo(&sql, "%sSELECT %s %s", sql.len > 0 ? " UNION ALL " : "",
						 join_names(columns), from_sql(shards, lfirst(cell), condition));
		if (keys != NIL)
			appendStringInfo(&sql, " GROUP BY %s",
							 join_names(numbered_names("", 1, list_length(keys))));
	}
	return sql.data;
}

/* A foreign scan of no one relation stands for more than reading it. */
static bool
has_foreign_aggregate(const Plan *plan)
{
	const List *children;
	ListCell *cell;

	if (plan == NULL)
		return false;
	if (IsA(plan, ForeignScan))
		return ((const Scan *) plan)->scanrelid == 0;
	children = IsA(plan, Append)		 ? ((const Append *) plan)->appendplans
			   : IsA(plan, MergeAppend)	 ? ((const MergeAppend *) plan)->mergeplans
			   : IsA(plan, SubqueryScan) ? list_make1(((const SubqueryScan *) plan)->subplan)
										 : list_make1(plan->lefttree);
	foreach(cell, children)
		if (has_foreign_aggregate(lfirst(cell)))
			return true;
	return false;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	QueryReceiver *receiver = (QueryReceiver *) dest;
	MemoryContext caller;

	slot_getallattrs(slot);
	caller = MemoryContextSwitchTo(receiver->row_context);
	sink_accept(receiver->sink, &(Row){slot->tts_values, slot->tts_isnull}, 1);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
ignore_startup(DestReceiver *dest, int operation, TupleDesc descriptor)
{
}

static void
ignore_ending(DestReceiver *dest)
{
}

static void
execute(PlannedStmt *plan, const char *sql, RowSink sink)
{
	QueryReceiver receiver = {
		{receive_row, ignore_startup, ignore_ending, ignore_ending, DestTuplestore},
		sink,
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES)};
	QueryDesc *query = CreateQueryDesc(plan, sql, GetActiveSnapshot(), InvalidSnapshot,
									   &receiver.dest, NULL, NULL, 0);

	ExecutorStart(query, 0);
	run_executor(query, 0);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

static Query *
read_query(const char *sql)
{
	int level = pin_expression_settings();
	List *queries =
		pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(sql)), sql, NULL, 0, NULL);

	AtEOXact_GUC(true, level);
	return linitial(queries);
}

/*
 * Citus gives a part of each join to every node, the coordinator included.  Within a function it
 * would do that part in this process, after the others have finished.  Reading needs no transaction
 * block, and without one all parts run at once.  Its costs are guesses, which must not start JIT.
 * It prints strings by this session's setting, and the nodes read them by the standard.
 */
static void
tune_coordinator(const Budget *budget)
{
	Size memory = Min(budget_left(budget) / 8 / 1024, MAX_WORK_MEM);

	set_nested_option("citus.enable_repartition_joins", "on");
	set_nested_option("citus.function_opens_transaction_block", "off");
	set_nested_option("jit", "off");
	set_nested_option("standard_conforming_strings", "on");
	if (memory > (Size) work_mem)
		set_nested_option("work_mem", psprintf("%zu", memory));
}

static bool
run_query(const Shards *shards, const char *sql, bool aggregates, RowSink sink)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 shard query", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	int level = pin_output_settings(); /* Citus prints constants for its nodes */
	PlannedStmt *plan;
	bool is_sent;

	if (shards->is_distributed)
		tune_coordinator(shards->source->budget);
	plan = pg_plan_query(read_query(sql), sql, 0, NULL);
	is_sent = shards->is_distributed || !aggregates || has_foreign_aggregate(plan->planTree);
	if (is_sent)
	{
		ereport(DEBUG1, errmsg_internal("asking the shards: %s", sql));
		execute(plan, sql, sink);
	}
	AtEOXact_GUC(true, level);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return is_sent;
}

/*
 * Feeds the sink the rows of a query, in a memory context that is reset after each.  Returns false,
 * having run nothing, if the planner would fetch the rows of foreign tables and aggregate them
 * here. It does where it cannot send the query faithfully, or expects about as many groups as rows.
 */
bool
shards_run(const Shards *shards, const char *sql, RowSink sink)
{
	return run_query(shards, sql, true, sink);
}

/*
 * Feeds the sink the source's rows that meet a condition.  For a distributed table, "distinct_on"
 * may be a list of values, and "ending" what follows WHERE.
 */
void
shards_scan(const Shards *shards, const char *condition, const char *distinct_on,
			const char *ending, RowSink sink)
{
	const Scope *scope = shards->source->scope;
	List *columns = NIL;
	StringInfoData sql;
	ListCell *cell;

	Assert(scope->extras == NIL);
	for (int i = 0; i < scope->ncolumns; i++)
		columns = lappend(columns, pstrdup(column_sql(scope->columns[i].name, ROW_ALIAS)));
	initStringInfo(&sql);
	foreach(cell, shards->tables)
	{
		appendStringInfoString(&sql, sql.len > 0 ? " UNION ALL SELECT " : "SELECT ");
		if (distinct_on != NULL)
			appendStringInfo(&sql, "DISTINCT ON (%s) ", distinct_on);
		appendStringInfo(&sql, "%s %s", join_names(columns),
						 from_sql(shards, lfirst(cell), condition));
	}
	if (ending != NULL)
		appendStringInfo(&sql, " %s", ending);
	run_query(shards, sql.data, false, sink);
}

static void
add_to_sums(void *arg, Row *row, int64 copies)
{
	const Sums *sums = arg;

	for (int i = 0; i < sums->width; i++)
		sums->sums[i] += row->nulls[i] ? 0 : DatumGetInt64(row->values[i]);
}

/* Adds up each column of a query of bigints.  Returns NULL where shards_run returns false. */
int64 *
shards_sum(const Shards *shards, const char *sql, int width)
{
	Sums sums = {width, palloc0(width * sizeof(int64))};

	return shards_run(shards, sql, (RowSink){add_to_sums, &sums}) ? sums.sums : NULL;
}

/* Those of a distributed table, which may have changed since.  They only decide how to ask. */
int64
shards_count_rows(Shards *shards)
{
	if (shards->nrows < 0)
		shards->nrows =
			*shards_sum(shards, psprintf("SELECT count(*) %s", shards_rows_sql(shards, NULL)), 1);
	return shards->nrows;
}

/* Fewer rows are fetched sooner than several queries are answered. */
bool
shards_have_many_rows(Shards *shards)
{
	return shards_count_rows(shards) >= Max(cod3_pushdown_min_rows, 2);
}

static void
accept_counted_row(void *arg, Row *row, int64 copies)
{
	const CountedRows *counted = arg;
	int nfields = list_length(counted->fields);

	for (int i = 0; i < nfields; i++)
	{
		int position = ((const ShardField *) list_nth(counted->fields, i))->column->position;

		counted->values[position] = row->values[i];
		counted->nulls[position] = row->nulls[i];
	}
	sink_accept(counted->sink, &(Row){counted->values, counted->nulls},
				DatumGetInt64(row->values[nfields]));
}

/*
 * Feeds the sink the source's rows that meet a condition, with rows that agree on some columns as
 * copies of one.  All their other values are NULL.  Returns false as shards_run does.
 */
bool
shards_scan_counted(const Shards *shards, const List *fields, const char *condition, bool sorted,
					RowSink sink)
{
	int width = scope_width(shards->source->scope);
	CountedRows counted = {fields, sink, palloc0(width * sizeof(Datum)), palloc(width)};
	char *sql =
		shards_grouped_sql(shards, shard_fields_sql(fields), list_make1("count(*)"), condition);

	Assert(fields != NIL && !shard_fields_have_path(fields));
	memset(counted.nulls, true, width);
	if (sorted)
		sql =
			psprintf("%s ORDER BY %s", sql, join_names(numbered_names("", 1, list_length(fields))));
	progress_phase("counting on the shards", UNKNOWN_TOTAL);
	return shards_run(shards, sql, (RowSink){accept_counted_row, &counted});
}
