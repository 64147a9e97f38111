/*
 * resolve.c
 *	  Turns the decoded changes between two snapshots into whole rows gained and lost.
 *
 * Unless a table has REPLICA IDENTITY FULL, WAL names an updated or deleted row only by its key.
 * The map from keys to old rows is the table itself, read through that key's index with the
 * earlier snapshot; xmin_horizon.c keeps those versions from being vacuumed.  So a key's net change
 * is to lose the row that the earlier snapshot sees and to gain the one that the later sees.
 * That also supplies the TOASTed values that an update left alone, and takes no memory for rows
 * that nobody changes.
 *
 * The changes say whether a key came, went or stayed.  If the table disagrees, as it may after a
 * rewrite, resolution fails rather than give a wrong row.
 */
#include "compat.h"

#include "access/table.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/capture_poll.h"
#include "capture/concurrent_ddl.h"
#include "capture/flatten.h"
#include "capture/resolve.h"
#include "capture/row_key.h"
#include "support/subtransaction.h"

#define LOCK_CHECK_MS 100
#define CHANGES_PER_CHECK 1024

/* The keys of one leaf whose rows were updated or deleted. */
typedef struct ChangedKeys
{
	Oid leaf; /* the hash key */
	Oid identity;
	Dictionary *keys; /* NULL if there are none */
	int *balances;	  /* by code: rows gained less rows lost */
	Size capacity;
} ChangedKeys;

typedef struct Resolver
{
	const SnapshotInterval *interval;
	Budget *budget;
	HTAB *leaves;
	ChangedKeys *last;
	uint32 steps;
	TimestampTz locks_checked_at;
	bool gave_up;
	bool has_later; /* are there changes that the snapshot does not see? */
	bool mixed;		/* did a leaf's replica identity change along the way? */
} Resolver;

/* A few keys may stand for a great many bytes, and DDL, with writers behind it, may be waiting. */
static bool
must_give_up(Resolver *resolver)
{
	TimestampTz now = GetCurrentTimestamp();

	if (TimestampDifferenceExceeds(resolver->locks_checked_at, now, LOCK_CHECK_MS))
	{
		resolver->locks_checked_at = now;
		resolver->gave_up |= own_locks_block_ddl(LOCK_GRACE_MS);
	}
	resolver->gave_up |= change_spool_is_too_large(resolver->interval->resolved->bytes);
	return resolver->gave_up;
}

/* The same for each decoded change, which is far less work than a row to look up. */
static bool
must_skip_change(Resolver *resolver)
{
	return resolver->gave_up ||
		   (++resolver->steps % CHANGES_PER_CHECK == 0 && must_give_up(resolver));
}

static bool
is_visible(const Resolver *resolver, const RowChange *change)
{
	return !XidInMVCCSnapshot(change->xid, resolver->interval->to);
}

static ChangedKeys *
changed_keys_of(Resolver *resolver, const RowChange *change)
{
	bool found = true;

	if (resolver->last == NULL || resolver->last->leaf != change->leaf)
		resolver->last = hash_search(resolver->leaves, &change->leaf, HASH_ENTER, &found);
	if (!found)
		*resolver->last = (ChangedKeys){change->leaf, change->identity};
	resolver->mixed |= resolver->last->identity != change->identity;
	return resolver->last;
}

static void
gather_key(void *arg, const RowChange *change)
{
	Resolver *resolver = arg;
	ChangedKeys *changed = is_visible(resolver, change) ? changed_keys_of(resolver, change) : NULL;
	Code code;

	resolver->has_later |= changed == NULL;
	if (must_skip_change(resolver) || changed == NULL || change->tuple.length > 0)
		return;
	if (changed->keys == NULL)
		changed->keys = dictionary_create(resolver->budget, DICTIONARY_HASHED, NULL, NULL);
	code = dictionary_code_bytes(changed->keys, change->key);
	changed->balances = budget_reserve(resolver->budget, changed->balances, &changed->capacity,
									   code + 1, sizeof(int));
	changed->balances[code] = 0;
}

static void
sort_change(void *arg, const RowChange *change)
{
	Resolver *resolver = arg;
	ChangedKeys *changed;
	Code code;

	if (must_skip_change(resolver))
		return;
	if (!is_visible(resolver, change))
	{
		change_spool_append(resolver->interval->later, change);
		return;
	}
	changed = changed_keys_of(resolver, change);
	code = changed->keys != NULL ? dictionary_find_bytes(changed->keys, change->key) : NULL_CODE;
	if (code != NULL_CODE)
		changed->balances[code] += change->copies;
	else
		change_spool_append(
			resolver->interval->resolved,
			&(RowChange){.leaf = change->leaf, .copies = change->copies, .tuple = change->tuple});
}

/* Passes on the rows that a snapshot sees for a leaf's keys, and takes them off the balances. */
static bool
fetch_rows(Resolver *resolver, ChangedKeys *changed, Relation leaf, Snapshot snapshot, int copies)
{
	RowFinder *finder = row_finder_open(leaf, changed->identity, snapshot);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool fits = true;

	for (Code code = 1; fits && code <= dictionary_size(changed->keys); code++)
	{
		HeapTuple row;

		MemoryContextReset(scratch);
		capture_poll();
		row = row_finder_find(finder, dictionary_image(changed->keys, code));
		if (row == NULL)
			continue;
		changed->balances[code] -= copies;
		if (HeapTupleHasExternal(row))
			row = flatten_tuple(resolver->interval->table, leaf, row, NULL);
		fits = row != NULL && !must_give_up(resolver);
		if (fits)
			change_spool_append(
				resolver->interval->resolved,
				&(RowChange){.leaf = changed->leaf, .copies = copies, .tuple = tuple_image(row)});
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	row_finder_close(finder);
	return fits;
}

typedef struct OldRowFetch
{
	Resolver *resolver;
	ChangedKeys *changed;
	Relation leaf;
	bool is_complete;
} OldRowFetch;

/* The horizon also keeps pg_subtrans, through which the snapshot may trace subtransactions. */
static void
fetch_with_old_snapshot(void *arg)
{
	OldRowFetch *fetch = arg;

	PushActiveSnapshot(RestoreSnapshot(fetch->resolver->interval->from));
	Assert(TransactionIdPrecedesOrEquals(TransactionXmin, GetActiveSnapshot()->xmin));
	fetch->is_complete =
		fetch_rows(fetch->resolver, fetch->changed, fetch->leaf, GetActiveSnapshot(), -1);
	PopActiveSnapshot();
}

/*
 * REINDEX CONCURRENTLY waits for transactions, not for a snapshot that is kept between them.  So a
 * new index of the TOAST table may lack an old row's values, which the server takes for corruption.
 * If a present row is indeed corrupt, the rebuild will report that.
 */
static bool
fetch_old_rows(Resolver *resolver, ChangedKeys *changed, Relation leaf)
{
	OldRowFetch fetch = {resolver, changed, leaf};
	ErrorData *error = subtransaction_try(fetch_with_old_snapshot, &fetch, CurrentMemoryContext);

	if (error != NULL && error->sqlerrcode != ERRCODE_DATA_CORRUPTED)
		ReThrowError(error);
	return fetch.is_complete;
}

static bool
resolve_leaf(Resolver *resolver, ChangedKeys *changed)
{
	Relation leaf = try_table_open(changed->leaf, NoLock);
	bool sound;

	/* The next round learns from the layout that a partition has been dropped. */
	if (leaf == NULL)
		return true;
	sound = resolver->interval->from != NULL &&
			RelationGetReplicaIndex(leaf) == changed->identity &&
			index_is_btree(changed->identity) && fetch_old_rows(resolver, changed, leaf) &&
			fetch_rows(resolver, changed, leaf, resolver->interval->to, 1);
	for (Code code = 1; sound && code <= dictionary_size(changed->keys); code++)
		sound = changed->balances[code] == 0;
	table_close(leaf, NoLock);
	return sound;
}

static List *
leaves_with_keys(const Resolver *resolver)
{
	List *leaves = NIL;
	HASH_SEQ_STATUS scan;
	ChangedKeys *changed;

	hash_seq_init(&scan, resolver->leaves);
	while ((changed = hash_seq_search(&scan)) != NULL)
		if (changed->keys != NULL)
			leaves = lappend(leaves, changed);
	return leaves;
}

static Resolution
resolve(Resolver *resolver)
{
	List *leaves;
	ListCell *cell;

	change_spool_read(resolver->interval->decoded, gather_key, resolver);
	leaves = leaves_with_keys(resolver);
	foreach(cell, leaves)
		if (!ConditionalLockRelationOid(((ChangedKeys *) lfirst(cell))->leaf, AccessShareLock) ||
			!ConditionalLockRelationOid(((ChangedKeys *) lfirst(cell))->identity, AccessShareLock))
			return RESOLUTION_BLOCKED;
	if (resolver->gave_up || (leaves != NIL && resolver->mixed))
		return RESOLUTION_FAILED;

	/* In a load, all changes are whole rows already, and need not be copied. */
	if (leaves == NIL && !resolver->has_later && resolver->interval->resolved->bytes == 0)
	{
		change_spool_move(resolver->interval->resolved, resolver->interval->decoded);
		return RESOLVED;
	}
	change_spool_read(resolver->interval->decoded, sort_change, resolver);
	if (resolver->gave_up)
		return RESOLUTION_FAILED;
	foreach(cell, leaves)
		if (!resolve_leaf(resolver, lfirst(cell)))
			return RESOLUTION_FAILED;
	return RESOLVED;
}

/* The keys take less memory than their changes do in the spool, which is limited. */
Resolution
resolve_changes(const SnapshotInterval *interval)
{
	Resolver resolver = {interval, budget_unlimited(), .locks_checked_at = GetCurrentTimestamp()};
	HASHCTL options = {
		.keysize = sizeof(Oid), .entrysize = sizeof(ChangedKeys), .hcxt = resolver.budget->context};
	Resolution resolution;

	resolver.leaves =
		hash_create("cod3 changed keys", 4, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	resolution = resolve(&resolver);
	budget_release(resolver.budget);
	return resolution;
}
