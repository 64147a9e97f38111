/*
 * row_split.c
 *	  Splits a file of rows into parts, so that rows which agree on some fields stay together.
 *
 * Unlike hash batches, the parts can be read many times, and split in several ways in turn.
 */
#include "compat.h"

#include "port/pg_bitutils.h"

#include "coded/row_batch.h"
#include "coded/row_split.h"
#include "support/scramble.h"

#define MAX_PARTS 1024

/* A part takes this much memory, and one block while it is written. */
#define PART_OVERHEAD(nfields) (256 + 32 * (Size) (nfields))
#define MIN_BLOCK_SIZE(nfields) Max((Size) BLCKSZ, 64 * (Size) (nfields))
#define MAX_BLOCK_SIZE ((Size) 256 << 10)

#define BITS_PER_ROW 16

#define MAX_INPUT_SIZE ((Size) 256 << 10)

/* Which keys occur more than once.  Keys may share a bit, and then both seem to. */
typedef struct RepeatedKeys
{
	uint64 *bits; /* in pairs of words: was it seen, and was it seen again? */
	uint64 mask;
	int64 nrows; /* that have such a key */
} RepeatedKeys;

typedef struct Splitting
{
	RowFile *file;
	const RowSplit *split;
	int nkeys;
	int key[MAX_FIELDS];
	RepeatedKeys repeated;
} Splitting;

static RowBatch *
create_input(const RowFile *file, const FieldWord *fields, bool numbered)
{
	Size size = Min(budget_left(file->budget) / 8, MAX_INPUT_SIZE);

	return row_batch_create(file->budget, file->nfields, fields, numbered,
							size / ((file->nfields + 1) * sizeof(Code)));
}

/*
 * Turns a row's key into a word, or returns false to skip the row.  Neighbouring codes of a single
 * field give neighbouring words.
 */
static inline bool
read_key(const Splitting *self, const RowBatch *input, RowId row, uint64 *word)
{
	KeySlice slice = self->split->slice;

	*word = self->split->depth;
	for (int i = 0; i < self->nkeys; i++)
	{
		Code code = input->codes[self->key[i]][row];

		if (code == NULL_CODE && self->split->skip_nulls)
			return false;
		*word = scramble(*word) + code;
	}
	return slice.count < 2 || (scramble(~*word) >> 32) * slice.count >> 32 == slice.number;
}

static inline uint64 *
bits_of(const RepeatedKeys *repeated, uint64 word)
{
	return repeated->bits + (word & repeated->mask) / 64 * 2;
}

static inline bool
is_repeated(const RepeatedKeys *repeated, uint64 word)
{
	return repeated->bits == NULL || (bits_of(repeated, word)[1] >> word % 64 & 1) != 0;
}

/* This reads only the key, and often leaves next to no rows to be written. */
static void
find_repeated_keys(Splitting *self)
{
	RowFile *file = self->file;
	RepeatedKeys *repeated = &self->repeated;
	uint64 nbits =
		pg_prevpower2_64(Min((uint64) file->nrows * BITS_PER_ROW, budget_left(file->budget)) + 64);
	RowCursor cursor = row_file_start(file);
	RowBatch *input;

	/* With so few bits, nearly all would be set. */
	if (nbits < (uint64) file->nrows / 2)
		return;
	*repeated = (RepeatedKeys){budget_zeroed(file->budget, nbits / 4), nbits - 1};
	input = create_input(file, self->split->key, false);
	for (; row_batch_fill(input, &cursor); input->nrows = 0)
		for (RowId row = 0; row < input->nrows; row++)
		{
			uint64 word;
			uint64 *bits;

			if (!read_key(self, input, row, &word))
				continue;
			bits = bits_of(repeated, word);
			if ((bits[0] >> word % 64 & 1) != 0)
				repeated->nrows += is_repeated(repeated, word) ? 1 : 2;
			bits[1] |= bits[0] & UINT64CONST(1) << word % 64;
			bits[0] |= UINT64CONST(1) << word % 64;
		}
	row_batch_free(input);
}

/* The parts share half of the memory that is left. */
static List *
create_parts(const Splitting *self)
{
	const RowFile *file = self->file;
	Size memory = budget_left(file->budget) / 2;
	Size overhead = PART_OVERHEAD(file->nfields);
	Size block_size = MIN_BLOCK_SIZE(file->nfields);
	Size nparts = self->repeated.nrows / Max(self->split->part_rows, 1) + 1;
	List *parts;

	nparts = Max(2, Min(nparts, Min(MAX_PARTS, memory / (overhead + block_size))));
	if (memory / nparts > overhead + block_size)
		block_size = Max(block_size, Min(MAX_BLOCK_SIZE, memory / nparts - overhead));
	parts = list_make1(
		row_file_create(file->budget, file->nfields, self->split->numbered, block_size, 0));
	while (--nparts > 0)
		parts = lappend(parts, row_file_create_beside(linitial(parts)));
	return parts;
}

/*
 * Codes are given out in sequence, so their remainders share out a field's values more evenly than
 * a hash does.  A part that is split again needs the hash.
 */
static inline int
choose_part(const Splitting *self, uint64 word, uint32 nparts)
{
	if (self->split->depth == 0)
		return (int) ((uint32) word % nparts);
	return (int) ((scramble(word) >> 32) * nparts >> 32);
}

static void
fill_parts(const Splitting *self, const List *parts)
{
	RowBatch *input = create_input(self->file, self->split->fields, self->split->numbered);
	RowCursor cursor = row_file_start(self->file);

	for (; row_batch_fill(input, &cursor); input->nrows = 0)
		for (RowId row = 0; row < input->nrows; row++)
		{
			uint64 word;

			if (read_key(self, input, row, &word) && is_repeated(&self->repeated, word))
				row_file_append_from(list_nth(parts, choose_part(self, word, list_length(parts))),
									 input->codes, row);
		}
	row_batch_free(input);
}

/*
 * Returns the parts that have rows, in which those keep their order.  The caller closes each.  A
 * part can be larger than was asked, for want of memory or because many rows have one key.  The
 * key must be among the fields that are kept.
 */
List *
row_file_split(RowFile *file, const RowSplit *split)
{
	int64 nslices = Max(split->slice.count, 1);
	Splitting self = {file, split, .repeated.nrows = (file->nrows + nslices - 1) / nslices};
	List *parts;
	ListCell *cell;

	foreach_field(field, SET_WORDS(file->nfields), split->key)
		self.key[self.nkeys++] = field;
	if (split->skip_lone)
		find_repeated_keys(&self);
	parts = self.repeated.nrows > 0 ? create_parts(&self) : NIL;
	if (parts != NIL)
		fill_parts(&self, parts);
	budget_resize(file->budget, self.repeated.bits, 0);

	foreach(cell, parts)
	{
		RowFile *part = lfirst(cell);

		row_file_finish(part);
		if (part->nrows > 0)
			continue;
		row_file_close(part);
		parts = foreach_delete_current(parts, cell);
	}
	return parts;
}
