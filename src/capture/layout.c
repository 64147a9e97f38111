/*
 * layout.c
 *	  A monitored table's partitions, files, columns and triggers, as one snapshot sees them.
 *
 * Columns and files change only under a lock that ours excludes, so the relation cache is right
 * about them.  Partitions and triggers change under weaker locks, and are read from the catalogs
 * with the very snapshot that will read the rows.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "capture/layout.h"

#define CAPTURED_EVENTS \
	(TRIGGER_TYPE_ROW | TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE)

/* A capture trigger's row in pg_trigger. */
typedef struct TriggerState
{
	Oid oid;
	TransactionId xmin; /* changes even if it is disabled and enabled again */
	char enabled;
} TriggerState;

static void
note(Layout *layout, uint32 fact)
{
	appendBinaryStringInfo(&layout->fingerprint, (const char *) &fact, sizeof(fact));
}

static void
note_text(Layout *layout, const char *text)
{
	appendBinaryStringInfo(&layout->fingerprint, text, (int) strlen(text) + 1);
}

static void
note_fault(Layout *layout, LayoutFault fault, Oid member)
{
	if (fault <= layout->fault)
		return;
	layout->fault = fault;
	layout->faulty_member = member;
}

static void note_columns(Layout *layout, TupleDesc descriptor);

/* Equality of composite values depends on the type's present attributes. */
static void
note_type(Layout *layout, Oid type)
{
	Oid base = getBaseType(type);

	check_stack_depth();
	note(layout, type);
	if (OidIsValid(get_element_type(base)))
		note_type(layout, get_element_type(base));
	else if (get_typtype(base) == TYPTYPE_COMPOSITE)
		note_columns(layout, lookup_rowtype_tupdesc_copy(base, -1));
}

static void
note_columns(Layout *layout, TupleDesc descriptor)
{
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		note_text(layout, NameStr(column->attname));
		note(layout, column->attcollation);
		if (column->atttypid < FirstNormalObjectId)
			note(layout, column->atttypid);
		else
			note_type(layout, column->atttypid);
	}
}

/* A virtual column's values change with its expression, and no row is written. */
static void
note_generation_expressions(Layout *layout, TupleDesc descriptor)
{
	for (int i = 0; descriptor->constr != NULL && i < descriptor->constr->num_defval; i++)
	{
		const AttrDefault *expression = &descriptor->constr->defval[i];

		if (TupleDescAttr(descriptor, expression->adnum - 1)->attgenerated)
			note_text(layout, expression->adbin);
	}
}

static SysScanDesc
scan_by_oid(Relation catalog, Oid index, AttrNumber column, Oid value, Snapshot snapshot)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return systable_beginscan(catalog, index, true, snapshot, 1, &key);
}

/* The oldest trigger that fires the function for every change, and is a clone of "parent". */
static TriggerState
find_trigger(Oid relid, Oid function, Oid parent, Snapshot snapshot)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	SysScanDesc scan =
		scan_by_oid(catalog, TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relid, snapshot);
	TriggerState found = {InvalidOid};
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT(row);

		if (trigger->tgfoid == function && trigger->tgparentid == parent &&
			trigger->tgtype == CAPTURED_EVENTS && !OidIsValid(trigger->tgconstraint) &&
			trigger->tgattr.dim1 == 0 && heap_attisnull(row, Anum_pg_trigger_tgqual, NULL) &&
			(!OidIsValid(found.oid) || trigger->oid < found.oid))
			found = (TriggerState){trigger->oid, HeapTupleHeaderGetRawXmin(row->t_data),
								   trigger->tgenabled};
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* The table's own capture trigger, or InvalidOid. */
Oid
layout_find_trigger(Oid relid, Oid function)
{
	return find_trigger(relid, function, InvalidOid, NULL).oid;
}

/* A partition that is being detached is already no part of its table. */
static List *
children_of(Oid relid)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	SysScanDesc scan = scan_by_oid(catalog, InheritsParentIndexId, Anum_pg_inherits_inhparent,
								   relid, GetActiveSnapshot());
	List *children = NIL;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
		if (!((Form_pg_inherits) GETSTRUCT(row))->inhdetachpending)
			children = lappend_oid(children, ((Form_pg_inherits) GETSTRUCT(row))->inhrelid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	list_sort(children, list_oid_cmp);
	return children;
}

static List *
list_members(Oid relid)
{
	List *members = list_make1_oid(relid);

	for (int i = 0; i < list_length(members); i++)
		members = list_concat(members, children_of(list_nth_oid(members, i)));
	return members;
}

static void
note_trigger(Layout *layout, Relation rel, const TriggerState *trigger)
{
	Oid relid = RelationGetRelid(rel);

	note(layout, trigger->oid);
	note(layout, trigger->xmin);
	if (!OidIsValid(trigger->oid))
		note_fault(layout, LAYOUT_TRIGGER_MISSING, relid);
	else if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
	{
		note_fault(layout, LAYOUT_TRIGGER_DEMOTED, relid);
		layout->demoted = lappend_oid(lappend_oid(layout->demoted, relid), trigger->oid);
	}
	else if (trigger->enabled != TRIGGER_FIRES_ALWAYS)
		note_fault(layout, LAYOUT_TRIGGER_DISABLED, relid);
}

static void
describe_member(Layout *layout, Oid relid, Oid function, Oid parent_trigger)
{
	Relation rel = relation_open(relid, NoLock);
	TriggerState trigger = find_trigger(relid, function, parent_trigger, GetActiveSnapshot());
	ListCell *cell;

	check_stack_depth();
	note(layout, relid);
	note(layout, relation_file_number(rel));
	note_trigger(layout, rel, &trigger);
	if (relid == layout->relid)
	{
		layout->trigger = trigger.oid;
		layout->owner = rel->rd_rel->relowner;
		note_columns(layout, RelationGetDescr(rel));
		note_generation_expressions(layout, RelationGetDescr(rel));
	}
	if (rel->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		note_fault(layout, LAYOUT_FOREIGN_PARTITION, relid);

	foreach(cell, children_of(relid))
	{
		if (rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
			describe_member(layout, lfirst_oid(cell), function, trigger.oid);
		else
			note_fault(layout, LAYOUT_INHERITED, lfirst_oid(cell));
	}
	relation_close(rel, NoLock);
}

static bool
lock_members(const List *members, bool wait)
{
	ListCell *cell;

	foreach(cell, members)
	{
		if (wait)
			LockRelationOid(lfirst_oid(cell), AccessShareLock);
		else if (!ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			return false;
	}
	return true;
}

/*
 * Locks a table and its partitions, then pushes a new snapshot and returns the layout that it
 * sees, which has no members if the table is gone.  Without "wait", returns NULL and pushes
 * nothing if a lock is not free.  "function" is cod3_capture.
 */
Layout *
layout_lock(Oid relid, Oid function, bool wait)
{
	Layout *layout = palloc0(sizeof(Layout));
	List *locked;

	/* The snapshot must come after the locks, yet only a snapshot tells what to lock. */
	layout->relid = relid;
	layout->members = list_make1_oid(relid);
	for (;;)
	{
		locked = layout->members;
		if (!lock_members(locked, wait))
			return NULL;
		PushActiveSnapshot(GetLatestSnapshot());
		layout->members = list_members(relid);
		if (equal(layout->members, locked))
			break;
		PopActiveSnapshot();
	}

	initStringInfo(&layout->fingerprint);
	if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
		describe_member(layout, relid, function, InvalidOid);
	else
		layout->members = NIL;
	note(layout, layout->fault);
	return layout;
}

/* Raises the error for a fault, unless there is none or the worker can mend it. */
void
layout_raise_fault(const Layout *layout)
{
	const char *member = get_rel_name(layout->faulty_member);
	const char *table = get_rel_name(layout->relid);

	if (layout->fault == LAYOUT_TRIGGER_DISABLED)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the cod3 trigger on table \"%s\" is disabled", member),
			errhint(
				"Enable it with ALTER TABLE ... ENABLE TRIGGER, and the monitor will rebuild."));
	if (layout->fault == LAYOUT_TRIGGER_MISSING)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" has no cod3 trigger", member),
				errhint("Call cod3_alter() on \"%s\" to create it again.", table));
	if (layout->fault == LAYOUT_FOREIGN_PARTITION)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot monitor table \"%s\" because its partition \"%s\" is a foreign table",
				   table, member),
			errdetail("Triggers do not see changes that are made on another server."),
			errhint("Monitor the local partitions, or use cod3_discover()."));
	if (layout->fault == LAYOUT_INHERITED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot monitor table \"%s\" because table \"%s\" inherits from it", table,
					   member),
				errdetail(
					"Unlike partitions, inheritance children do not get their parent's triggers."),
				errhint("Monitor the children, or use cod3_discover()."));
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
 * ENABLE TRIGGER ALL leaves a trigger that replication does not fire.  Makes the demoted ones
 * fire always again, or returns false if a lock is not free.
 */
bool
layout_promote_triggers(const Layout *layout)
{
	for (int i = 0; i < list_length(layout->demoted); i += 2)
	{
		Oid member = list_nth_oid(layout->demoted, i);
		AlterTableCmd *command = makeNode(AlterTableCmd);
		Relation rel;

		if (!ConditionalLockRelationOid(member, ShareRowExclusiveLock))
			return false;
		rel = relation_open(member, NoLock);
		command->subtype = AT_EnableAlwaysTrig;
		command->name = trigger_name(rel, list_nth_oid(layout->demoted, i + 1));
		relation_close(rel, NoLock);
		if (command->name != NULL)
			AlterTableInternal(member, list_make1(command), false);
		CommandCounterIncrement();
	}
	return true;
}
