/*
 * paged_sort.c
 *	  Sorts a paged array, and with that uses one at random however large it is.
 *
 * This is a radix sort from the lowest digit, so it is stable.  A pass reads in order, and writes
 * at as many places as the pager has pages to spare.  The keys are codes and numbers of rows, for
 * which it takes two or three passes where tuplesort would compare some twenty times.
 *
 * To use a large array at many random indexes, those are sorted roughly: by their high bits only,
 * so that the part in use at any time fits in memory.
 */
#include "compat.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "spill/paged_sort.h"

#define MAX_DIGIT_BITS 11

/* The pages being written, or the part of an array being used, take this part of the room. */
#define WORKING_SHARE 4

/* Reading a page costs about as much as sorting so many indexes. */
#define INDEXES_PER_READ 32

typedef struct RecordBlock
{
	PagedArray *records;
	int width; /* of a record, in words */
	Size next;
	const uint32 *end;
	uint32 words[2 * PAGED_BLOCK];
} RecordBlock;

static void
start_blocks(RecordBlock *block, PagedArray *records)
{
	block->records = records;
	block->width = (int) (records->element_size / sizeof(uint32));
	block->next = 0;
	Assert(records->element_size <= sizeof(block->words));
}

static bool
next_block(RecordBlock *block)
{
	Size count = Min(block->records->count - block->next, lengthof(block->words) / block->width);

	CHECK_FOR_INTERRUPTS();
	paged_read(block->records, block->next, count, block->words);
	block->next += count;
	block->end = block->words + count * block->width;
	return count > 0;
}

/* Returns the bits from "low" on in which any keys differ, or none if those are in order. */
static uint32
bits_to_sort(PagedArray *records, int word, int low)
{
	uint32 previous = 0;
	uint32 in_any = 0;
	uint32 in_all = PG_UINT32_MAX;
	bool is_sorted = true;
	RecordBlock block;

	for (start_blocks(&block, records); next_block(&block);)
		for (const uint32 *record = block.words; record < block.end; record += block.width)
		{
			is_sorted &= record[word] >> low >= previous;
			previous = record[word] >> low;
			in_any |= previous;
			in_all &= previous;
		}
	return is_sorted ? 0 : (in_any & ~in_all) << low;
}

static PagedArray *
sort_by_digit(PagedArray *records, int word, int shift, int nbits)
{
	PagedArray *sorted = paged_array_create(records->pager, records->element_size, records->count);
	uint32 mask = (1U << nbits) - 1;
	Size places[(1 << MAX_DIGIT_BITS) + 1];
	RecordBlock block;

	memset(places, 0, (mask + 2) * sizeof(Size));
	for (start_blocks(&block, records); next_block(&block);)
		for (const uint32 *record = block.words; record < block.end; record += block.width)
			places[(record[word] >> shift & mask) + 1]++;
	for (uint32 digit = 0; digit < mask; digit++)
		places[digit + 1] += places[digit];

	for (start_blocks(&block, records); next_block(&block);)
		for (const uint32 *record = block.words; record < block.end; record += block.width)
		{
			uint32 *to = paged_edit(sorted, places[record[word] >> shift & mask]++);

			if (block.width == 2)
				memcpy(to, record, sizeof(WordPair));
			else
				for (int i = 0; i < block.width; i++)
					to[i] = record[i];
		}
	paged_array_free(records);
	return sorted;
}

static PagedArray *
sort_from_bit(PagedArray *records, int word, int low)
{
	Pager *pager = records->pager;
	uint32 bits = low < 32 ? bits_to_sort(records, word, low) : 0;
	int most = pg_leftmost_one_pos64(pager_room(pager) / WORKING_SHARE / pager->page_size | 2);
	int high;

	if (bits == 0)
		return records;
	most = Min(most, MAX_DIGIT_BITS);
	low = pg_rightmost_one_pos32(bits);
	high = pg_leftmost_one_pos32(bits) + 1;
	for (int npasses = (high - low + most - 1) / most; npasses > 0; npasses--)
	{
		int nbits = (high - low) / npasses;

		records = sort_by_digit(records, word, low, nbits);
		low += nbits;
	}
	return records;
}

/* Sorts by one word of each record.  Records that are equal in it keep their order. */
PagedArray *
paged_sort(PagedArray *records, int word)
{
	return sort_from_bit(records, word, 0);
}

/* Sorts well enough for that word to be an index into arrays with so many bytes for each. */
PagedArray *
paged_sort_roughly(PagedArray *records, int word, Size bytes_per_key)
{
	if (!records->pager->is_paging)
		return records;
	return sort_from_bit(
		records, word,
		pg_leftmost_one_pos64(pager_room(records->pager) / WORKING_SHARE / bytes_per_key | 1));
}

/* Sets the word at each pair's key to its value, and frees the pairs. */
void
paged_scatter(PagedArray *words, PagedArray *pairs)
{
	RecordBlock block;

	pairs = paged_sort_roughly(pairs, 0, sizeof(uint32));
	for (start_blocks(&block, pairs); next_block(&block);)
		for (const uint32 *pair = block.words; pair < block.end; pair += 2)
			paged_set_word(words, pair[0], pair[1]);
	paged_array_free(pairs);
}

/*
 * Indexes are often nearly in order, or have few values, so each use begins without sorting.  This
 * returns the count of reads which it may reach before it has used any, as it fills the frames.
 */
static uint64
reads_allowed(const Pager *pager)
{
	return pager->nreads + pager_room(pager) / pager->page_size;
}

static bool
should_sort(const Pager *pager, uint64 allowed, Size done)
{
	CHECK_FOR_INTERRUPTS();
	return pager->nreads > allowed + done / INDEXES_PER_READ;
}

/* Returns the words at some of the indexes, in the order of those. */
PagedArray *
paged_gather(PagedArray *words, PagedArray *indexes, Size from, Size count)
{
	Pager *pager = words->pager;
	PagedArray *gathered = paged_array_create(pager, sizeof(uint32), count);
	uint64 allowed = reads_allowed(pager);
	uint32 block[PAGED_BLOCK];
	PagedArray *pairs;
	Size done = 0;

	for (Size size; done < count && !should_sort(pager, allowed, done); done += size)
	{
		size = Min(count - done, PAGED_BLOCK);
		paged_read(indexes, from + done, size, block);
		for (Size i = 0; i < size; i++)
			block[i] = paged_word(words, block[i]);
		paged_write(gathered, done, size, block);
	}
	if (done == count)
		return gathered;

	pairs = paged_array_create(pager, sizeof(WordPair), 0);
	for (; done < count; done++)
		paged_append_pair(pairs, paged_word(indexes, from + done), (uint32) done);
	pairs = paged_sort_roughly(pairs, 0, sizeof(uint32));
	for (Size i = 0; i < pairs->count; i++)
	{
		WordPair request = paged_pair(pairs, i);
		WordPair answer = {request.value, paged_word(words, request.key)};

		*(WordPair *) paged_edit(pairs, i) = answer;
	}
	paged_scatter(gathered, pairs);
	return gathered;
}

/* Adds one to the count at each of the first so many indexes. */
void
paged_count(PagedArray *counts, PagedArray *indexes, Size count)
{
	Pager *pager = counts->pager;
	uint64 allowed = reads_allowed(pager);
	PagedArray *rest;
	Size done = 0;

	while (done < count && !should_sort(pager, allowed, done))
		for (Size end = Min(count, done + PAGED_BLOCK); done < end; done++)
			paged_add(counts, paged_word(indexes, done), 1);
	if (done == count)
		return;

	rest = paged_array_create(pager, sizeof(uint32), 0);
	for (; done < count; done++)
		paged_append_word(rest, paged_word(indexes, done));
	rest = paged_sort_roughly(rest, 0, sizeof(uint32));
	for (Size i = 0; i < rest->count; i++)
		paged_add(counts, paged_word(rest, i), 1);
	paged_array_free(rest);
}
