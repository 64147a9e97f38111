/*
 * guard_tables.c
 *	  The tables that a call of cod3_guard or cod3_unguard is about.
 *
 * A table that the caller has named and that will not do is an error.  One that was only found on
 * the search path is left out with a warning.
 */
#include "compat.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "api/guard_tables.h"
#include "api/monitor_changes.h"
#include "api/monitors.h"
#include "capture/capture_problem.h"
#include "references/open_collections.h"
#include "store/stored_definition.h"
#include "support/subtransaction.h"

/*
 * Runs a check, and turns its refusal into a warning that the subject is skipped.  An error that
 * says nothing about the subject is raised again.
 */
bool
passes_or_warns(void (*check)(void *arg), void *arg, const char *subject)
{
	ErrorData *error = subtransaction_try_for_user(check, arg);

	if (error == NULL)
		return true;
	if (is_interruption(error) ||
		ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES)
		ReThrowError(error);
	ereport(WARNING, errcode(error->sqlerrcode), errmsg("skipping %s: %s", subject, error->message),
			error->detail != NULL ? errdetail_internal("%s", error->detail) : 0,
			error->hint != NULL ? errhint("%s", error->hint) : 0);
	return false;
}

/* Returns those of some tables that the user owns. */
static List *
own_tables(const List *relids, bool are_named)
{
	List *own = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach(cell, relids)
	{
		Oid relid = lfirst_oid(cell);
		char *name = get_rel_name(relid);

		if (are_named)
			require_ownership(relid);
		if (name != NULL && !owns_relation(relid, GetUserId()))
			others = lappend(others, psprintf("\"%s\"", name));
		else if (name != NULL)
			own = lappend_oid(own, relid);
	}
	if (others != NIL)
		ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg_plural("skipping table %s, which you do not own",
							  "skipping tables %s, which you do not own", list_length(others),
							  join_names(others)),
				errhint("Only a table's owner can change how it is monitored."));
	return own;
}

/* The same, with each locked against being dropped. */
static List *
lock_own_tables(const List *relids, bool are_named)
{
	List *own = own_tables(relids, are_named);
	ListCell *cell;

	foreach(cell, own)
	{
		LockRelationOid(lfirst_oid(cell), AccessShareLock);
		if (!are_named && get_rel_name(lfirst_oid(cell)) == NULL)
			own = foreach_delete_current(own, cell);
	}
	return own;
}

/* Rules that were learned from some of the rows would be watched on all. */
static void
require_guardable(void *arg)
{
	const Channel *channel = arg;
	Relation rel = scope_open_relation(channel->relid);
	const Definition *guard = definitions_find_guard(definitions_at_present(channel->relid));

	require_monitorable(rel, guard != NULL ? guard->logical : channel->logical);
	refuse_under_row_security(channel->relid,
							  psprintf("guard table \"%s\"", RelationGetRelationName(rel)));
	require_readable_columns(channel->relid, NULL);
	relation_close(rel, NoLock);
}

/* Takes OIDs, or NIL for the search path, and returns them locked and in order. */
List *
tables_to_guard(const List *named, bool logical)
{
	List *relids = lock_own_tables(tables_of_search(&(ReferenceOptions){.rels = list_copy(named)}),
								   named != NIL);
	ListCell *cell;

	/* This is no one table's fault. */
	if (logical && relids != NIL && capture_server_problem() != PROBLEM_NONE)
		capture_problem_raise(capture_server_problem(), linitial_oid(relids), linitial_oid(relids));
	foreach(cell, relids)
	{
		Channel channel = {lfirst_oid(cell), logical};

		if (named != NIL)
			require_guardable(&channel);
		else if (!passes_or_warns(require_guardable, &channel,
								  psprintf("table \"%s\"", get_rel_name(channel.relid))))
			relids = foreach_delete_current(relids, cell);
	}
	return relids;
}

/* The same for the tables that are guarded, except that it locks none. */
List *
tables_to_unguard(const List *named)
{
	List *guarded = NIL;
	ListCell *cell;

	foreach(cell, tables_of_search(&(ReferenceOptions){.rels = list_copy(named)}))
	{
		Oid relid = lfirst_oid(cell);

		if (named != NIL)
			require_ownership(relid);
		if (definitions_find_guard(definitions_at_present(relid)) != NULL)
			guarded = lappend_oid(guarded, relid);
		else if (named != NIL)
			ereport(NOTICE, errmsg("relation \"%s\" is not guarded", get_rel_name(relid)));
	}
	return own_tables(guarded, named != NIL);
}
