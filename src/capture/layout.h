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
	StringInfoData leaves; /* Leafs */
	bool keyed;			   /* does a leaf log only the keys of its old rows? */
	CaptureProblem problem;
	Oid problem_member;
	List *origin_only;			/* pairs of a member's OID and its trigger's */
	StringInfoData fingerprint; /* of all but the partitions */
	struct LayoutCache *cache;	/* that it came from, or NULL */
} Layout;

extern Layout *layout_lock(Channel channel, Oid function, bool wait);
extern Layout *layout_without_partitions(Channel channel, Oid function);
extern Oid layout_find_trigger(Oid relid, Oid function);
extern void layout_raise_problem(const Layout *layout);
extern bool layouts_are_equal(const Layout *a, const Layout *b);
extern bool lock_relations(const List *relids, bool wait);

/* For fingerprints and leaves. */
extern bool bytes_are_equal(const StringInfoData *a, const StringInfoData *b);
extern StringInfoData bytes_copy(const StringInfoData *bytes);

#endif
