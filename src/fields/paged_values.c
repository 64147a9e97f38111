/*
 * paged_values.c
 *	  Strings of bytes numbered from 1, in paged arrays, which can be found again by their hashes.
 *
 * Most fields are only ever read by number, so the index is made when it is first needed.  It is
 * a table with linear probing in which the slots ascend with the hashes.  So it can be filled from
 * sorted hashes without reading any page twice.
 */
#include "compat.h"

#include "fields/paged_values.h"
#include "spill/paged_sort.h"

/* As many as a dictionary can have. */
#define MAX_VALUES 0x7FFFFFFF

/* A new index has so many slots for each value, and is made anew when two thirds are taken. */
#define SLOTS_PER_VALUE 2

typedef struct ValueBuffer
{
	char *bytes;
	Size capacity;
	Size length;
	uint32 number;
} ValueBuffer;

struct PagedValues
{
	Pager *pager;
	PagedArray *bytes;
	PagedArray *ends;	/* by number, as uint64; that of number 0 is 0 */
	PagedArray *hashes; /* by number */
	PagedArray *slots;	/* pairs of a hash and a number; may be NULL */
	ValueBuffer given;
	ValueBuffer compared;
};

/* They are freed with the pager. */
PagedValues *
paged_values_create(Pager *pager)
{
	PagedValues *values = budget_resize(pager->budget, NULL, sizeof(PagedValues));

	*values = (PagedValues){pager, paged_array_create(pager, 1, 0),
							paged_array_create(pager, sizeof(uint64), 1),
							paged_array_create(pager, sizeof(uint32), 1)};
	return values;
}

uint32
paged_values_count(const PagedValues *values)
{
	return (uint32) values->ends->count - 1;
}

static inline Size
first_slot(const PagedValues *values, uint32 hash)
{
	return (Size) ((uint64) hash * values->slots->count >> 32);
}

static inline Size
next_slot(const PagedValues *values, Size slot)
{
	return slot + 1 < values->slots->count ? slot + 1 : 0;
}

static void
index_value(PagedValues *values, WordPair entry)
{
	Size slot = first_slot(values, entry.key);

	while (paged_pair(values->slots, slot).value != 0)
		slot = next_slot(values, slot);
	*(WordPair *) paged_edit(values->slots, slot) = entry;
}

static void
make_index(PagedValues *values)
{
	PagedArray *entries = paged_array_create(values->pager, sizeof(WordPair), 0);

	for (uint32 number = 1; number <= paged_values_count(values); number++)
		paged_append_pair(entries, paged_word(values->hashes, number), number);
	entries = paged_sort(entries, 0);
	values->slots =
		paged_array_create(values->pager, sizeof(WordPair), values->ends->count * SLOTS_PER_VALUE);
	for (Size i = 0; i < entries->count; i++)
		index_value(values, paged_pair(entries, i));
	paged_array_free(entries);
}

/* Returns its number.  The image may be the one that paged_values_get last gave. */
uint32
paged_values_add(PagedValues *values, Image image, uint32 hash)
{
	uint32 number = paged_values_count(values) + 1;

	if (number > MAX_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot analyze a field with more than %d distinct values", MAX_VALUES),
				hint_ways_out(values->pager->budget->function, "Narrow the search with",
							  "exclude, filter, sample_rows", NULL));
	paged_write(values->bytes, values->bytes->count, image.length, image.bytes);
	*(uint64 *) paged_append(values->ends) = values->bytes->count;
	paged_append_word(values->hashes, hash);

	if (values->slots != NULL && (Size) number * 3 > values->slots->count * 2)
	{
		paged_array_free(values->slots);
		values->slots = NULL;
	}
	if (values->slots != NULL)
		index_value(values, (WordPair){hash, number});
	return number;
}

static Image
read_value(PagedValues *values, uint32 number, ValueBuffer *buffer)
{
	if (number != buffer->number)
	{
		uint64 start = *(const uint64 *) paged_get(values->ends, number - 1);

		buffer->length = *(const uint64 *) paged_get(values->ends, number) - start;
		if (buffer->length >= buffer->capacity)
			buffer->bytes = budget_reserve(values->pager->budget, buffer->bytes, &buffer->capacity,
										   buffer->length + 1, 1);
		paged_read(values->bytes, start, buffer->length, buffer->bytes);
		buffer->number = number;
	}
	return (Image){buffer->bytes, buffer->length};
}

/* The image is MAXALIGNed, and lasts until this is called for another number. */
Image
paged_values_get(PagedValues *values, uint32 number)
{
	Assert(number >= 1 && number <= paged_values_count(values));
	return read_value(values, number, &values->given);
}

/* Returns the number of a value that has the hash and passes the test, or 0. */
uint32
paged_values_find(PagedValues *values, uint32 hash, ImageTest matches, void *arg)
{
	if (values->slots == NULL)
		make_index(values);
	for (Size slot = first_slot(values, hash);; slot = next_slot(values, slot))
	{
		WordPair entry = paged_pair(values->slots, slot);

		if (entry.value == 0 ||
			(entry.key == hash && matches(arg, read_value(values, entry.value, &values->compared))))
			return entry.value;
	}
}
