/*
 * group_tally.c
 *	  Counts a query's groups in each pane, however many there are.
 *
 * A record is a pane and then a key for each field.  While rows come, a dictionary only keeps most
 * repeats out of the hash batches, and is emptied when it is full.  The batches are then read as in
 * a hash aggregate with nothing to aggregate.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "overseer/group_tally.h"
#include "spill/hash_batches.h"
#include "support/progress.h"
#include "support/scramble.h"

/* A batch that is split again must have lost some of its groups. */
#define MIN_GROUPS 16

/* The image follows it, and then padding. */
typedef struct StoredKey
{
	uint64 hash;
	uint32 length;
	int32 method; /* or NO_VALUE */
} StoredKey;

#define NO_VALUE (-1)

struct GroupTally
{
	Budget *budget;
	int nfields;
	LeafType *types[MAX_GROUP_SIZE];
	Dictionary *groups;
	Size measured; /* its size when memory was last measured */
	HashBatches *batches;
	MemoryContext scratch; /* for one record */
};

static LeafKey
read_key(const char **at)
{
	const StoredKey *stored = (const StoredKey *) *at;

	*at += sizeof(StoredKey) + MAXALIGN(stored->length);
	if (stored->method == NO_VALUE)
		return (LeafKey){0};
	return (LeafKey){stored->hash, {(const char *) (stored + 1), stored->length}, stored->method};
}

static int
compare_records(void *arg, Image a, Image b)
{
	const GroupTally *tally = arg;
	const char *left = a.bytes + sizeof(int64);
	const char *right = b.bytes + sizeof(int64);

	if (memcmp(a.bytes, b.bytes, sizeof(int64)) != 0)
		return 1;
	for (int i = 0; i < tally->nfields; i++)
	{
		LeafKey first = read_key(&left);
		LeafKey second = read_key(&right);

		if ((first.image.bytes == NULL) != (second.image.bytes == NULL) ||
			(first.image.bytes != NULL && !leaf_keys_equal(tally->types[i], &first, &second)))
			return 1;
	}
	return 0;
}

/* Unless an error comes first, it must be finished. */
GroupTally *
group_tally_create(const KnownFields *known, const FieldId *fields, int nfields)
{
	Budget *budget = budget_within(known->budget);
	GroupTally *tally = MemoryContextAlloc(budget->context, sizeof(GroupTally));

	*tally = (GroupTally){budget, nfields};
	for (int i = 0; i < nfields; i++)
		tally->types[i] = known_field(known, fields[i])->type;
	tally->scratch = AllocSetContextCreate(budget->context, "cod3 group", ALLOCSET_DEFAULT_SIZES);
	tally->groups = dictionary_create(budget, DICTIONARY_HASHED, compare_records, tally);
	tally->batches = hash_batches_create(budget);
	return tally;
}

/* For a dictionary that has just gained a group.  Could it no longer double? */
static bool
is_full(GroupTally *tally)
{
	Size size = dictionary_bytes(tally->groups);

	if (size == tally->measured || dictionary_size(tally->groups) < MIN_GROUPS)
		return false;
	tally->measured = size;
	return size > budget_left(tally->budget);
}

static BatchRecord
make_record(const GroupTally *tally, int64 pane, const LeafKey *keys)
{
	uint64 hash = (uint64) pane;
	Size size = sizeof(int64);
	char *record;
	char *at;

	for (int i = 0; i < tally->nfields; i++)
		size += sizeof(StoredKey) + MAXALIGN(keys[i].image.length);
	record = palloc0(size);
	*(int64 *) record = pane;
	at = record + sizeof(int64);
	for (const LeafKey *key = keys; key < keys + tally->nfields; key++)
	{
		bool is_null = key->image.bytes == NULL;

		*(StoredKey *) at = (StoredKey){key->hash, (uint32) key->image.length,
										is_null ? NO_VALUE : (int32) key->method};
		if (!is_null)
			memcpy(at + sizeof(StoredKey), key->image.bytes, key->image.length);
		at += sizeof(StoredKey) + MAXALIGN(key->image.length);
		hash = scramble(hash + key->hash + 1);
	}
	return (BatchRecord){(uint32) hash, (uint32) size, record};
}

/* A key without bytes stands for a NULL. */
void
group_tally_add(GroupTally *tally, int64 pane, const LeafKey *keys)
{
	MemoryContext caller = MemoryContextSwitchTo(tally->scratch);
	BatchRecord record = make_record(tally, pane, keys);
	Code known = dictionary_size(tally->groups);

	if (dictionary_code_image(tally->groups, (Image){record.data, record.size}, record.hash) >
		known)
	{
		hash_batches_add(tally->batches, record.hash, record.data, record.size);
		if (is_full(tally))
			dictionary_clear(tally->groups);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(tally->scratch);
}

/* Returns whether it is of a new group that there was room for. */
static bool
enter_record(GroupTally *tally, const BatchRecord *record)
{
	Code known = dictionary_size(tally->groups);
	Code code =
		dictionary_code_image(tally->groups, (Image){record->data, record->size}, record->hash);

	if (code == NULL_CODE)
		hash_batches_add(tally->batches, record->hash, record->data, record->size);
	if (code > known && is_full(tally))
		dictionary_close(tally->groups);
	return code > known;
}

/* Calls back once for each group of each pane, and frees the tally. */
void
group_tally_finish(GroupTally *tally, GroupCallback count, void *arg)
{
	MemoryContext caller = MemoryContextSwitchTo(tally->scratch);
	BatchRecord record;

	progress_phase("counting groups in temporary files", UNKNOWN_TOTAL);
	while (hash_batches_next(tally->batches))
	{
		dictionary_clear(tally->groups);
		while (hash_batches_read(tally->batches, &record))
		{
			if (enter_record(tally, &record))
				count(arg, *(const int64 *) record.data);
			MemoryContextReset(tally->scratch);
		}
	}
	MemoryContextSwitchTo(caller);
	hash_batches_close(tally->batches);
	budget_release(tally->budget);
}
