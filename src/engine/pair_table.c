/*
 * pair_table.c
 *	  The pairs of paths within a small partition, a bit for each.
 *
 * On a wide table the search refines one small partition by the same few fields over and over, in
 * every combination.  Splitting clusters is then mostly mispredicted branches.  A pair table
 * numbers the pairs within the partition's clusters instead, up to 64 to a word, and notes once for
 * each field which of them agree on it.  Any finer partition is a list of the words that still have
 * a pair, and refining it takes an AND for each.
 */
#include "pair_table.h"

#include <string.h>

#define BLOCK_SIZE 64

/* Filling in a field costs this much for each row, besides one for each word. */
#define FILL_WORK 2

/* Splitting clusters takes as long for a row as refining a list does for so many words. */
#define WORDS_PER_ROW 5

/* The places and the lists take about as much memory as so many fields. */
#define OTHER_ARRAYS 8

/*
 * Is a table of the partition worth making, for refining it by "nfields" fields, and does it fit?
 * How large the subtree will be is not known.  So a table is made once the work "spent" without one
 * is half of what filling in all those fields would cost, which bounds the loss.
 */
bool
pair_table_pays(const Refiner *refiner, const Clusters *partition, int nfields, Work spent,
				size_t max_bytes)
{
	size_t nwords = partition->nrows - partition->count;

	if (spent < partition->nrows * nfields * FILL_WORK / 2)
		return false;
	for (size_t i = 0, start = 0; i < partition->count; start = partition->ends[i++])
		nwords +=
			(partition->ends[i] - start) * (partition->ends[i] - start) / (2 * (size_t) BLOCK_SIZE);
	return nwords <= partition->nrows * WORDS_PER_ROW &&
		   nwords <= max_bytes / sizeof(uint64_t) / (refiner->nfields + OTHER_ARRAYS);
}

static void
reserve_words(Runtime *runtime, PairList *list, size_t count)
{
	list->words =
		runtime_reserve(runtime, list->words, &list->capacity, count + 1, sizeof(PairWord));
}

static void
free_fields(PairTable *table)
{
	for (int field = 0; field <= table->refiner->nfields; field++)
	{
		runtime_free(table->refiner->runtime, table->agreeing[field]);
		table->agreeing[field] = NULL;
	}
}

/* Pairs each path of a cluster with those before it in one block, from "first" on. */
static void
add_words(PairTable *table, uint32_t first, uint32_t end, PairList *all)
{
	Runtime *runtime = table->refiner->runtime;
	size_t needed = table->nwords + end - first;
	uint64_t pairs = 0;

	if (needed > table->capacity)
	{
		table->places =
			runtime_grow(runtime, table->places, &table->capacity, needed, sizeof(WordPlace));
		free_fields(table);
	}
	reserve_words(runtime, all, needed);
	for (uint32_t place = first + 1; place < end; place++)
	{
		pairs |= (uint64_t) ((place - 1) / BLOCK_SIZE == first / BLOCK_SIZE)
				 << ((place - 1) % BLOCK_SIZE);
		all->words[table->nwords] = (PairWord){pairs, table->nwords};
		table->places[table->nwords++] = (WordPlace){place, first / BLOCK_SIZE};
	}
}

/*
 * Turns a zeroed or a used table to a partition, which must stay as it is for as long as any of its
 * lists is used, and lists all its pairs.
 */
void
pair_table_begin(PairTable *table, Refiner *refiner, const Clusters *partition, PairList *all)
{
	if (table->agreeing == NULL)
		table->agreeing =
			runtime_zeroed(refiner->runtime, refiner->nfields + 1, sizeof(uint64_t *));
	table->refiner = refiner;
	table->partition = partition;
	table->nwords = 0;
	set_clear(SET_WORDS(refiner->nfields), table->known);
	for (uint32_t i = 0, start = 0; i < partition->count; start = partition->ends[i++])
		for (uint32_t first = start; first < partition->ends[i];
			 first = (first / BLOCK_SIZE + 1) * BLOCK_SIZE)
			add_words(table, first, partition->ends[i], all);
	all->count = table->nwords;
	spend(refiner->runtime, 20 + 2 * table->nwords);
}

void
pair_table_free(PairTable *table)
{
	if (table->agreeing == NULL)
		return;
	free_fields(table);
	runtime_free(table->refiner->runtime, table->agreeing);
	runtime_free(table->refiner->runtime, table->places);
}

/* A block at a time, each code's tally leads to the places within the block that have it. */
static void
compare_pairs(const PairTable *table, int field, uint64_t *agreeing)
{
	Refiner *refiner = table->refiner;
	const Code *codes = refiner_gather(refiner, table->partition, field);
	uint32_t *tally = refiner->splitter.tally;
	size_t nrows = table->partition->nrows;
	size_t word = 0;

	for (size_t start = 0; start < nrows; start += BLOCK_SIZE)
	{
		const Code *block = codes + start;
		uint32_t count = LESSER(BLOCK_SIZE, nrows - start);
		uint64_t places[BLOCK_SIZE + 1] = {0};

		for (uint32_t i = 0; i < count; i++)
			tally[block[i]] = i + 1;
		for (uint32_t i = 0; i < count; i++)
			places[tally[block[i]]] |= (uint64_t) 1 << i;
		if (refiner->splitter.distinct_nulls)
			tally[NULL_CODE] = 0;
		for (; word < table->nwords && table->places[word].block == start / BLOCK_SIZE; word++)
			agreeing[word] = places[tally[codes[table->places[word].place]]];
		for (uint32_t i = 0; i < count; i++)
			tally[block[i]] = 0;
	}
	spend(refiner->runtime, 20 + FILL_WORK * nrows + table->nwords);
}

static void
fill_field(PairTable *table, int field)
{
	if (table->agreeing[field] == NULL)
		table->agreeing[field] =
			runtime_resize(table->refiner->runtime, NULL, table->capacity, sizeof(uint64_t));
	if (field < table->refiner->nfields)
		compare_pairs(table, field, table->agreeing[field]);
	else
		memset(table->agreeing[field], 0, table->nwords * sizeof(uint64_t));
	set_add(table->known, field);
}

/* No pair agrees on the field after the last, which is the row's identity. */
ALWAYS_INLINE const uint64_t *
agreeing_on(PairTable *table, int field)
{
	if (!set_has(table->known, field))
		fill_field(table, field);
	return table->agreeing[field];
}

/* Keeps the pairs that agree on a field and differ on "rhs".  For several right sides pass -1. */
void
pair_list_refine(PairTable *table, const PairList *source, int field, int rhs, PairList *result)
{
	const uint64_t *agreeing = agreeing_on(table, field);
	const uint64_t *harmless = agreeing_on(table, rhs >= 0 ? rhs : table->refiner->nfields);
	const PairWord *word = source->words;
	const PairWord *end = source->words + source->count;
	PairWord *kept;

	reserve_words(table->refiner->runtime, result, source->count);
	kept = result->words;

	/* Most left sides hold, and passing over words costs less than writing them. */
	while (word < end && (word->pairs & agreeing[word->index] & ~harmless[word->index]) == 0)
		word++;
	for (; word < end; word++)
	{
		size_t index = word->index;
		uint64_t pairs = word->pairs & agreeing[index] & ~harmless[index];

		*kept = (PairWord){pairs, index};
		kept += pairs != 0;
	}
	result->count = kept - result->words;
	spend(table->refiner->runtime, 10 + source->count);
}

/* Like partition_find_conflicts.  Of each word it takes the pair that lies closest together. */
size_t
pair_list_find_conflicts(PairTable *table, const PairList *list, int rhs, Witness *pairs,
						 size_t limit)
{
	const uint64_t *agreeing = agreeing_on(table, rhs);
	const PathId *paths = table->partition->rows;
	size_t count = 0;

	for (const PairWord *word = list->words; word < list->words + list->count && count < limit;
		 word++)
	{
		uint64_t conflicts = word->pairs & ~agreeing[word->index];
		WordPlace at = table->places[word->index];

		if (conflicts != 0)
			pairs[count++] = (Witness){
				paths[at.block * BLOCK_SIZE + 63 - __builtin_clzll(conflicts)], paths[at.place]};
	}
	spend(table->refiner->runtime, 5 + list->count);
	return count;
}
