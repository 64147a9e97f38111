/*
 * value_cells.h
 *	  The values of a dictionary, by their codes.
 *
 * Each code has one 64-bit cell.  A word is its own cell.  An image of up to seven bytes lies in
 * the cell, with its length in the last byte; a longer one lies in the arena after its length,
 * and the cell tells where.
 */
#ifndef COD3_VALUE_CELLS_H
#define COD3_VALUE_CELLS_H

#include "port/pg_bswap.h"

#include "engine/validation_graph.h"
#include "fields/image.h"
#include "support/budget.h"

#define MAX_INLINE 7
#define IN_ARENA 0xFF
#define ARENA_HEADER MAXALIGN(sizeof(uint32))
#define MAX_CODE 0x7FFFFFFF

/* While a value is looked up, it goes by the one code that no value has. */
#define PROBE NULL_CODE

/* The cell of a probe that is too long for it. */
#define LONG_PROBE (~UINT64CONST(0))

/* Converts between a cell and a number whose top byte is the cell's last. */
#ifdef WORDS_BIGENDIAN
#define LITTLE_ENDIAN_64(word) pg_bswap64(word)
#else
#define LITTLE_ENDIAN_64(word) (word)
#endif

typedef struct ValueCells
{
	Budget *budget;
	bool are_words;
	uint64 *cells; /* by code */
	Size count;	   /* with the probe's */
	Size capacity;
	char *arena;
	Size arena_used;
	Size arena_capacity;
	Image probe;
} ValueCells;

extern void cells_init(ValueCells *values, Budget *budget, bool are_words);
extern void cells_reset(ValueCells *values);
extern void cells_free(ValueCells *values);
extern Size cells_bytes(const ValueCells *values);
extern Code cells_store_probe(ValueCells *values);
extern void cells_squeeze(ValueCells *values, const Code *new_codes, size_t ncodes);

static inline int
cell_tag(uint64 cell)
{
	return (int) (LITTLE_ENDIAN_64(cell) >> 56);
}

static inline uint64
arena_cell(Size offset)
{
	return LITTLE_ENDIAN_64((uint64) IN_ARENA << 56 | offset);
}

static inline Image
cells_image(const ValueCells *values, Code code)
{
	const uint64 *cell = &values->cells[code];
	const char *stored;

	if (code == PROBE)
		return values->probe;
	if (cell_tag(*cell) != IN_ARENA)
		return (Image){(const char *) cell, cell_tag(*cell)};
	stored = values->arena + (LITTLE_ENDIAN_64(*cell) << 8 >> 8);
	return (Image){stored + ARENA_HEADER, *(const uint32 *) stored};
}

static inline uint64
load_word(const char *bytes)
{
	uint64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Most values are short, and two overlapping words of each beat a call of memcmp. */
static inline bool
same_bytes(const char *a, const char *b, Size length)
{
	Size last = length - sizeof(uint64);

	if (last > sizeof(uint64))
		return memcmp(a, b, length) == 0;
	return ((load_word(a) ^ load_word(b)) | (load_word(a + last) ^ load_word(b + last))) == 0;
}

/* Packs up to MAX_INLINE bytes with a few overlapping loads, which beats a variable memcpy. */
static inline uint64
inline_cell(Image image)
{
	const unsigned char *bytes = (const unsigned char *) image.bytes;
	uint64 packed = (uint64) image.length << 56;

	if (image.length >= 4)
	{
		const unsigned char *tail = bytes + image.length - 4;
		uint32 low = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32) bytes[3] << 24;
		uint32 high = tail[0] | tail[1] << 8 | tail[2] << 16 | (uint32) tail[3] << 24;

		packed |= low | (uint64) high << (image.length - 4) * 8;
	}
	else if (image.length > 0)
		packed |= bytes[0] | (uint64) bytes[image.length / 2] << image.length / 2 * 8 |
				  (uint64) bytes[image.length - 1] << (image.length - 1) * 8;
	return LITTLE_ENDIAN_64(packed);
}

/* The same without a branch, where a whole word can be read. */
static inline uint64
inline_cell_of_word(Image image)
{
	uint64 word = LITTLE_ENDIAN_64(load_word(image.bytes));

	return LITTLE_ENDIAN_64((word & ((UINT64CONST(1) << image.length * 8) - 1)) |
							(uint64) image.length << 56);
}

static inline void
cells_set_probe(ValueCells *values, Image image)
{
	values->probe = image;
	values->cells[PROBE] = image.length <= MAX_INLINE ? inline_cell(image) : LONG_PROBE;
}

static inline uint32
hash_word(uint64 word)
{
	word *= UINT64CONST(0x9E3779B97F4A7C15);
	return (uint32) (((word ^ (word >> 32)) * UINT64CONST(0xD6E8FEB86659FD93)) >> 32);
}

/* For an image of at least one word.  It takes eight bytes a step, where hash_bytes takes four. */
static inline uint32
hash_long_image(Image image)
{
	const char *last = image.bytes + image.length - sizeof(uint64);
	uint64 state = image.length;

	for (const char *at = image.bytes; at < last; at += sizeof(uint64))
	{
		state = (state ^ load_word(at)) * UINT64CONST(0xFF51AFD7ED558CCD);
		state ^= state >> 29;
	}
	return hash_word(state * UINT64CONST(0xC4CEB9FE1A85EC53) ^ load_word(last));
}

/* Makes the image the probe, and returns the hash of its bytes. */
static pg_attribute_always_inline uint32
cells_probe_bytes(ValueCells *values, Image image)
{
	cells_set_probe(values, image);
	return image.length <= MAX_INLINE ? hash_word(values->cells[PROBE]) : hash_long_image(image);
}

#endif
