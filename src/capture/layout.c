/*
 * layout.c
 *	  A monitored table's partitions, files, columns and triggers, as one snapshot sees them.
 *
 * Columns and files change only under a lock that ours excludes, so the relation cache is right
 * about them.  Partitions and triggers change under weaker locks, and are read from the catalogs
 * with the very snapshot that will read the rows.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "capture/layout.h"
#include "capture/row_key.h"
#include "support/catalog_scan.h"
#include "support/storage.h"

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
note_problem(Layout *layout, CaptureProblem problem, Oid member)
{
	if (problem <= layout->problem)
		return;
	layout->problem = problem;
	layout->problem_member = member;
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

/* A row of pg_inherits. */
typedef struct Link
{
	Oid child;
	TransactionId xmin; /* changes if it is detached and attached again */
} Link;

static int
compare_links(const ListCell *a, const ListCell *b)
{
	return oid_cmp(&((const Link *) lfirst(a))->child, &((const Link *) lfirst(b))->child);
}

/* A partition that is being detached is already no part of its table. */
static List *
links_from(Oid relid)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	SysScanDesc scan = scan_by_oid(catalog, InheritsParentIndexId, Anum_pg_inherits_inhparent,
								   relid, GetActiveSnapshot());
	List *links = NIL;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_inherits form = (Form_pg_inherits) GETSTRUCT(row);
		Link *link = palloc(sizeof(Link));

		*link = (Link){form->inhrelid, HeapTupleHeaderGetRawXmin(row->t_data)};
		if (!form->inhdetachpending)
			links = lappend(links, link);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	list_sort(links, compare_links);
	return links;
}

static List *
list_members(Oid relid)
{
	List *members = list_make1_oid(relid);
	ListCell *cell;

	for (int i = 0; i < list_length(members); i++)
		foreach(cell, links_from(list_nth_oid(members, i)))
			members = lappend_oid(members, ((Link *) lfirst(cell))->child);
	return members;
}

static void
check_trigger(Layout *layout, Oid relid, const TriggerState *trigger)
{
	if (!OidIsValid(trigger->oid))
		note_problem(layout, PROBLEM_TRIGGER_MISSING, relid);
	else if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
	{
		note_problem(layout, PROBLEM_TRIGGER_ORIGIN_ONLY, relid);
		layout->origin_only = lappend_oid(lappend_oid(layout->origin_only, relid), trigger->oid);
	}
	else if (trigger->enabled != TRIGGER_FIRES_ALWAYS)
		note_problem(layout, PROBLEM_TRIGGER_DISABLED, relid);
}

static void
check_logging(Layout *layout, Relation leaf)
{
	if (!RelationIsPermanent(leaf))
		note_problem(layout, PROBLEM_NOT_LOGGED, RelationGetRelid(leaf));
	if (leaf->rd_rel->relreplident == REPLICA_IDENTITY_FULL)
		return;
	layout->keyed = true;
	if (!index_is_btree(RelationGetReplicaIndex(leaf)))
		note_problem(layout, PROBLEM_NO_IDENTITY, RelationGetRelid(leaf));
}

static void
check_access_method(Layout *layout, Relation leaf)
{
	if (leaf->rd_tableam == GetHeapamTableAmRoutine())
		return;
	if (relation_is_columnar(leaf))
		note_problem(layout, PROBLEM_COLUMNAR, RelationGetRelid(leaf));
	else if (layout->logical)
		note_problem(layout, PROBLEM_NOT_HEAP, RelationGetRelid(leaf));
}

/*
 * These extensions write a table's rows elsewhere, and either can take a table over at any time.
 * Neither takes a partition without its parent, so the table speaks for all of its members.
 */
static void
check_other_extensions(Layout *layout)
{
	if (relation_is_distributed(layout->relid))
		note_problem(layout, PROBLEM_DISTRIBUTED, layout->relid);
	else if (relation_is_hypertable(layout->relid) || relation_is_chunk(layout->relid))
		note_problem(layout, PROBLEM_HYPERTABLE, layout->relid);
}

/* What a member has from those above it. */
typedef struct ParentState
{
	Oid function;
	Oid trigger;
	uint64 lineage;
} ParentState;

/* Returns no trigger for logical capture, which needs none. */
static TriggerState
describe_trigger(Layout *layout, Oid relid, ParentState parent)
{
	TriggerState trigger = {InvalidOid};

	if (!layout->logical)
	{
		trigger = find_trigger(relid, parent.function, parent.trigger, GetActiveSnapshot());
		check_trigger(layout, relid, &trigger);
	}
	return trigger;
}

/* Notes all that is the table's own, and returns its trigger. */
static TriggerState
describe_table(Layout *layout, Oid function)
{
	Relation rel = relation_open(layout->relid, NoLock);
	TriggerState trigger = describe_trigger(layout, layout->relid, (ParentState){function});

	layout->token = layout->logical ? layout->relid : trigger.oid;
	layout->owner = rel->rd_rel->relowner;
	note(layout, relation_file_number(rel));
	note(layout, trigger.oid);
	note(layout, trigger.xmin);
	note_columns(layout, RelationGetDescr(rel));
	note_generation_expressions(layout, RelationGetDescr(rel));
	check_other_extensions(layout);
	relation_close(rel, NoLock);
	return trigger;
}

/* What this finds must follow from the rows that catalog_marks.c follows. */
static void
describe_member(Layout *layout, Oid relid, TriggerState trigger, ParentState parent)
{
	Relation rel = relation_open(relid, NoLock);
	ListCell *cell;

	check_stack_depth();
	if (rel->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		note_problem(layout, PROBLEM_FOREIGN_PARTITION, relid);
	else if (rel->rd_rel->relkind == RELKIND_RELATION)
	{
		Leaf leaf = {relid, relation_file_number(rel),
					 hash_combine64(parent.lineage, (uint64) trigger.oid << 32 | trigger.xmin)};

		appendBinaryStringInfo(&layout->leaves, (const char *) &leaf, sizeof(leaf));
		check_access_method(layout, rel);
		if (layout->logical)
			check_logging(layout, rel);
	}

	foreach(cell, links_from(relid))
	{
		const Link *link = lfirst(cell);
		ParentState own = {parent.function, trigger.oid,
						   hash_combine64(parent.lineage, link->xmin)};

		if (rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
			describe_member(layout, link->child, describe_trigger(layout, link->child, own), own);
		else
			note_problem(layout, PROBLEM_INHERITED, link->child);
	}
	relation_close(rel, NoLock);
}

static Layout *
begin_layout(Channel channel)
{
	Layout *layout = palloc(sizeof(Layout));

	*layout = (Layout){channel.relid, channel.logical, .members = list_make1_oid(channel.relid)};
	initStringInfo(&layout->leaves);
	initStringInfo(&layout->fingerprint);
	return layout;
}

static Layout *
finish_layout(Layout *layout)
{
	if (layout->logical)
		note_problem(layout, capture_server_problem(), layout->relid);
	note(layout, layout->problem);
	return layout;
}

/* Takes AccessShareLock on each.  Without "wait", returns false if one is not free. */
bool
lock_relations(const List *relids, bool wait)
{
	ListCell *cell;

	foreach(cell, relids)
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
layout_lock(Channel channel, Oid function, bool wait)
{
	Oid relid = channel.relid;
	Layout *layout = begin_layout(channel);
	List *locked;

	/* The snapshot must come after the locks, yet only a snapshot tells what to lock. */
	for (;;)
	{
		locked = layout->members;
		if (!lock_relations(locked, wait))
			return NULL;
		PushActiveSnapshot(GetLatestSnapshot());
		layout->members = list_members(relid);
		if (equal(layout->members, locked))
			break;
		PopActiveSnapshot();
	}

	if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
		describe_member(layout, relid, describe_table(layout, function), (ParentState){function});
	else
		layout->members = NIL;
	return finish_layout(layout);
}

/* For a partitioned table that is locked, and a caller who knows what is below it. */
Layout *
layout_without_partitions(Channel channel, Oid function)
{
	Layout *layout = begin_layout(channel);

	describe_table(layout, function);
	return finish_layout(layout);
}

/* Raises the error for a layout's problem, unless it has none or the worker can correct it. */
void
layout_raise_problem(const Layout *layout)
{
	if (layout->problem > PROBLEM_TRIGGER_ORIGIN_ONLY)
		capture_problem_raise(layout->problem, layout->relid, layout->problem_member);
}

bool
layouts_are_equal(const Layout *a, const Layout *b)
{
	return bytes_are_equal(&a->fingerprint, &b->fingerprint) &&
		   bytes_are_equal(&a->leaves, &b->leaves);
}

bool
bytes_are_equal(const StringInfoData *a, const StringInfoData *b)
{
	return a->len == b->len && (a->len == 0 || memcmp(a->data, b->data, a->len) == 0);
}

StringInfoData
bytes_copy(const StringInfoData *bytes)
{
	StringInfoData copy;

	initStringInfo(&copy);
	appendBinaryStringInfo(&copy, bytes->data, bytes->len);
	return copy;
}
