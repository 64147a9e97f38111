/*
 * asked_sets.c
 *	  The sets of tables among which readers have lately asked for the references.
 *
 * Pairs compete, so the references among some tables are not a part of those among all.  A worker
 * cannot judge every subset.  A reader therefore names its own here before it takes a ticket, and
 * the worker looks here after it has read the tickets.  A set that is pushed out in between is not
 * published, and its reader computes the answer.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pool/asked_sets.h"
#include "pool/shared.h"

/* Each set is judged again whenever its tables change, so one that nobody reads is given up. */
#define KEPT_FOR_MS (10 * 60 * 1000)

static bool
is_same_set(const AskedSet *set, const List *relids)
{
	if (set->database != MyDatabaseId || set->ntables != list_length(relids))
		return false;
	for (int i = 0; i < set->ntables; i++)
		if (set->relids[i] != list_nth_oid(relids, i))
			return false;
	return true;
}

/* The OIDs must be in ascending order. */
void
asked_sets_add(const List *relids)
{
	AskedSet *place = cod3_shared->asked_sets;

	if (list_length(relids) > MAX_MONITORS)
		return;
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	for (int i = 0; i < MAX_ASKED_SETS && !is_same_set(place, relids); i++)
	{
		AskedSet *set = &cod3_shared->asked_sets[i];

		if (set->asked_at < place->asked_at || is_same_set(set, relids))
			place = set;
	}
	place->database = MyDatabaseId;
	place->asked_at = GetCurrentTimestamp();
	place->ntables = list_length(relids);
	for (int i = 0; i < place->ntables; i++)
		place->relids[i] = list_nth_oid(relids, i);
	LWLockRelease(&cod3_shared->lock);
}

/* Returns a list of OIDs for each of this database's sets. */
List *
asked_sets_list(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List *sets = NIL;

	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	for (int i = 0; i < MAX_ASKED_SETS; i++)
	{
		const AskedSet *set = &cod3_shared->asked_sets[i];
		List *relids = NIL;

		if (set->database != MyDatabaseId ||
			TimestampDifferenceExceeds(set->asked_at, now, KEPT_FOR_MS))
			continue;
		for (int table = 0; table < set->ntables; table++)
			relids = lappend_oid(relids, set->relids[table]);
		sets = lappend(sets, relids);
	}
	LWLockRelease(&cod3_shared->lock);
	return sets;
}
