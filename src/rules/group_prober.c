/*
 * group_prober.c
 *	  Lets a watched dependency or uniqueness forget the groups that an index can find again.
 *
 * A group that does not conflict adds nothing to a verdict but its rows, which are counted apart.
 * So the checker need hold only some groups, with these invariants between batches:
 *
 * - A group that is held has the counts of all its rows.
 * - A group that is not held does not conflict.
 *
 * A held group follows the changes as ever.  No other can come to conflict by losing a row.  If one
 * gains a row, its key is noted, and at the end of the batch a probe reads its rows with the
 * round's snapshot.  It is then held.  Now and then those that do not conflict are forgotten, but
 * for the largest, which would cost most to read again.  Where a unique index proves that a group
 * has one row, there is nothing to note.
 *
 * The checker holds all groups until they take some memory, so a small table never probes.  In the
 * first reading, the rows of the groups that come after that go to hash batches, and are counted a
 * batch at a time.  If the index is gone when a probe is due, the table is counted anew.
 *
 * An index on a path cannot find what has no value there, nor an array by its text, in which equal
 * numbers may be written differently.  Such groups are always held.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "nodes/makefuncs.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "rules/group_checker.h"
#include "rules/group_prober.h"
#include "rules/group_values.h"
#include "spill/hash_batches.h"

/* About what a group takes, besides its values. */
#define GROUP_BYTES 64

/* The groups that need not be held may take this much, or this part of the monitor's limit. */
#define CACHE_BYTES ((Size) 128 * 1024)
#define CACHE_SHARE 16

/* So may those of one hash batch. */
#define BATCH_BYTES ((Size) 16 << 20)
#define BATCH_SHARE 8

/* The largest groups stay, if they have so many rows; they may take this much. */
#define LEAST_LARGE_ROWS 32
#define LARGE_BYTES ((Size) 4 << 20)

struct GroupProber
{
	GroupChecker *checker;
	IndexSearch search;
	GroupValues values; /* of the row in hand */
	bool is_filled;

	/* Only a quick test: a group whose hash is missing is not held.  NULL while all are. */
	Dictionary *hashes;
	Size new_bytes; /* of the groups that have come since any were forgotten */
	Size old_bytes; /* of the others */

	/* For one batch. */
	MemoryContext batch_context;
	bool has_sought;
	KeyIndex *index;		/* or NULL */
	HashBatches *deferred;	/* rows, in the first reading; or NULL */
	Tuplestorestate *noted; /* keys, in any other batch; or NULL */
	GroupCounter *wanted;	/* the groups that a probe is reading, or NULL */
};

static Size
share_of_limit(const GroupProber *prober, Size most, int share)
{
	return Min(most, budget_limit(prober->checker->base.budget) / share);
}

/* Forgetting takes a pass over all groups, so it waits until they have doubled. */
static bool
is_full(const GroupProber *prober, Size most, int share)
{
	return prober->new_bytes >= Max(share_of_limit(prober, most, share), prober->old_bytes);
}

static const KeyIndex *
present_index(GroupProber *prober)
{
	if (!prober->has_sought)
	{
		MemoryContext caller = MemoryContextSwitchTo(prober->batch_context);

		prober->index = key_index_find(&prober->search);
		prober->has_sought = true;
		MemoryContextSwitchTo(caller);
	}
	return prober->index;
}

static void
hash_held_groups(GroupProber *prober)
{
	GroupChecker *checker = prober->checker;
	Budget *budget = checker->base.budget;
	MemoryContext scratch =
		AllocSetContextCreate(budget->context, "cod3 group", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	if (prober->hashes != NULL)
		dictionary_free(prober->hashes);
	prober->hashes = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL);
	for (Code group = 1; group <= group_counter_ngroups(checker->counter); group++)
	{
		group_values_of_group(&prober->values, group);
		dictionary_code_word(prober->hashes, group_values_hash(&prober->values));
		MemoryContextReset(scratch);
		if (group % WORK_PIECE == 0)
			budget_poll(budget);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static int64
rows_of_group(const GroupCounter *counter, Code group)
{
	int64 rows = 0;

	for (Code next = group_counter_last_tally(counter, group); next != NULL_CODE;
		 next = group_counter_tally(counter, next).previous)
		rows += group_counter_tally(counter, next).rows;
	return rows;
}

/* The least power of two such that the groups with so many rows may all stay. */
static int64
rows_of_large_groups(const GroupProber *prober)
{
	const GroupCounter *counter = prober->checker->counter;
	int64 room = (int64) share_of_limit(prober, LARGE_BYTES, CACHE_SHARE) / GROUP_BYTES;
	int64 groups_by_bit[64] = {0};
	int bit = 62;

	for (Code group = 1; group <= group_counter_ngroups(counter); group++)
		groups_by_bit[pg_leftmost_one_pos64(Max(rows_of_group(counter, group), 1))]++;
	while (bit > 0 && (room -= groups_by_bit[bit - 1]) >= 0)
		bit--;
	return Max(LEAST_LARGE_ROWS, INT64CONST(1) << bit);
}

/* No held group may lack any of its rows. */
static void
forget_groups(GroupProber *prober)
{
	GroupChecker *checker = prober->checker;
	Code count = group_counter_ngroups(checker->counter);
	bool *stays = budget_zeroed(checker->base.budget, (Size) count + 1);
	int64 large = rows_of_large_groups(prober);

	group_counter_totals(checker->counter);
	for (Code group = 1; group <= count; group++)
	{
		group_values_of_group(&prober->values, group);
		stays[group] = group_counter_group_totals(checker->counter, group).removals > 0 ||
					   rows_of_group(checker->counter, group) >= large ||
					   !group_values_can_be_sought(&prober->values);
		if (group % WORK_PIECE == 0)
			budget_poll(checker->base.budget);
	}
	group_checker_sweep(checker, stays);
	pfree(stays);
	hash_held_groups(prober);
	prober->old_bytes = (Size) group_counter_ntallies(checker->counter) * GROUP_BYTES;
	prober->new_bytes = 0;
}

/* Is the group of the values in hand among those of a counter? */
static bool
has_group(GroupProber *prober, GroupCounter *counter, uint64 hash)
{
	return dictionary_find_word(prober->hashes, hash) != NULL_CODE &&
		   group_counter_find(counter, group_values_code(&prober->values, false)) != NULL_CODE;
}

static void
note_new_group(GroupProber *prober)
{
	prober->new_bytes += GROUP_BYTES + group_values_size(&prober->values);
}

static void
count_values(GroupProber *prober, int64 copies)
{
	GroupCounter *counter = prober->checker->counter;
	Code known = group_counter_ngroups(counter);

	group_counter_add(counter, group_values_code(&prober->values, true), copies);
	if (group_counter_ngroups(counter) > known)
		note_new_group(prober);
}

static void
defer_row(GroupProber *prober, uint64 hash)
{
	MinimalTuple tuple = group_values_tuple(&prober->values);

	if (prober->deferred == NULL)
		prober->deferred = hash_batches_create(prober->checker->base.budget);
	hash_batches_add(prober->deferred, (uint32) hash, tuple, tuple->t_len);
}

static void
note_key(GroupProber *prober)
{
	if (prober->noted == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(prober->batch_context);

		prober->noted = tuplestore_begin_heap(
			false, false, (int) (share_of_limit(prober, CACHE_BYTES, CACHE_SHARE) / 1024));
		MemoryContextSwitchTo(caller);
	}
	group_values_store(&prober->values, prober->noted);
}

/* See GroupChecker.gate. */
static void
count_row(void *arg, Row *row, int64 copies)
{
	GroupProber *prober = arg;
	GroupValues *values = &prober->values;
	const KeyIndex *index;
	uint64 hash;

	if (prober->hashes == NULL &&
		prober->new_bytes >= share_of_limit(prober, CACHE_BYTES, CACHE_SHARE) &&
		present_index(prober) != NULL)
		hash_held_groups(prober);
	group_values_of_row(values, row);
	if (prober->hashes == NULL || !group_values_can_be_sought(values))
	{
		if (prober->wanted == NULL)
			count_values(prober, copies);
		return;
	}
	hash = group_values_hash(values);
	if (has_group(prober, prober->wanted != NULL ? prober->wanted : prober->checker->counter, hash))
	{
		count_values(prober, copies);
		return;
	}
	if (prober->wanted != NULL || copies < 0)
		return;
	index = present_index(prober);
	if (index != NULL && index->proves_unique && !group_values_have_null(values))
		return;
	if (prober->is_filled)
		note_key(prober);
	else
		defer_row(prober, hash);
}

/*
 * Returns NULL unless the checker groups the table's own rows, by fields that an index could have.
 * It must have had no rows yet.  The filter is the checker's, or NULL.  The result is freed with
 * the checker, and the current memory context must last as long.
 */
GroupProber *
group_prober_create(RuleChecker *base, Expr *filter)
{
	GroupChecker *checker = (GroupChecker *) base;
	const Scope *scope = base->scope;
	IndexSearch search = {scope->relid, .seeks_nulls = base->options.nulls == NULLS_EQUAL};
	GroupProber *prober;

	if (base->rule->kind->accept != group_checker_accept || scope->window != NULL ||
		scope->each != NULL)
		return NULL;
	search.fields = list_truncate(list_copy(base->rule->fields), checker->rule.nlhs);
	search.conditions =
		list_concat_copy(make_ands_implicit(scope->filter), make_ands_implicit(filter));
	if (!key_can_be_indexed(&search))
		return NULL;
	prober = palloc(sizeof(GroupProber));
	*prober = (GroupProber){checker, search, group_values_create(checker),
							.batch_context = AllocSetContextCreate(
								base->budget->context, "cod3 probes", ALLOCSET_SMALL_SIZES)};
	checker->gate = (RowSink){count_row, prober};
	return prober;
}

static void
count_deferred_rows(GroupProber *prober, MemoryContext scratch)
{
	BatchRecord record;

	while (hash_batches_next(prober->deferred))
	{
		if (is_full(prober, BATCH_BYTES / 2, BATCH_SHARE * 2))
			forget_groups(prober);

		/* Once one row of a group has been deferred, all the others must be. */
		for (bool has_room = true; hash_batches_read(prober->deferred, &record);
			 has_room &= !is_full(prober, BATCH_BYTES, BATCH_SHARE))
		{
			MemoryContext caller = MemoryContextSwitchTo(scratch);
			uint64 hash;

			group_values_of_tuple(&prober->values, record.data);
			hash = group_values_hash(&prober->values);
			if (has_room)
				dictionary_code_word(prober->hashes, hash);
			if (has_room || has_group(prober, prober->checker->counter, hash))
				count_values(prober, 1);
			else
				hash_batches_add(prober->deferred, record.hash, record.data, record.size);
			MemoryContextSwitchTo(caller);
			MemoryContextReset(scratch);
		}
	}
	hash_batches_close(prober->deferred);
	forget_groups(prober);
}

/* Reads a probe's rows, or else all.  The checker's totals have counted them as they came. */
static void
read_again(GroupProber *prober, const KeyProbe *probe, const TableReader *reader)
{
	GroupChecker *checker = prober->checker;
	GroupChecker before = *checker;
	CheckedField *fields = palloc(checker->nfields * sizeof(CheckedField));

	memcpy(fields, checker->fields, checker->nfields * sizeof(CheckedField));
	if (probe != NULL)
		key_probe_read(probe, reader);
	else
		reader->read(reader->arg, NULL);
	memcpy(checker->fields, fields, checker->nfields * sizeof(CheckedField));
	checker->base.rows_seen = before.base.rows_seen;
	checker->base.failed_rows = before.base.failed_rows;
	checker->rows_checked = before.rows_checked;
	checker->rows_without_rhs = before.rows_without_rhs;
}

/* Returns false if the group of the values in hand is held, or already wanted. */
static bool
want_group(GroupProber *prober)
{
	uint64 hash = group_values_hash(&prober->values);

	if (has_group(prober, prober->checker->counter, hash) ||
		has_group(prober, prober->wanted, hash))
		return false;
	dictionary_code_word(prober->hashes, hash);
	group_counter_add(prober->wanted, group_values_code(&prober->values, false), 1);
	note_new_group(prober);
	return true;
}

/* Probes for as many of the noted keys as one query takes.  Returns false after the last. */
static bool
probe_some_keys(GroupProber *prober, const TableReader *reader, MemoryContext scratch)
{
	GroupChecker *checker = prober->checker;
	Budget *budget = checker->base.budget;
	GroupValues *values = &prober->values;
	KeyProbe probe = key_probe_begin(prober->index);
	bool has_more = true;

	prober->wanted =
		group_counter_create(budget, &(CodedRule){checker->rule.nlhs, checker->rule.lhs, NO_FIELD},
							 checker->base.options.nulls);
	for (int64 count = 1; has_more && !key_probe_is_full(&probe); count++)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		bool is_new;

		has_more = group_values_fetch(values, prober->noted);
		is_new = has_more && want_group(prober);
		MemoryContextSwitchTo(caller);
		if (is_new)
			group_values_add_to_probe(values, &probe);
		MemoryContextReset(scratch);
		if (count % WORK_PIECE == 0)
			budget_poll(budget);
	}
	read_again(prober, &probe, reader);
	group_counter_free(prober->wanted);
	prober->wanted = NULL;
	return has_more;
}

static void
probe_noted_keys(GroupProber *prober, const TableReader *reader, MemoryContext scratch)
{
	MemoryContext probe_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 probe", ALLOCSET_DEFAULT_SIZES);

	for (bool has_more = true; has_more;)
	{
		MemoryContext caller = MemoryContextSwitchTo(probe_context);

		has_more = probe_some_keys(prober, reader, scratch);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(probe_context);
		if (is_full(prober, CACHE_BYTES, CACHE_SHARE))
			forget_groups(prober);
		budget_poll(prober->checker->base.budget);
	}
	MemoryContextDelete(probe_context);
}

static void
count_anew(GroupProber *prober, const TableReader *reader)
{
	GroupChecker *checker = prober->checker;
	bool *stays =
		budget_zeroed(checker->base.budget, (Size) group_counter_ngroups(checker->counter) + 1);

	group_checker_sweep(checker, stays);
	pfree(stays);
	dictionary_free(prober->hashes);
	prober->hashes = NULL;
	prober->new_bytes = prober->old_bytes = 0;
	read_again(prober, NULL, reader);
}

/* Must end each batch, the first reading included.  The reader feeds the checker. */
void
group_prober_close_batch(GroupProber *prober, const TableReader *reader)
{
	MemoryContext scratch =
		AllocSetContextCreate(prober->batch_context, "cod3 key", ALLOCSET_SMALL_SIZES);

	if (prober->deferred != NULL)
		count_deferred_rows(prober, scratch);
	else if (prober->noted != NULL && prober->index != NULL)
		probe_noted_keys(prober, reader, scratch);
	else if (prober->noted != NULL)
		count_anew(prober, reader);
	if (prober->hashes != NULL && is_full(prober, CACHE_BYTES, CACHE_SHARE))
		forget_groups(prober);
	if (prober->noted != NULL)
		tuplestore_end(prober->noted);
	prober->deferred = NULL;
	prober->noted = NULL;
	prober->index = NULL;
	prober->has_sought = false;
	prober->is_filled = true;
	MemoryContextReset(prober->batch_context);
}

bool
group_prober_holds_all(const GroupProber *prober)
{
	return prober->hashes == NULL;
}

/* What its index must serve. */
const IndexSearch *
group_prober_search(const GroupProber *prober)
{
	return &prober->search;
}
