/*
 * probes.c
 *	  Estimates how many of a field's values a key has, without reading a table.
 *
 * The sampled values of all fields go into one dictionary, and each key's hashes are looked up in
 * that dictionary once.
 *
 * A field of integers also gets decoys: its values, each scaled by a factor from 1/2 to 2.  Had the
 * field been a measure, it might as well have held those.  So the share of decoys that a key has is
 * the share of the field's values that it would have by chance.
 */
#include "compat.h"

#include <math.h>

#include "references/probes.h"
#include "references/value_hash.h"

/* A field none of whose first so many probes is in a key is taken to share nothing with it. */
#define MAX_MISSED_PROBES 24

ProbeIndex
probe_index_create(Budget *budget)
{
	return (ProbeIndex){budget, dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL)};
}

/* The low bits of a hash have no part in whether it is sampled. */
static int64
decoy_of(const SampledValue *value)
{
	int64 half = value->integer / 2;
	double scale = 1 + 3 * (double) (value->hash & 0xFFFF) / 0x10000;

	return llabs(half) < PG_INT64_MAX / 8 ? (int64) rint((double) value->integer / 2 * scale)
										  : half;
}

/* All probes must be added before a key is loaded.  The values must outlast the index. */
void
probe_index_add(ProbeIndex *index, Probes *probes, ValueSpread spread, const SampledValue *values,
				int count)
{
	Assert(index->found_in == NULL);
	probes->spread = spread;
	probes->values = values;
	probes->count = count;
	probes->ndecoys = 0;
	for (int i = 0; i < count; i++)
	{
		probes->codes[i] = dictionary_code_word(index->hashes, values[i].hash);
		if (values[i].is_integer && probes->ndecoys < MAX_DECOYS)
			probes->decoys[probes->ndecoys++] =
				dictionary_code_word(index->hashes, hash_of_integer(decoy_of(&values[i])));
	}
}

/* Does nothing if the field repeats so much that its hashes were not kept. */
void
probe_index_load(ProbeIndex *index, const Attribute *key)
{
	RecordSpool *spool = key->summary.all;
	Image value;
	uint64 hash;

	if (index->found_in == NULL)
		index->found_in = budget_zeroed(index->budget, ((Size) dictionary_size(index->hashes) + 1) *
														   sizeof(Attribute *));
	if (key->summary.lookup.has != NULL)
		index->loaded = key;
	if (spool == NULL || index->loaded == key)
		return;
	index->loaded = key;
	for (RecordCursor cursor = record_cursor_begin(spool);
		 record_cursor_read(&cursor, &value.bytes, &value.length);)
	{
		memcpy(&hash, value.bytes, sizeof(hash));
		index->found_in[dictionary_find_word(index->hashes, hash)] = key;
	}
}

static inline bool
key_has(const ProbeIndex *index, Code probe)
{
	const HashLookup *lookup = &index->loaded->summary.lookup;

	return lookup->has != NULL ? lookup->has(lookup->arg, dictionary_word(index->hashes, probe))
							   : index->found_in[probe] == index->loaded;
}

/*
 * Sets what the key that was loaded last says of a field: the containment, the chance and the
 * spread.  A few odd values must not stretch the range, so it is then that of the values that
 * match.
 */
void
probe_index_match(const ProbeIndex *index, const Probes *probes, Evidence *evidence)
{
	int64 least = PG_INT64_MAX;
	int64 greatest = PG_INT64_MIN;
	int found = 0;
	int by_chance = 0;

	evidence->spread = probes->spread;
	for (int i = 0; i < probes->count && (found > 0 || i < MAX_MISSED_PROBES); i++)
		found += key_has(index, probes->codes[i]);
	if (found == 0)
		return;
	evidence->containment = (double) found / probes->count;
	if (!probes->spread.are_integers)
		return;

	for (int i = 0; i < probes->ndecoys; i++)
		by_chance += key_has(index, probes->decoys[i]);
	evidence->chance = (double) by_chance / Max(probes->ndecoys, 1);
	for (int i = 0; i < probes->count && found < probes->count; i++)
		if (probes->values[i].is_integer && key_has(index, probes->codes[i]))
		{
			least = Min(least, probes->values[i].integer);
			greatest = Max(greatest, probes->values[i].integer);
		}
	if (least <= greatest)
	{
		evidence->spread.min = least;
		evidence->spread.max = greatest;
	}
}

void
probe_index_free(ProbeIndex *index)
{
	dictionary_free(index->hashes);
	if (index->found_in != NULL)
		pfree(index->found_in);
}
