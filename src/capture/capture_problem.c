/*
 * capture_problem.c
 *	  The reasons why a table's changes cannot be captured, and the error for each.
 */
#include "compat.h"

#include "access/xlog.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "capture/capture_problem.h"
#include "capture/decoder.h"
#include "support/names.h"

/* NULL on the releases that predate the setting, and trust every library. */
static const char *
trusted_plugins(void)
{
	return GetConfigOption("output_plugin_libraries", true, false);
}

/* The setting's elements, and cod3, as literals for ALTER SYSTEM; NIL if it needs no change. */
static List *
plugins_to_trust(void)
{
	List *literals = NIL;
	List *names;
	ListCell *cell;

	if (trusted_plugins() == NULL || !SplitGUCList(pstrdup(trusted_plugins()), ',', &names))
		return NIL;
	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), PLUGIN_NAME) == 0)
			return NIL;
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	}
	return lappend(literals, quote_literal_cstr(PLUGIN_NAME));
}

/* Why this server cannot decode for the current database, or PROBLEM_NONE. */
CaptureProblem
capture_server_problem(void)
{
	if (wal_level < WAL_LEVEL_LOGICAL)
		return PROBLEM_WAL_LEVEL;
	if (plugins_to_trust() != NIL)
		return PROBLEM_PLUGIN_REFUSED;
	return decoder_can_have_slot() ? PROBLEM_NONE : PROBLEM_NO_SLOT;
}

#define ON_DEMAND_HINT \
	"Use cod3_discover() and cod3_check(), which read the table when they are called."

typedef struct ProblemText
{
	const char *message;
	const char *detail; /* or NULL */
	const char *hint;
} ProblemText;

static ProblemText
describe_logical_problem(CaptureProblem problem, Oid member)
{
	const char *name = get_rel_name(member);
	const char *sql =
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(member)), name);

	if (problem == PROBLEM_WAL_LEVEL)
		return (ProblemText){
			"logical capture needs \"wal_level\" to be \"logical\"", NULL,
			"Run ALTER SYSTEM SET wal_level = logical and restart the server, or use capture => 'trigger'."};
	if (problem == PROBLEM_PLUGIN_REFUSED)
		return (ProblemText){
			"logical capture needs cod3 to be listed in \"output_plugin_libraries\"", NULL,
			psprintf(
				"Run ALTER SYSTEM SET output_plugin_libraries = %s and reload the configuration.",
				join_names(plugins_to_trust()))};
	if (problem == PROBLEM_NO_SLOT)
		return (ProblemText){
			"logical capture needs a replication slot, and none is free", NULL,
			"Drop a slot with pg_drop_replication_slot(), or raise \"max_replication_slots\" and restart the server."};
	if (problem == PROBLEM_NOT_LOGGED)
		return (ProblemText){
			psprintf("cannot decode the changes to table \"%s\"", name),
			"An unlogged table writes no WAL.",
			psprintf("Run ALTER TABLE %s SET LOGGED, or use capture => 'trigger'.", sql)};
	if (problem == PROBLEM_NOT_HEAP)
		return (ProblemText){
			psprintf("cannot decode the changes to table \"%s\"", name),
			"Only the heap access method writes rows to WAL in a form that can be decoded.",
			"Use capture => 'trigger'."};
	return (ProblemText){
		psprintf("table \"%s\" has no replica identity that logical capture can use", name),
		"Without one, WAL does not say which rows are updated or deleted.",
		psprintf(
			"Add a primary key that is not deferrable, or run ALTER TABLE %s REPLICA IDENTITY FULL.",
			sql)};
}

static ProblemText
describe_problem(CaptureProblem problem, Oid relid, Oid member_relid)
{
	const char *member = get_rel_name(member_relid);
	const char *table = get_rel_name(relid);

	switch (problem)
	{
		case PROBLEM_TRIGGER_DISABLED:
			return (ProblemText){
				psprintf("the cod3 trigger on table \"%s\" is disabled", member), NULL,
				"Enable it with ALTER TABLE ... ENABLE TRIGGER, and the monitor will rebuild."};
		case PROBLEM_TRIGGER_MISSING:
			return (ProblemText){
				psprintf("table \"%s\" has no cod3 trigger", member), NULL,
				psprintf("Call cod3_alter() on \"%s\" to create it again.", table)};
		case PROBLEM_FOREIGN_PARTITION:
			return (ProblemText){
				psprintf(
					"cannot monitor table \"%s\" because its partition \"%s\" is a foreign table",
					table, member),
				"Changes that are made on another server cannot be captured.",
				"Monitor the local partitions, or use cod3_discover()."};
		case PROBLEM_INHERITED:
			return (ProblemText){
				psprintf("cannot monitor table \"%s\" because table \"%s\" inherits from it", table,
						 member),
				"Unlike partitions, inheritance children are not captured with their parent.",
				"Monitor the children, or use cod3_discover()."};
		case PROBLEM_COLUMNAR:
			return (ProblemText){
				psprintf("cannot capture the changes to columnar table \"%s\"", member),
				"Such a table has no row triggers, and its WAL cannot be decoded.", ON_DEMAND_HINT};
		case PROBLEM_HYPERTABLE:
			return (ProblemText){
				psprintf("cannot monitor table \"%s\" because it is a hypertable or a chunk of one",
						 table),
				"TimescaleDB adds, compresses and drops rows in ways that cannot be captured.",
				ON_DEMAND_HINT};
		case PROBLEM_DISTRIBUTED:
			return (ProblemText){
				psprintf("cannot monitor table \"%s\" because Citus keeps its rows in shards",
						 table),
				"Changes that are made to shards cannot be captured.", ON_DEMAND_HINT};
		default:
			return describe_logical_problem(problem, member_relid);
	}
}

/* "member" is the table "relid" itself, or the partition or child of it that has the problem. */
void
capture_problem_raise(CaptureProblem problem, Oid relid, Oid member)
{
	ProblemText text = describe_problem(problem, relid, member);

	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", text.message),
			text.detail != NULL ? errdetail("%s", text.detail) : 0, errhint("%s", text.hint));
}
