/*
 * row_sample.c
 *	  Finds the fields that repeat a key, or link rows into a tree, in a sample of a table's rows.
 */
#include "compat.h"

#include "references/row_sample.h"

/*
 * Rows are sampled in runs, because the rows that spoil a would-be key tend to lie together.
 * The first runs always stay, because the top of a hierarchy tends to be there.
 */
#define SAMPLED_RUNS 256
#define FIXED_RUNS 32
#define SAMPLE_SEED 3

/* How many links must lead to the later half of the keys; see links_lead_back. */
#define MIN_LATE_LINKS 8

SampleCursor
sample_cursor_begin(void)
{
	SampleCursor cursor = {0};

	pg_prng_seed(&cursor.random, SAMPLE_SEED);
	return cursor;
}

/*
 * Passes a row.  The sample is a reservoir of runs, and this returns true if the next row begins
 * one that takes the place of another.
 */
bool
sample_cursor_advance(SampleCursor *cursor)
{
	uint64 run = ++cursor->nrows / RUN_LENGTH;

	if (cursor->nrows % RUN_LENGTH != 0 || run < SAMPLED_RUNS)
	{
		cursor->place += cursor->place >= 0;
		return false;
	}
	run = pg_prng_uint64_range(&cursor->random, FIXED_RUNS, run);
	cursor->place = run < SAMPLED_RUNS ? (int64) run * RUN_LENGTH : -1;
	return cursor->place >= 0;
}

uint32
row_sample_size(int64 nrows)
{
	return (uint32) Min(nrows, (int64) SAMPLED_RUNS * RUN_LENGTH);
}

/* Codes one attribute's hashes in order of appearance, with the help of an empty dictionary. */
CodedColumn
row_sample_codes(const RowSample *sample, const uint32 *hashes, Dictionary *dictionary)
{
	CodedColumn column = {budget_resize(sample->budget, NULL, (sample->nrows + 1) * sizeof(Code))};

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		column.codes[row] =
			hashes[row] != 0 ? dictionary_code_word(dictionary, hashes[row]) : NULL_CODE;
		column.nmissing += hashes[row] == 0;
	}
	column.ncodes = dictionary_size(dictionary);
	return column;
}

/* Sets the equal_fields of a part of a key. */
void
find_equal_fields(const RowSample *sample, Attribute *part)
{
	const uint32 *original = sample->hashes[part->number];
	ListCell *cell;

	if (original == NULL || part->equal_fields != NIL)
		return;
	foreach(cell, part->collection->attributes)
	{
		const Attribute *other = lfirst(cell);
		const uint32 *hashes = sample->hashes[other->number];
		int present = 0;
		int equal = 0;

		if (hashes == NULL || other->family != part->family ||
			other->summary.distinct * 2 * (double) part->nvalues <
				part->summary.distinct * (double) other->nvalues)
			continue;
		for (uint32 row = 0; row < sample->nrows; row++)
		{
			present += hashes[row] != 0;
			equal += hashes[row] != 0 && hashes[row] == original[row];
		}
		if (equal * 2 > present)
			part->equal_fields = lappend(part->equal_fields, lfirst(cell));
	}
}

/*
 * Follows a field from row to row as if it named each one's parent.  Arbitrary links are free of
 * cycles about as often as a row has no link, so a forest with few roots is hardly an accident.
 */
static double
measure_hierarchy(const RowSample *sample, Dictionary *keys, const Code *key_codes,
				  const uint32 *links)
{
	Size size = (dictionary_size(keys) + 1) * sizeof(Code);
	Code *parents = palloc0(size);
	Code *reached_from = palloc0(size);
	uint32 nlinks = 0;

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		nlinks += links[row] != 0;
		parents[key_codes[row]] = dictionary_find_word(keys, links[row]);
	}
	for (Code start = 1; start <= dictionary_size(keys); start++)
	{
		Code at = start;

		for (; at != NULL_CODE && reached_from[at] == NULL_CODE; at = parents[at])
			reached_from[at] = start;
		if (at != NULL_CODE && reached_from[at] == start)
			nlinks = 0;
	}
	pfree(parents);
	pfree(reached_from);
	return nlinks < sample->nrows ? (double) nlinks / sample->nrows : 0;
}

/*
 * Do all links lead to smaller keys, as those of replies do?  The small numbers of a lookup table
 * would nearly do so too, so some must lead to late rows.
 */
static bool
links_lead_back(const RowSample *sample, const Attribute *key, const uint32 *links)
{
	const uint32 *own = sample->hashes[key->number];
	int nlate = 0;

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		if (links[row] != 0 && (links[row] >= own[row] || own[row] >= FIRST_SCRAMBLED))
			return false;
		nlate += links[row] > key->counts.min / 2 + key->counts.max / 2;
	}
	return nlate >= MIN_LATE_LINKS;
}

/* Sets the hierarchy of each attribute that could name its row's parent by this key. */
void
find_hierarchies(const RowSample *sample, const Attribute *key)
{
	Dictionary *keys = dictionary_create(sample->budget, DICTIONARY_WORDS, NULL, NULL);
	Code *key_codes = NULL;
	ListCell *cell;

	foreach(cell, key->collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		const uint32 *links = sample->hashes[attribute->number];

		if (links == NULL || attribute->family != key->family ||
			attribute->nvalues == key->collection->shape->nrows)
			continue;
		budget_poll(sample->budget);
		if (key_codes == NULL)
			key_codes = row_sample_codes(sample, sample->hashes[key->number], keys).codes;
		attribute->hierarchy = links_lead_back(sample, key, links)
								   ? 1
								   : measure_hierarchy(sample, keys, key_codes, links);
	}
}
