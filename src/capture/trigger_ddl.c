/*
 * trigger_ddl.c
 *	  Creates, drops and enables the capture trigger of a table.
 */
#include "compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_trigger.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"

#include "capture/trigger_ddl.h"

/*
 * Gives a table its trigger, unless it has one, as a restored table does.  The name is the
 * table's own, since a partition may be monitored as well as its parent.
 */
void
capture_trigger_create(Oid relid, Oid function, Oid extension)
{
	CreateTrigStmt *statement = makeNode(CreateTrigStmt);
	ObjectAddress trigger;
	ObjectAddress owner;

	if (OidIsValid(layout_find_trigger(relid, function)))
		return;
	statement->trigname = psprintf("cod3_capture_%u", relid);
	statement->funcname = list_make1(makeString("cod3_capture"));
	statement->row = true;
	statement->timing = TRIGGER_TYPE_AFTER;
	statement->events = TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE;
	trigger = CreateTriggerFiringOn(statement, NULL, relid, InvalidOid, InvalidOid, InvalidOid,
									function, InvalidOid, NULL, false, false, TRIGGER_FIRES_ALWAYS);

	/* As DEPENDS ON EXTENSION would, so that dropping the extension needs no CASCADE. */
	ObjectAddressSet(owner, ExtensionRelationId, extension);
	recordDependencyOn(&trigger, &owner, DEPENDENCY_AUTO_EXTENSION);
	CommandCounterIncrement();
}

void
capture_trigger_drop(Oid relid, Oid function)
{
	ObjectAddress trigger;

	ObjectAddressSet(trigger, TriggerRelationId, layout_find_trigger(relid, function));
	if (!OidIsValid(trigger.objectId))
		return;
	LockRelationOid(relid, AccessExclusiveLock);
	performDeletion(&trigger, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

static char *
trigger_name(Relation rel, Oid trigger)
{
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers; i++)
		if (rel->trigdesc->triggers[i].tgoid == trigger &&
			rel->trigdesc->triggers[i].tgenabled == TRIGGER_FIRES_ON_ORIGIN)
			return pstrdup(rel->trigdesc->triggers[i].tgname);
	return NULL;
}

/*
 * ENABLE TRIGGER ALL leaves a trigger that replication does not fire.  Makes such triggers
 * fire always again, or returns false if a lock is not free.
 */
bool
capture_triggers_enable_always(const Layout *layout)
{
	for (int i = 0; i < list_length(layout->origin_only); i += 2)
	{
		Oid member = list_nth_oid(layout->origin_only, i);
		AlterTableCmd *command = makeNode(AlterTableCmd);
		Relation rel;

		if (!ConditionalLockRelationOid(member, ShareRowExclusiveLock))
			return false;
		rel = relation_open(member, NoLock);
		command->subtype = AT_EnableAlwaysTrig;
		command->name = trigger_name(rel, list_nth_oid(layout->origin_only, i + 1));
		relation_close(rel, NoLock);
		if (command->name != NULL)
			AlterTableInternal(member, list_make1(command), false);
		CommandCounterIncrement();
	}
	return true;
}
