/*
 * layout.h
 *	  A monitored table's partitions, files, columns and triggers, as one snapshot sees them.
 *
 * Captured changes describe a table completely only while its layout stays the same.
 */
#ifndef COD3_LAYOUT_H
#define COD3_LAYOUT_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "utils/rel.h"

#include "pool/shared.h"

/* Giving up work on changes costs a rebuild, so a request for a lock may wait this long for it. */
#define LOCK_GRACE_MS 1000

/* Why capture cannot follow a table, from the least grave. */
typedef enum LayoutFault
{
	LAYOUT_SOUND,
	LAYOUT_TRIGGER_DEMOTED, /* enabled, but not for replication too */
	LAYOUT_TRIGGER_DISABLED,
	LAYOUT_TRIGGER_MISSING,
	LAYOUT_NO_SLOT,
	LAYOUT_NO_IDENTITY,
	LAYOUT_NOT_LOGGED,
	LAYOUT_NOT_HEAP,
	LAYOUT_PLUGIN_REFUSED,
	LAYOUT_WAL_LEVEL,
	LAYOUT_FOREIGN_PARTITION,
	LAYOUT_INHERITED,
	LAYOUT_COLUMNAR,
	LAYOUT_HYPERTABLE,
	LAYOUT_DISTRIBUTED
} LayoutFault;

/* A table that holds rows.  If any of this differs, its rows may have changed uncaptured. */
typedef struct Leaf
{
	Oid relid;
	Oid file;
	uint64 lineage; /* a hash of the versions of its trigger and of its links to the table */
} Leaf;

typedef struct Layout
{
	Oid relid;
	bool logical;
	Oid owner;
	Oid token;	   /* names the capture: the table's own trigger, or for decoding the table */
	List *members; /* OIDs of the table and all partitions below it */
	List *leaves;
	bool keyed; /* does a leaf log only the keys of its old rows? */
	LayoutFault fault;
	Oid faulty_member;
	List *demoted;				/* pairs of a member's OID and its trigger's */
	StringInfoData fingerprint; /* of all but the partitions */
} Layout;

extern Layout *layout_lock(Channel channel, Oid function, bool wait);
extern Oid layout_find_trigger(Oid relid, Oid function);
extern bool leaves_are_equal(const List *a, const List *b);

/* intrusions.c */
extern void layout_refuse_intruders(const Layout *layout);
extern bool layout_locks_obstruct(int milliseconds);

/* faults.c */
extern LayoutFault layout_server_fault(void);
extern void layout_raise_fault(const Layout *layout);
extern bool layout_promote_triggers(const Layout *layout);

#endif
