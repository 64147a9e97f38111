/*
 * tally_table.c
 *	  Tallies with their values in place of codes, as they pass between memory and temporary files.
 *
 * As bytes, a tally is its rows, its number, and then for each field a length that is 0 for NULL,
 * the value's method and its image.  Counts and lengths take one byte for each seven bits.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "rules/tally_table.h"

#define MORE_BITS 0x80

/* The most bytes that a count takes. */
#define MAX_COUNT_SIZE 10

/* The table is freed by releasing its budget.  The shape must outlast it. */
TallyTable *
tally_table_create(Budget *budget, const TallyShape *shape)
{
	Budget *own = budget_within(budget);
	TallyTable *table = budget_resize(own, NULL, sizeof(TallyTable));

	*table = (TallyTable){
		.budget = own,
		.shape = shape,
		.coders = budget_resize(own, NULL, shape->nfields * sizeof(Coder *)),
		.counter = group_counter_create(own, &shape->rule, shape->nulls),
		.codes = budget_resize(own, NULL, shape->nfields * sizeof(Code)),
		.tally.values = budget_resize(own, NULL, shape->nfields * sizeof(ValueImage)),
		.words = budget_resize(own, NULL, shape->nfields * sizeof(uint64)),
	};
	for (int i = 0; i < shape->nfields; i++)
		table->coders[i] = coder_like(own, shape->models[i]);
	table->size_seen = own->context->mem_allocated;
	return table;
}

/* Tallies must come in the order of their numbers.  Returns the counter's, and may leak memory. */
Code
tally_table_add(TallyTable *table, const Tally *tally)
{
	Code known = group_counter_ntallies(table->counter);
	Code own;

	for (int i = 0; i < table->shape->nfields; i++)
		table->codes[i] = tally->values[i].image.bytes != NULL
							  ? coder_code_image(table->coders[i], tally->values[i])
							  : NULL_CODE;
	own = group_counter_add(table->counter, table->codes, tally->rows);
	if (own > known && tally->number != 0)
	{
		table->numbers = budget_reserve(table->budget, table->numbers, &table->numbers_capacity,
										(Size) own + 1, sizeof(int64));
		table->numbers[own] = tally->number;
	}
	return own;
}

/* Frees what is needed only to add tallies. */
void
tally_table_freeze(TallyTable *table)
{
	group_counter_freeze(table->counter);
	for (int i = 0; i < table->shape->nfields; i++)
		dictionary_freeze(coder_dictionary(table->coders[i]));
}

/* Returns one of the counter's tallies, which lasts until the table is next used. */
Tally *
tally_table_get(TallyTable *table, Code tally)
{
	group_counter_load_row(table->counter, tally, table->codes);
	table->tally.rows = group_counter_tally(table->counter, tally).rows;
	table->tally.number = table->numbers != NULL ? table->numbers[tally] : 0;
	for (int i = 0; i < table->shape->nfields; i++)
		table->tally.values[i] =
			table->codes[i] != NULL_CODE
				? coder_image(table->coders[i], table->codes[i], &table->words[i])
				: (ValueImage){0};
	return &table->tally;
}

static inline char *
write_count(char *next, uint64 count)
{
	for (; count >= MORE_BITS; count >>= 7)
		*next++ = (char) (count | MORE_BITS);
	*next++ = (char) count;
	return next;
}

static inline uint64
read_count(const char **next)
{
	uint64 count = 0;

	for (int shift = 0;; shift += 7)
	{
		uint8 byte = (uint8) * (*next)++;

		count |= (uint64) (byte & ~MORE_BITS) << shift;
		if (byte < MORE_BITS)
			return count;
	}
}

/* Replaces what the string holds. */
void
tally_write(StringInfo bytes, const TallyShape *shape, const Tally *tally)
{
	Size most = (Size) (shape->nfields + 2) * MAX_COUNT_SIZE;
	char *next;

	for (int i = 0; i < shape->nfields; i++)
		most += tally->values[i].image.length;
	bytes->len = 0;
	if (most >= (Size) bytes->maxlen)
		enlargeStringInfo(bytes, (int) Min(most, PG_INT32_MAX));
	next = write_count(write_count(bytes->data, tally->rows), tally->number);
	for (const ValueImage *value = tally->values; value < tally->values + shape->nfields; value++)
	{
		next = write_count(next, value->image.bytes != NULL ? value->image.length + 1 : 0);
		if (value->image.bytes == NULL)
			continue;
		*next++ = (char) value->method;
		next = (char *) memcpy(next, value->image.bytes, value->image.length) + value->image.length;
	}
	bytes->len = (int) (next - bytes->data);
}

/* Copies the image if it will be read as a datum. */
ValueImage
aligned_image(ValueImage value)
{
	if (value.method > EQUAL_NUMERIC)
		value.image.bytes =
			memcpy(palloc(value.image.length), value.image.bytes, value.image.length);
	return value;
}

/* The tally must have room for its values, which point to the bytes or to leaked memory. */
void
tally_read(Tally *tally, const TallyShape *shape, const char *bytes)
{
	tally->rows = (int64) read_count(&bytes);
	tally->number = (int64) read_count(&bytes);
	for (int i = 0; i < shape->nfields; i++)
	{
		Size size = read_count(&bytes);

		tally->values[i] = size > 0 ? aligned_image((ValueImage){bytes[0], {bytes + 1, size - 1}})
									: (ValueImage){0};
		bytes += size;
	}
}

/* A value whose type has no hash must have the one spelling that stands for all equal ones. */
static inline uint32
hash_value(Coder *model, ValueImage value)
{
	if (value.image.bytes == NULL)
		return 0;
	if (images_are_canonical(value.method) || value.method == EQUAL_BY_SORT)
		return hash_bytes((const uint8 *) value.image.bytes, (int) value.image.length);
	return value_image_lookup_hash(coder_equality(model), aligned_image(value));
}

/* A hash of the fields from "first" to before "end".  This may leak memory. */
uint32
tally_hash(const TallyShape *shape, const Tally *tally, int first, int end)
{
	uint32 hash = 0;

	for (int i = first; i < end; i++)
		hash = murmurhash32(hash) ^ hash_value(shape->models[i], tally->values[i]);
	return hash;
}
