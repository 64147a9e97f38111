/*
 * kept_attribute.c
 *	  What the search for references needs of one field's values, as they come and go.
 *
 * A sketch cannot take a value away, since it has forgotten those that would take its place.  But
 * it depends only on the values with the least hashes.  So a list of somewhat more than those is
 * kept, and each judgement makes a new sketch of them, which is the very one that a scan would
 * make.  The list is made again from all hashes only when the field has lost half of its distinct
 * values.
 */
#include "compat.h"

#include "kept/kept_attribute.h"
#include "references/field_statistics.h"
#include "references/row_sample.h"

/* The list reaches this many halvings further than a sketch, or else one. */
#define SPARE_HALVINGS 2

/*
 * So many bytes of a hash fit a dictionary's cell, and tell values apart well enough for a probe.
 */
#define KEPT_HASH_BYTES 7

#define CODES_PER_POLL 65536

/* What is kept for a value that has no hash, such as a blank. */
#define NO_WORD 0

/* A value's hash, except that one which stands for itself in a sample of rows does so here too. */
static inline uint64
word_of(const HashedValue *hashed)
{
	uint32 small = row_sample_hash(hashed);

	return small < FIRST_SCRAMBLED ? small : hashed->hash;
}

static inline uint64
hash_of_word(uint64 word)
{
	return word < FIRST_SCRAMBLED ? hash_of_integer((int64) word - 1) : word;
}

static inline bool
is_sampled(const KeptAttribute *kept, Code code)
{
	return kept->words[code] != NO_WORD &&
		   hash_of_word(kept->words[code]) <= PG_UINT64_MAX >> kept->halvings;
}

static inline void
sample_if_due(KeptAttribute *kept, Code code)
{
	if (!is_sampled(kept, code))
		return;
	kept->sampled = budget_reserve(kept->budget, kept->sampled, &kept->sampled_capacity,
								   kept->nsampled + 1, sizeof(Code));
	kept->sampled[kept->nsampled++] = code;
}

static inline Image
hash_image(const uint64 *hash)
{
	return (Image){(const char *) hash, KEPT_HASH_BYTES};
}

static inline void
count_waiting_hash(KeptAttribute *kept)
{
	if (kept->waiting_change != 0)
		counted_set_add(&kept->hashes, hash_image(&kept->waiting_hash), kept->waiting_change);
	kept->waiting_change = 0;
}

/* A hash is counted when the next one comes, by when its memory has been fetched. */
static inline void
count_hash(KeptAttribute *kept, Code code, int change)
{
	if (kept->words[code] == NO_WORD)
		return;
	count_waiting_hash(kept);
	kept->waiting_hash = hash_of_word(kept->words[code]);
	kept->waiting_change = change;
	dictionary_expect_bytes(kept->hashes.values, hash_image(&kept->waiting_hash));
}

/*
 * Takes each value that its field counts.  "change" is 1 if that made it present, and -1 if absent.
 */
void
kept_attribute_add(KeptAttribute *kept, const Field *field, const Value *value, Code code,
				   int64 copies, int change)
{
	HashedValue hashed;
	bool has_hash = sum_value(&kept->sums, field, value, copies, &hashed);

	if (code > kept->nwords)
	{
		if (code >= kept->words_capacity)
			kept->words = budget_reserve(kept->budget, kept->words, &kept->words_capacity,
										 (Size) code + 1, sizeof(uint64));
		kept->words[kept->nwords = code] = has_hash ? word_of(&hashed) : NO_WORD;
		sample_if_due(kept, code);
	}
	if (change != 0 && kept->hashes.values != NULL)
		count_hash(kept, code, change);
}

static void
sample_anew(KeptAttribute *kept, int halvings)
{
	kept->halvings = halvings;
	kept->sampled = budget_resize(kept->budget, kept->sampled, 0);
	kept->nsampled = kept->sampled_capacity = 0;
	for (Code code = 1; code <= kept->nwords; code++)
	{
		sample_if_due(kept, code);
		if (code % CODES_PER_POLL == 0)
			budget_poll(kept->budget);
	}
}

void
kept_attribute_recode(KeptAttribute *kept, const Code *new_codes)
{
	Code last = NULL_CODE;

	for (Code code = 1; code <= kept->nwords; code++)
		if (new_codes[code] != NULL_CODE)
			kept->words[last = new_codes[code]] = kept->words[code];
	kept->nwords = last;
	kept->words_capacity = (Size) last + 1;
	kept->words = budget_resize(kept->budget, kept->words, kept->words_capacity * sizeof(uint64));
	sample_anew(kept, kept->halvings);
	if (kept->hashes.values != NULL)
		counted_set_compact(&kept->hashes);
}

void
kept_attribute_free(KeptAttribute *kept)
{
	budget_resize(kept->budget, kept->words, 0);
	budget_resize(kept->budget, kept->sampled, 0);
	if (kept->hashes.values != NULL)
		counted_set_free(&kept->hashes);
}

/* The hash of a value's commonest form, and what goes with it. */
static HashedValue
hash_counted(ValueCounts *counts, Code code, CountedValue *counted)
{
	value_counts_get(counts, code, counted);
	if (counted->is_cut || counted->is_printed)
		return (HashedValue){0};
	return hash_of_value(&counted->value, value_counts_type(counts));
}

/* Adds a value to a range if it is an integer, however that is written. */
void
kept_attribute_extend_range(const KeptAttribute *kept, ValueCounts *counts, Code code,
							IntegerRange *range)
{
	uint64 word = kept->words[code];
	CountedValue counted;
	HashedValue hashed;

	if (word == NO_WORD || kept->sums.whole + kept->sums.padded == 0)
		return;
	hashed = word < FIRST_SCRAMBLED ? (HashedValue){.integer = (int64) word - 1, .is_integer = true}
									: hash_counted(counts, code, &counted);
	if (hashed.is_integer)
		integer_range_add(range, hashed.integer);
}

/* The hash is that of the form which came first, so that it is the one under which it is listed. */
static void
sketch_value(Sketch *sketch, const KeptAttribute *kept, ValueCounts *counts, Code code)
{
	uint64 hash = hash_of_word(kept->words[code]);
	int64 copies = value_counts_copies(counts, code);
	CountedValue counted;
	HashedValue hashed;

	if (copies <= 0 || !sketch_wants(sketch, hash))
		return;
	hashed = hash_counted(counts, code, &counted);
	hashed.hash = hash;
	sketch_add_sampled(sketch, &hashed, copies);
}

/* Returns what sketch_finish would after a scan, in the budget's memory.  "counts" may be NULL. */
SketchSummary
kept_attribute_summary(KeptAttribute *kept, ValueCounts *counts, Budget *budget)
{
	Budget *scratch = budget_within(budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	SketchSummary summary;
	Sketch *sketch;

	for (;;)
	{
		sketch = sketch_resume(scratch, budget, kept->halvings, kept->sums.values);
		for (Size i = 0; i < kept->nsampled; i++)
		{
			sketch_value(sketch, kept, counts, kept->sampled[i]);
			if ((i + 1) % CODES_PER_POLL == 0)
				budget_poll(scratch);
		}

		/* A sketch that has not had to halve its limit might have done with a higher one. */
		if (kept->halvings == 0 || sketch_halvings(sketch) > kept->halvings)
			break;
		sample_anew(kept, Max(0, kept->halvings - SPARE_HALVINGS));
	}
	if (sketch_halvings(sketch) > kept->halvings + SPARE_HALVINGS)
		sample_anew(kept, sketch_halvings(sketch) - 1);
	summary = sketch_finish(sketch);
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
	return summary;
}

/* What stands for a value in a RowSample. */
uint32
kept_attribute_sample_hash(const KeptAttribute *kept, Code code)
{
	uint64 word = code != NULL_CODE ? kept->words[code] : NO_WORD;

	return word < FIRST_SCRAMBLED ? (uint32) word : row_sample_hash(&(HashedValue){word});
}

static bool
has_hash(const void *arg, uint64 hash)
{
	return counted_set_copies(arg, hash_image(&hash)) > 0;
}

/* Lets the attribute's summary say of any hash whether the field has it. */
void
kept_attribute_make_target(KeptAttribute *kept, const ValueCounts *counts)
{
	if (kept->hashes.values == NULL)
	{
		kept->hashes = counted_set_create(kept->budget);
		for (Code code = 1; code <= kept->nwords; code++)
		{
			if (value_counts_copies(counts, code) > 0)
				count_hash(kept, code, 1);
			if (code % CODES_PER_POLL == 0)
				budget_poll(kept->budget);
		}
	}
	count_waiting_hash(kept);
	kept->attribute.summary.lookup = (HashLookup){has_hash, &kept->hashes};
}
