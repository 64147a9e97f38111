/*
 * coreset.c
 *	  Gathers rows with similar schemas in a bounded number of buckets, with counts for each pane.
 *
 * This is ASSO's coreset.  A schema is the set of fields in which a row has a value.  Schemas with
 * the same MinHash signature share a bucket, and when the buckets run out the closest ones merge.
 *
 * A table of bounded size remembers each distinct schema's bucket.  So most rows need no signature,
 * and a delete subtracts where its insert added.  A row whose schema finds the table full is
 * counted all the same, but cannot be taken away again.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "overseer/coreset.h"
#include "support/scramble.h"

#define CONDENSED_BUCKETS 100

/*
 * With the table of schemas and the buckets both full, a row joins a bucket that agrees in so many
 * values.
 */
#define CLOSE_AGREEMENT (SIGNATURE_SIZE / 2)

Coreset *
coreset_create(Budget *budget, KindLabels labels)
{
	Coreset *coreset = budget_resize(budget, NULL, sizeof(Coreset));

	*coreset = (Coreset){budget, labels, .schemas = distinct_rows_create(budget)};
	return coreset;
}

/* Sums a bucket's counts over some panes, in the current memory context. */
SparseCounts
bucket_counts(const Bucket *bucket, PaneRange range)
{
	SparseCounts counts = {0};

	CHECK_FOR_INTERRUPTS();
	foreach_pane(slot, &bucket->parts, range)
		counts_add(CurrentMemoryContext, &counts, slot->item);
	return counts;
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
move_counts(MemoryContext context, PaneMap *into, PaneMap *from)
{
	foreach_pane(slot, from, ALL_PANES)
		counts_add(context, pane_map_enter(context, into, slot->pane, sizeof(SparseCounts)),
				   slot->item);
	pane_map_drop(from, ALL_PANES, counts_empty);
}

static void
merge_buckets(Coreset *coreset, Bucket *into, Bucket *from)
{
	DistinctRows *distinct = coreset->schemas;

	move_counts(coreset->budget->context, &into->parts, &from->parts);
	move_counts(coreset->budget->context, &into->labels, &from->labels);
	for (DistinctRow *schema = distinct->rows; schema < distinct->rows + distinct->nrows; schema++)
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

/*
 * Finds the spanning tree of greatest similarity, by Prim's algorithm.  links[0] is only the root.
 */
static void
span_buckets(Budget *budget, const SparseCounts *counts, int nfields, BucketLink *links)
{
	double *support = palloc0((nfields + 1) * sizeof(double));

	for (int i = 0; i < MAX_BUCKETS; i++)
		links[i] = (BucketLink){-1, i};
	for (int joined = 0; joined < MAX_BUCKETS - 1; joined++)
	{
		const SparseCounts *newest = &counts[links[joined].bucket];
		BucketLink *next = &links[joined + 1];
		double mass = 0;

		foreach_count(entry, newest)
			mass += support[entry->key] = (double) entry->count / Max(newest->rows, 1);
		for (BucketLink *link = next; link < links + MAX_BUCKETS; link++)
		{
			BucketLink offer = {counts_similarity(&counts[link->bucket], support, mass),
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
	SparseCounts counts[MAX_BUCKETS];
	int merged_into[MAX_BUCKETS];

	for (int i = 0; i < MAX_BUCKETS; i++)
	{
		counts[i] = bucket_counts(coreset->buckets[i], ALL_PANES);
		merged_into[i] = i;
		budget_poll(coreset->budget);
	}
	span_buckets(coreset->budget, counts, nfields, links);
	qsort(links, MAX_BUCKETS, sizeof(BucketLink), compare_links);

	for (const BucketLink *link = links; link < links + MAX_BUCKETS - CONDENSED_BUCKETS; link++)
	{
		int a = merged_into[link->bucket];
		int b = merged_into[link->neighbour];
		int into = counts[a].rows >= counts[b].rows ? a : b;
		int from = a + b - into;

		merge_buckets(coreset, coreset->buckets[into], coreset->buckets[from]);
		counts[into].rows += counts[from].rows;
		for (int i = 0; i < MAX_BUCKETS; i++)
			merged_into[i] = merged_into[i] == from ? into : merged_into[i];
	}
	remove_empty_buckets(coreset);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * A signature is computed from the fields' names, so it does not depend on the order of the rows.
 */
static Signature
signature_of(const KnownFields *known, const FlatRow *row)
{
	Signature signature;

	memset(&signature, 0xFF, sizeof(signature));
	for (const FieldLeaf *leaf = row->leaves; leaf < row->leaves + row->nleaves; leaf++)
	{
		uint64 words[sizeof(Signature) / sizeof(uint64)];
		Signature own;

		for (size_t i = 0; i < lengthof(words); i++)
			words[i] = scramble(known_field(known, leaf->field)->name_hash + i);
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

/*
 * Finds or makes the bucket for a row's schema.  An "unlisted" schema is one that the table has
 * no room for.  There can be any number of those, so they accept a merely similar bucket rather
 * than cause merge after merge.
 */
static Bucket *
choose_bucket(Coreset *coreset, const KnownFields *known, const FlatRow *row, bool unlisted)
{
	Signature signature = signature_of(known, row);
	bool full = coreset->nbuckets == MAX_BUCKETS;
	int best = unlisted && full ? CLOSE_AGREEMENT - 1 : SIGNATURE_SIZE - 1;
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
		condense(coreset, known_fields_count(known));
	Assert(coreset->nbuckets < MAX_BUCKETS);
	bucket = MemoryContextAllocZero(coreset->budget->context, sizeof(Bucket));
	coreset->has_new_bucket = true;
	coreset->buckets[coreset->nbuckets] = bucket;
	coreset->signatures[coreset->nbuckets++] = signature;
	return bucket;
}

/* Returns false if a row cannot be taken away, and its pane must be forgotten and read again. */
bool
coreset_add(Coreset *coreset, const KnownFields *known, FlatRow *row)
{
	MemoryContext context = coreset->budget->context;
	DistinctRow *schema;
	Bucket *bucket;
	DistinctKey key;

	for (int i = 0; i < row->nleaves; i++)
		row->words[i] = row->leaves[i].field;
	key = distinct_key(row->pane, row->words, row->nleaves);
	schema = distinct_rows_enter(coreset->schemas, &key);
	if ((schema != NULL ? schema->copies : 0) + row->copies < 0)
		return false;

	if (schema == NULL)
	{
		pane_map_enter(context, &coreset->overflowed, row->pane, 1);
		bucket = choose_bucket(coreset, known, row, true);
	}
	else
	{
		if (schema->tag == NULL)
			schema->tag = choose_bucket(coreset, known, row, false);
		schema->copies += row->copies;
		bucket = schema->tag;
	}
	counts_add_row(context,
				   pane_map_enter(context, &bucket->parts, row->pane, sizeof(SparseCounts)),
				   row->words, row->nleaves, row->copies);
	if (coreset->labels.field != NO_FIELD)
		counts_add_row(context,
					   pane_map_enter(context, &bucket->labels, row->pane, sizeof(SparseCounts)),
					   &(uint64){kind_labels_code(&coreset->labels, row)}, 1, row->copies);
	return true;
}

void
coreset_forget(Coreset *coreset, PaneRange range)
{
	distinct_rows_filter(coreset->schemas, range, PG_UINT32_MAX);
	pane_map_drop(&coreset->overflowed, range, NULL);
	for (int i = 0; i < coreset->nbuckets; i++)
	{
		pane_map_drop(&coreset->buckets[i]->parts, range, counts_empty);
		pane_map_drop(&coreset->buckets[i]->labels, range, counts_empty);
	}
	remove_empty_buckets(coreset);
}

/* This holds the window's distinct schemas or, if some found no room, the counts of its buckets. */
struct Coverage
{
	const KnownFields *fields;
	int64 rows;

	int64 *copies; /* by schema */
	int words;
	uint64 *holders; /* for each field, the set of schemas that have it */

	int nbuckets;
	SparseCounts counts[MAX_BUCKETS];
};

Coverage *
coverage_create(const Coreset *coreset, const KnownFields *known, PaneRange window)
{
	Coverage *coverage = palloc0(sizeof(Coverage));
	const DistinctRows *distinct = coreset->schemas;
	bool overflowed = false;

	coverage->fields = known;
	foreach_pane(slot, &coreset->overflowed, window)
		overflowed = true;
	for (int i = 0; i < coreset->nbuckets && overflowed; i++)
	{
		coverage->counts[coverage->nbuckets] = bucket_counts(coreset->buckets[i], window);
		coverage->rows += coverage->counts[coverage->nbuckets].rows;
		coverage->nbuckets += coverage->counts[coverage->nbuckets].rows > 0;
	}
	if (overflowed)
		return coverage;

	coverage->words = distinct->nrows / 64 + 1;
	coverage->copies = palloc((distinct->nrows + 1) * sizeof(int64));
	coverage->holders = palloc0((known_fields_count(known) + 1) * coverage->words * sizeof(uint64));
	for (int i = 0; i < distinct->nrows; i++)
	{
		const DistinctKey *key = &distinct->rows[i].key;

		if (!range_has_pane(window, key->pane))
			continue;
		coverage->copies[i] = distinct->rows[i].copies;
		coverage->rows += distinct->rows[i].copies;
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

	for (const SparseCounts *counts = coverage->counts;
		 counts < coverage->counts + coverage->nbuckets; counts++)
	{
		double lacking = 1;

		for (int i = 0; i < nfields; i++)
			lacking *= 1 - (double) counts_get(counts, fields[i]) / counts->rows;
		rows += counts->rows * (1 - lacking);
	}
	return round(rows);
}

/* Returns how many of the window's rows have at least one of the fields. */
double
coverage_rows(const Coverage *coverage, const FieldId *fields, int nfields)
{
	int64 rows = 0;

	for (int i = 0; i < nfields; i++)
	{
		int64 own = field_rows(known_field(coverage->fields, fields[i]));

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
