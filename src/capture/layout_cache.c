/*
 * layout_cache.c
 *	  Keeps a table's partitions from round to round, so that a round locks only those it reads.
 *
 * A layout's partitions were described under locks on them all.  What was found follows from their
 * rows in the catalogs: a TRUNCATE, a rewrite and a new replica identity update pg_class, a trigger
 * that is disabled or dropped changes pg_trigger, and so on.  While a snapshot sees the same rows
 * (catalog_marks.c), it therefore has the same partitions, and only the table itself is locked and
 * described again.  Columns need no more than that, since they change only through the table.
 *
 * DDL on a partition can then go on during a round.  Any that the round's snapshot sees is in the
 * marks.  Any that it does not see is for a later round, but may take away the files and TOASTed
 * values that this one would read.  So a partition is locked before anything of it is used, and the
 * marks are then tried with a new snapshot, which sees all DDL that the lock would have excluded.
 * If they hold, the lock is as good as one from before the round's snapshot.
 */
#include "compat.h"

#include "storage/sinval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/catalog_marks.h"
#include "capture/layout_cache.h"

struct LayoutCache
{
	MemoryContext context; /* of all below */
	CatalogMarks *marks;   /* NULL if nothing is kept */
	Layout kept;

	/* For the layout that was last given out. */
	bool all_locked;
	uint64 messages; /* how many invalidations had arrived before its snapshot */
};

LayoutCache *
layout_cache_create(MemoryContext parent)
{
	LayoutCache *cache = MemoryContextAllocZero(parent, sizeof(LayoutCache));

	cache->context = AllocSetContextCreate(parent, "cod3 layout", ALLOCSET_SMALL_SIZES);
	return cache;
}

void
layout_cache_forget(LayoutCache *cache)
{
	cache->marks = NULL;
	MemoryContextReset(cache->context);
}

static void
copy_partitions(Layout *to, const Layout *from)
{
	to->members = list_copy(from->members);
	to->leaves = bytes_copy(&from->leaves);
	to->keyed = from->keyed;
}

/* A problem may end through a new trigger or index, which the marks would not show. */
static void
keep(LayoutCache *cache, const Layout *layout)
{
	MemoryContext caller;

	layout_cache_forget(cache);
	if (layout->problem != PROBLEM_NONE || list_length(layout->members) < 2)
		return;
	caller = MemoryContextSwitchTo(cache->context);
	copy_partitions(&cache->kept, layout);
	MemoryContextSwitchTo(caller);
	cache->marks = catalog_marks_create(layout->members, layout->logical, cache->context);
}

/* Returns NULL, and pushes no snapshot, unless the kept partitions stand. */
static Layout *
recall(LayoutCache *cache, Channel channel, Oid function)
{
	Layout *layout;

	if (cache->marks == NULL || !lock_relations(list_make1_oid(channel.relid), false))
		return NULL;
	cache->messages = SharedInvalidMessageCounter;
	PushActiveSnapshot(GetLatestSnapshot());
	if (!catalog_marks_hold(cache->marks))
	{
		PopActiveSnapshot();
		return NULL;
	}
	layout = layout_without_partitions(channel, function);
	copy_partitions(layout, &cache->kept);
	return layout;
}

/* Like layout_lock without waiting, except that it may leave the partitions unlocked. */
Layout *
layout_cache_lock(LayoutCache *cache, Channel channel, Oid function)
{
	Layout *layout = recall(cache, channel, function);

	cache->all_locked = layout == NULL;
	if (layout == NULL)
	{
		if ((layout = layout_lock(channel, function, false)) == NULL)
			return NULL;
		keep(cache, layout);
	}
	layout->cache = cache;
	return layout;
}

bool
layout_is_all_locked(const Layout *layout)
{
	return layout->cache == NULL || layout->cache->all_locked;
}

/* True only if the table's partitions are at present as the layout has them. */
bool
layout_is_known_to_stand(const Layout *layout)
{
	bool stands;

	if (layout->cache == NULL || layout->cache->marks == NULL)
		return false;
	PushActiveSnapshot(GetLatestSnapshot());
	stands = catalog_marks_hold(layout->cache->marks);
	PopActiveSnapshot();
	return stands;
}

/*
 * Returns false if a lock is not free, or has come too late.  That goes also for the locks that
 * were taken since the snapshot by other means, so an empty list is tried like any other.
 *
 * DDL sends its invalidations before it lets go of a lock, and taking one reads them.  So unless
 * some have come, the marks need no look.
 */
bool
layout_lock_members(const Layout *layout, const List *members)
{
	if (layout_is_all_locked(layout))
		return true;
	return lock_relations(members, false) &&
		   (SharedInvalidMessageCounter == layout->cache->messages ||
			layout_is_known_to_stand(layout));
}

/* Likewise.  The locks must last as long as the layout, so no deeper subtransaction may call it. */
bool
layout_lock_all(const Layout *layout)
{
	if (!layout_lock_members(layout, layout->members))
		return false;
	if (layout->cache != NULL)
		layout->cache->all_locked = true;
	return true;
}
