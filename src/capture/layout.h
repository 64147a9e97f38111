/*
 * layout.h
 *	  A monitored table's partitions, files, columns and triggers, as one snapshot sees them.
 *
 * Queued changes describe a table completely only while its layout stays the same.
 */
#ifndef COD3_LAYOUT_H
#define COD3_LAYOUT_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "utils/rel.h"

/* Why triggers cannot follow a table, from the least grave. */
typedef enum LayoutFault
{
	LAYOUT_SOUND,
	LAYOUT_TRIGGER_DEMOTED, /* enabled, but not for replication too */
	LAYOUT_TRIGGER_DISABLED,
	LAYOUT_TRIGGER_MISSING,
	LAYOUT_FOREIGN_PARTITION,
	LAYOUT_INHERITED
} LayoutFault;

typedef struct Layout
{
	Oid relid;
	Oid owner;
	List *members; /* OIDs of the table and all partitions below it */
	Oid trigger;   /* the table's own */
	LayoutFault fault;
	Oid faulty_member;
	List *demoted; /* pairs of a member's OID and its trigger's */
	StringInfoData fingerprint;
} Layout;

extern Layout *layout_lock(Oid relid, Oid function, bool wait);
extern void layout_raise_fault(const Layout *layout);
extern bool layout_promote_triggers(const Layout *layout);
extern Oid layout_find_trigger(Oid relid, Oid function);

#endif
