/*
 * resolve.c
 *	  Turns the decoded changes between two snapshots into whole rows gained and lost.
 *
 * Unless a table has REPLICA IDENTITY FULL, WAL names an updated or deleted row only by its key.
 * The map from keys to old rows is the table itself, read through that key's index with the
 * earlier snapshot; horizon.c keeps those versions from being vacuumed.  So the net change for a
 * key is to lose the row that the earlier snapshot sees and to gain the one that the later sees.
 * That also supplies the TOASTed values that an update left alone, and takes no memory for rows
 * that nobody changes.
 *
 * The changes say whether a key came, went or stayed.  If the table disagrees, as it may after a
 * rewrite, resolution fails rather than give a wrong row.
 */
#include "compat.h"

#include "access/table.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/flatten.h"
#include "capture/layout.h"
#include "capture/resolve.h"
#include "capture/row_key.h"

#define LOOK_UP_MS 100

/* The keys of one leaf whose rows were updated or deleted. */
typedef struct Touched
{
	Oid leaf; /* the hash key */
	Oid identity;
	Dictionary *keys; /* NULL if there are none */
	int *balances;	  /* by code: rows gained less rows lost */
	Size capacity;
} Touched;

typedef struct Resolver
{
	const Span *span;
	Budget *budget;
	HTAB *leaves;
	Touched *last;
	TimestampTz looked_up_at;
	bool mixed; /* did a leaf's replica identity change along the way? */
} Resolver;

static bool
is_visible(const Resolver *resolver, const RowChange *change)
{
	return !XidInMVCCSnapshot(change->xid, resolver->span->to);
}

static Touched *
touched_in(Resolver *resolver, const RowChange *change)
{
	bool found = true;

	if (resolver->last == NULL || resolver->last->leaf != change->leaf)
		resolver->last = hash_search(resolver->leaves, &change->leaf, HASH_ENTER, &found);
	if (!found)
		*resolver->last = (Touched){change->leaf, change->identity};
	resolver->mixed |= resolver->last->identity != change->identity;
	return resolver->last;
}

static void
gather_key(void *arg, const RowChange *change)
{
	Resolver *resolver = arg;
	Touched *touched = is_visible(resolver, change) ? touched_in(resolver, change) : NULL;
	Code code;

	if (touched == NULL || change->tuple.length > 0)
		return;
	if (touched->keys == NULL)
		touched->keys = dictionary_create(resolver->budget, DICTIONARY_HASHED, NULL, NULL);
	code = dictionary_code_bytes(touched->keys, change->key);
	touched->balances = budget_reserve(resolver->budget, touched->balances, &touched->capacity,
									   code + 1, sizeof(int));
	touched->balances[code] = 0;
}

static void
sort_change(void *arg, const RowChange *change)
{
	Resolver *resolver = arg;
	Touched *touched;
	Code code;

	if (!is_visible(resolver, change))
	{
		backlog_append(resolver->span->later, change);
		return;
	}
	touched = touched_in(resolver, change);
	code = touched->keys != NULL ? dictionary_find_bytes(touched->keys, change->key) : NULL_CODE;
	if (code != NULL_CODE)
		touched->balances[code] += change->copies;
	else
		backlog_append(
			resolver->span->resolved,
			&(RowChange){.leaf = change->leaf, .copies = change->copies, .tuple = change->tuple});
}

/* A few keys may stand for a great many bytes, and DDL, with writers behind it, may be waiting. */
static bool
must_give_up(Resolver *resolver)
{
	TimestampTz now = GetCurrentTimestamp();

	if (backlog_is_too_large(resolver->span->resolved->bytes))
		return true;
	if (!TimestampDifferenceExceeds(resolver->looked_up_at, now, LOOK_UP_MS))
		return false;
	resolver->looked_up_at = now;
	return layout_locks_obstruct(LOCK_GRACE_MS);
}

/* Passes on the rows that a snapshot sees for a leaf's keys, and takes them off the balances. */
static bool
fetch_rows(Resolver *resolver, Touched *touched, Relation leaf, Snapshot snapshot, int copies)
{
	RowFinder *finder = row_finder_open(leaf, touched->identity, snapshot);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool fits = true;

	for (Code code = 1; fits && code <= dictionary_size(touched->keys); code++)
	{
		HeapTuple row;

		MemoryContextReset(scratch);
		CHECK_FOR_INTERRUPTS();
		row = row_finder_find(finder, dictionary_image(touched->keys, code));
		if (row == NULL)
			continue;
		touched->balances[code] -= copies;
		if (HeapTupleHasExternal(row))
			row = flatten_tuple(resolver->span->table, leaf, row, NULL);
		fits = row != NULL && !must_give_up(resolver);
		if (fits)
			backlog_append(
				resolver->span->resolved,
				&(RowChange){.leaf = touched->leaf, .copies = copies, .tuple = tuple_image(row)});
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	row_finder_close(finder);
	return fits;
}

/* The horizon also keeps pg_subtrans, through which the snapshot may trace subtransactions. */
static bool
fetch_old_rows(Resolver *resolver, Touched *touched, Relation leaf)
{
	bool fits;

	PushActiveSnapshot(RestoreSnapshot(resolver->span->from));
	Assert(TransactionIdPrecedesOrEquals(TransactionXmin, GetActiveSnapshot()->xmin));
	fits = fetch_rows(resolver, touched, leaf, GetActiveSnapshot(), -1);
	PopActiveSnapshot();
	return fits;
}

static bool
resolve_leaf(Resolver *resolver, Touched *touched)
{
	Relation leaf = try_table_open(touched->leaf, NoLock);
	bool sound;

	/* A partition that has been dropped is for the layout to tell of. */
	if (leaf == NULL)
		return true;
	sound = resolver->span->from != NULL && RelationGetReplicaIndex(leaf) == touched->identity &&
			index_is_btree(touched->identity) && fetch_old_rows(resolver, touched, leaf) &&
			fetch_rows(resolver, touched, leaf, resolver->span->to, 1);
	for (Code code = 1; sound && code <= dictionary_size(touched->keys); code++)
		sound = touched->balances[code] == 0;
	table_close(leaf, NoLock);
	return sound;
}

static List *
leaves_with_keys(const Resolver *resolver)
{
	List *leaves = NIL;
	HASH_SEQ_STATUS scan;
	Touched *touched;

	hash_seq_init(&scan, resolver->leaves);
	while ((touched = hash_seq_search(&scan)) != NULL)
		if (touched->keys != NULL)
			leaves = lappend(leaves, touched);
	return leaves;
}

static Resolution
resolve(Resolver *resolver)
{
	List *leaves;
	ListCell *cell;

	backlog_read(resolver->span->decoded, gather_key, resolver);
	leaves = leaves_with_keys(resolver);
	foreach(cell, leaves)
		if (!ConditionalLockRelationOid(((Touched *) lfirst(cell))->leaf, AccessShareLock) ||
			!ConditionalLockRelationOid(((Touched *) lfirst(cell))->identity, AccessShareLock))
			return RESOLUTION_BLOCKED;
	if (leaves != NIL && resolver->mixed)
		return RESOLUTION_FAILED;

	backlog_read(resolver->span->decoded, sort_change, resolver);
	foreach(cell, leaves)
		if (!resolve_leaf(resolver, lfirst(cell)))
			return RESOLUTION_FAILED;
	return RESOLVED;
}

/* The keys take less memory than their changes do in the backlog, which is limited. */
Resolution
resolve_changes(const Span *span)
{
	Resolver resolver = {span, budget_unlimited(), .looked_up_at = GetCurrentTimestamp()};
	HASHCTL options = {
		.keysize = sizeof(Oid), .entrysize = sizeof(Touched), .hcxt = resolver.budget->context};
	Resolution resolution;

	resolver.leaves =
		hash_create("cod3 touched keys", 4, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	resolution = resolve(&resolver);
	budget_release(resolver.budget);
	return resolution;
}
