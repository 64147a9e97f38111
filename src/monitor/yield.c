/*
 * yield.c
 *	  Ends a database's workers before a command that needs the database to itself.
 */
#include "compat.h"

#include <signal.h>

#include "catalog/pg_database.h"
#include "commands/dbcommands.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"

#include "capture/decoder.h"
#include "monitor/yield.h"
#include "pool/pool.h"

/* The server gives other sessions as long to leave. */
#define PATIENCE_MS 5000
#define LOOK_MS 10

static ProcessUtility_hook_type next_hook;

static DefElem *
find_option(const List *options, const char *name)
{
	ListCell *cell;

	foreach(cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return lfirst(cell);
	return NULL;
}

/* The database that a statement needs empty, or NULL, and the lock that it will take on it. */
static const char *
database_needed(Node *statement, LOCKMODE *mode)
{
	DefElem *template;

	*mode = AccessExclusiveLock;
	switch (nodeTag(statement))
	{
		case T_DropdbStmt:
			return ((DropdbStmt *) statement)->dbname;
		case T_RenameStmt:
			return ((RenameStmt *) statement)->renameType == OBJECT_DATABASE
					   ? ((RenameStmt *) statement)->subname
					   : NULL;
		case T_AlterDatabaseStmt:
			return find_option(((AlterDatabaseStmt *) statement)->options, "tablespace") != NULL
					   ? ((AlterDatabaseStmt *) statement)->dbname
					   : NULL;
		case T_CreatedbStmt:
			*mode = ShareLock;
			template = find_option(((CreatedbStmt *) statement)->options, "template");
			return template != NULL && template->arg != NULL ? defGetString(template) : NULL;
		default:
			return NULL;
	}
}

/* Returns whether there are any.  Holding the lock keeps their process IDs from being reused. */
static bool
signal_workers(Oid database)
{
	bool found = false;

	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	for (int i = 0; i < MAX_WORKERS; i++)
	{
		const SharedWorker *worker = &cod3_shared->workers[i];

		if (worker->database != database || worker->pid == 0)
			continue;
		kill(worker->pid, SIGTERM);
		found = true;
	}
	LWLockRelease(&cod3_shared->lock);
	return found;
}

/* The lock keeps new workers from connecting until the command has ended. */
static void
clear_database(Oid database, LOCKMODE mode)
{
	LockSharedObject(DatabaseRelationId, database, 0, mode);
	for (int waited = 0; waited < PATIENCE_MS; waited += LOOK_MS)
	{
		if (!signal_workers(database) && !decoder_has_slot_in(database))
			return;
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, LOOK_MS,
				  PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *dest, QueryCompletion *completion)
{
	LOCKMODE mode;
	const char *name = database_needed(statement->utilityStmt, &mode);
	Oid database = name != NULL ? get_database_oid(name, true) : InvalidOid;

	/* Anyone may copy a template, but no worker stays in one. */
	if (OidIsValid(database) && (database != MyDatabaseId || mode == ShareLock) &&
		owns_database(database, GetUserId()) && pool_is_available())
		clear_database(database, mode);
	(next_hook != NULL ? next_hook : standard_ProcessUtility)(
		statement, text, read_only_tree, context, parameters, environment, dest, completion);
}

void
yield_install_hook(void)
{
	next_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
