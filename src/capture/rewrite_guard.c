/*
 * rewrite_guard.c
 *	  The event trigger that keeps a table with the capture trigger from becoming columnar.
 *
 * A columnar table cannot fetch a row for a trigger, so every write to it would fail.  Citus
 * refuses to create such a trigger, but does not look for one when the access method changes.
 */
#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "commands/event_trigger.h"
#include "fmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "extension.h"
#include "support/storage.h"

SQL_FUNCTION(cod3_guard_rewrite);

static bool
sets_columnar(const Node *statement)
{
	ListCell *cell;

	foreach(cell, IsA(statement, AlterTableStmt) ? ((const AlterTableStmt *) statement)->cmds : NIL)
	{
		const AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_SetAccessMethod)
			return strcmp(command->name != NULL ? command->name : default_table_access_method,
						  COLUMNAR_ACCESS_METHOD) == 0;
	}
	return false;
}

Datum
cod3_guard_rewrite(PG_FUNCTION_ARGS)
{
	Extension extension;
	Relation rel;

	if (!sets_columnar(require_event_trigger(fcinfo)->parsetree))
		PG_RETURN_VOID();

	/* The trigger fires whichever version is installed. */
	extension_find(&extension);
	rel = table_open(DatumGetObjectId(OidFunctionCall0(F_PG_EVENT_TRIGGER_TABLE_REWRITE_OID)),
					 NoLock);
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers; i++)
		if (rel->trigdesc->triggers[i].tgfoid == extension.capture_function)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot make monitored table \"%s\" columnar", RelationGetRelationName(rel)),
				errdetail("A columnar table with a row trigger takes no writes."),
				errhint("Call cod3_detach() first."));
	table_close(rel, NoLock);
	PG_RETURN_VOID();
}
