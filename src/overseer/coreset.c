/*
 * coreset.c
 *	  Gathers rows with similar schemas in a bounded number of buckets, with counts for each pane.
 *
 * A schema is the set of fields in which a row has a value.  Schemas with the same MinHash
 * signature share a bucket, and when the buckets run out the closest merge.  A bag remembers where
 * each schema went, so that most rows need no signature and a delete subtracts where its insert
 * added.  A row that finds the bag full is counted all the same, but cannot be taken away.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "overseer/coreset.h"

#define CONDENSED_BUCKETS 100

/* With the bag and the buckets both full, a row joins a bucket that agrees in so many values. */
#define CLOSE_AGREEMENT (SIGNATURE_SIZE / 2)

Coreset *
coreset_create(Budget *budget)
{
	Coreset *coreset = budget_resize(budget, NULL, sizeof(Coreset));

	*coreset = (Coreset){budget, .schemas = bag_create(budget)};
	return coreset;
}

/* The result lives in the current memory context. */
Tally
bucket_tally(const Bucket *bucket, PaneRange range)
{
	Tally tally = {0};

	CHECK_FOR_INTERRUPTS();
	foreach_pane(slot, &bucket->parts, range)
		tally_add(CurrentMemoryContext, &tally, slot->item);
	return tally;
}

/* Closes the gaps that buckets with no panes leave. */
static void
remove_empty_buckets(Coreset *coreset)
{
	int kept = 0;

	for (int i = 0; i < coreset->nbuckets; i++)
	{
		if (coreset->buckets[i]->parts.count == 0)
			pfree(coreset->buckets[i]);
		else
		{
			coreset->buckets[kept] = coreset->buckets[i];
			coreset->signatures[kept++] = coreset->signatures[i];
		}
	}
	coreset->nbuckets = kept;
}

static void
merge_buckets(Coreset *coreset, Bucket *into, Bucket *from)
{
	MemoryContext context = coreset->budget->context;
	Bag *bag = coreset->schemas;

	foreach_pane(slot, &from->parts, ALL_PANES)
		tally_add(context, pane_map_enter(context, &into->parts, slot->pane, sizeof(Tally)),
				  slot->item);
	pane_map_drop(&from->parts, ALL_PANES, tally_empty);
	for (BagRow *schema = bag->rows; schema < bag->rows + bag->nrows; schema++)
		if (schema->tag == from)
			schema->tag = into;
}

typedef struct BucketLink
{
	double similarity;
	int bucket;
	int neighbour;
} BucketLink;

static int
compare_links(const void *a, const void *b)
{
	const BucketLink *left = a;
	const BucketLink *right = b;

	if (left->similarity != right->similarity)
		return left->similarity < right->similarity ? 1 : -1;
	return left->bucket - right->bucket;
}

/* Prim's algorithm.  The first link is a dummy, for the root. */
static void
span_buckets(Budget *budget, const Tally *tallies, int nfields, BucketLink *links)
{
	double *support = palloc0((nfields + 1) * sizeof(double));

	for (int i = 0; i < MAX_BUCKETS; i++)
		links[i] = (BucketLink){-1, i};
	for (int joined = 0; joined < MAX_BUCKETS - 1; joined++)
	{
		const Tally *newest = &tallies[links[joined].bucket];
		BucketLink *next = &links[joined + 1];
		double mass = 0;

		foreach_count(entry, newest)
			mass += support[entry->key] = (double) entry->count / Max(newest->rows, 1);
		for (BucketLink *link = next; link < links + MAX_BUCKETS; link++)
		{
			BucketLink offer = {tally_similarity(&tallies[link->bucket], support, mass),
								link->bucket, links[joined].bucket};

			if (offer.similarity > link->similarity)
				*link = offer;
			if (link->similarity > next->similarity)
			{
				offer = *link;
				*link = *next;
				*next = offer;
			}
		}
		foreach_count(entry, newest)
			support[entry->key] = 0;
		budget_poll(budget);
	}
}

/*
 * Merges the closest buckets, which are those with the strongest links in a spanning tree.  The one
 * with more rows keeps its signature.
 */
static void
condense(Coreset *coreset, int nfields)
{
	MemoryContext scratch =
		AllocSetContextCreate(coreset->budget->context, "cod3 coreset", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	BucketLink links[MAX_BUCKETS];
	Tally tallies[MAX_BUCKETS];
	int heirs[MAX_BUCKETS];

	for (int i = 0; i < MAX_BUCKETS; i++)
	{
		tallies[i] = bucket_tally(coreset->buckets[i], ALL_PANES);
		heirs[i] = i;
		budget_poll(coreset->budget);
	}
	span_buckets(coreset->budget, tallies, nfields, links);
	qsort(links, MAX_BUCKETS, sizeof(BucketLink), compare_links);

	for (const BucketLink *link = links; link < links + MAX_BUCKETS - CONDENSED_BUCKETS; link++)
	{
		int a = heirs[link->bucket];
		int b = heirs[link->neighbour];
		int into = tallies[a].rows >= tallies[b].rows ? a : b;
		int from = a + b - into;

		merge_buckets(coreset, coreset->buckets[into], coreset->buckets[from]);
		tallies[into].rows += tallies[from].rows;
		for (int i = 0; i < MAX_BUCKETS; i++)
			heirs[i] = heirs[i] == from ? into : heirs[i];
	}
	remove_empty_buckets(coreset);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* It comes from the fields' names, so that it does not depend on the order of the rows. */
static Signature
signature_of(const Roster *roster, const FlatRow *row)
{
	Signature signature;

	memset(&signature, 0xFF, sizeof(signature));
	for (const Leaf *leaf = row->leaves; leaf < row->leaves + row->nleaves; leaf++)
	{
		uint64 words[sizeof(Signature) / sizeof(uint64)];
		Signature own;

		for (size_t i = 0; i < lengthof(words); i++)
			words[i] = scramble(roster_field(roster, leaf->field)->name_hash + i);
		memcpy(&own, words, sizeof(own));
		for (int i = 0; i < SIGNATURE_SIZE; i++)
			signature.least[i] = Min(signature.least[i], own.least[i]);
	}
	return signature;
}

static inline int
agreement(const Signature *a, const Signature *b)
{
	uint16 same = 0;

	for (int i = 0; i < SIGNATURE_SIZE; i++)
		same += a->least[i] == b->least[i];
	return same;
}

/* "hurried" is for the rows that the bag has no room for, whose number has no limit. */
static Bucket *
choose_bucket(Coreset *coreset, const Roster *roster, const FlatRow *row, bool hurried)
{
	Signature signature = signature_of(roster, row);
	bool full = coreset->nbuckets == MAX_BUCKETS;
	int best = hurried && full ? CLOSE_AGREEMENT - 1 : SIGNATURE_SIZE - 1;
	Bucket *bucket = NULL;

	for (int i = 0; i < coreset->nbuckets && best < SIGNATURE_SIZE; i++)
	{
		int same = agreement(&signature, &coreset->signatures[i]);

		if (same > best)
		{
			best = same;
			bucket = coreset->buckets[i];
		}
	}
	if (bucket != NULL)
		return bucket;

	if (full)
		condense(coreset, roster_size(roster));
	bucket = MemoryContextAllocZero(coreset->budget->context, sizeof(Bucket));
	coreset->buckets[coreset->nbuckets] = bucket;
	coreset->signatures[coreset->nbuckets++] = signature;
	return bucket;
}

/* Returns false if a row cannot be taken away, and its pane must be forgotten and read again. */
bool
coreset_add(Coreset *coreset, const Roster *roster, FlatRow *row)
{
	MemoryContext context = coreset->budget->context;
	BagRow *schema;
	Bucket *bucket;
	BagKey key;

	for (int i = 0; i < row->nleaves; i++)
		row->words[i] = row->leaves[i].field;
	key = bag_key(row->pane, row->words, row->nleaves);
	schema = bag_enter(coreset->schemas, &key);
	if ((schema != NULL ? schema->copies : 0) + row->copies < 0)
		return false;

	if (schema == NULL)
	{
		pane_map_enter(context, &coreset->overflowed, row->pane, 1);
		bucket = choose_bucket(coreset, roster, row, true);
	}
	else
	{
		if (schema->tag == NULL)
			schema->tag = choose_bucket(coreset, roster, row, false);
		schema->copies += row->copies;
		bucket = schema->tag;
	}
	tally_add_row(context, pane_map_enter(context, &bucket->parts, row->pane, sizeof(Tally)),
				  row->words, row->nleaves, row->copies);
	return true;
}

void
coreset_forget(Coreset *coreset, PaneRange range)
{
	bag_sift(coreset->schemas, range, PG_UINT32_MAX);
	pane_map_drop(&coreset->overflowed, range, NULL);
	for (int i = 0; i < coreset->nbuckets; i++)
		pane_map_drop(&coreset->buckets[i]->parts, range, tally_empty);
	remove_empty_buckets(coreset);
}

/* Has either the window's distinct schemas or, if some found no room, its buckets. */
struct Coverage
{
	const Roster *roster;
	int64 rows;

	int64 *copies; /* by schema */
	int words;
	uint64 *holders; /* for each field, the set of schemas that have it */

	int ntallies;
	Tally tallies[MAX_BUCKETS];
};

Coverage *
coverage_create(const Coreset *coreset, const Roster *roster, PaneRange window)
{
	Coverage *coverage = palloc0(sizeof(Coverage));
	const Bag *bag = coreset->schemas;
	bool overflowed = false;

	coverage->roster = roster;
	foreach_pane(slot, &coreset->overflowed, window)
		overflowed = true;
	for (int i = 0; i < coreset->nbuckets && overflowed; i++)
	{
		coverage->tallies[coverage->ntallies] = bucket_tally(coreset->buckets[i], window);
		coverage->rows += coverage->tallies[coverage->ntallies].rows;
		coverage->ntallies += coverage->tallies[coverage->ntallies].rows > 0;
	}
	if (overflowed)
		return coverage;

	coverage->words = bag->nrows / 64 + 1;
	coverage->copies = palloc((bag->nrows + 1) * sizeof(int64));
	coverage->holders = palloc0((roster_size(roster) + 1) * coverage->words * sizeof(uint64));
	for (int i = 0; i < bag->nrows; i++)
	{
		const BagKey *key = &bag->rows[i].key;

		if (!range_has_pane(window, key->pane))
			continue;
		coverage->copies[i] = bag->rows[i].copies;
		coverage->rows += bag->rows[i].copies;
		for (int j = 0; j < key->nwords; j++)
			coverage->holders[key->words[j] * coverage->words + i / 64] |= UINT64CONST(1) << i % 64;
	}
	return coverage;
}

/* Within a bucket, fields are taken to come and go independently. */
static double
estimate_rows_with_any(const Coverage *coverage, const FieldId *fields, int nfields)
{
	double rows = 0;

	for (const Tally *tally = coverage->tallies; tally < coverage->tallies + coverage->ntallies;
		 tally++)
	{
		double lacking = 1;

		for (int i = 0; i < nfields; i++)
			lacking *= 1 - (double) tally_count(tally, fields[i]) / tally->rows;
		rows += tally->rows * (1 - lacking);
	}
	return round(rows);
}

/* How many of the window's rows have at least one of the fields. */
double
coverage_rows(const Coverage *coverage, const FieldId *fields, int nfields)
{
	int64 rows = 0;

	for (int i = 0; i < nfields; i++)
	{
		int64 own = field_rows(roster_field(coverage->roster, fields[i]));

		if (nfields == 1 || own == coverage->rows)
			return own;
	}
	if (coverage->holders == NULL)
		return estimate_rows_with_any(coverage, fields, nfields);

	for (int word = 0; word < coverage->words; word++)
	{
		uint64 holders = 0;

		for (int i = 0; i < nfields; i++)
			holders |= coverage->holders[fields[i] * coverage->words + word];
		for (; holders != 0; holders &= holders - 1)
			rows += coverage->copies[word * 64 + pg_rightmost_one_pos64(holders)];
	}
	return rows;
}
