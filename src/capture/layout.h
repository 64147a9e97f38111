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

#include "capture/capture_problem.h"
#include "pool/shared.h"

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
	CaptureProblem problem;
	Oid problem_member;
	List *origin_only;			/* pairs of a member's OID and its trigger's */
	StringInfoData fingerprint; /* of all but the partitions */
} Layout;

extern Layout *layout_lock(Channel channel, Oid function, bool wait);
extern Oid layout_find_trigger(Oid relid, Oid function);
extern void layout_raise_problem(const Layout *layout);
extern bool layouts_are_equal(const Layout *a, const Layout *b);
extern bool leaves_are_equal(const List *a, const List *b);

#endif
