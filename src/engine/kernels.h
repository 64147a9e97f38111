/*
 * kernels.h
 *	  The inner loops that have a portable form and an AVX2 form.
 */
#ifndef COD3_KERNELS_H
#define COD3_KERNELS_H

#include "set_list.h"

/* A value's number within its field.  Equal values have equal codes. */
typedef uint32_t Code;

#define NULL_CODE 0

typedef uint32_t PathId;

#define NO_PATH UINT32_MAX

/* Kernels read whole vectors, so this many codes past the end of a row must be readable. */
#define ROW_SLACK 8

/* Rows of codes, one after another. */
typedef struct PathStore
{
	Code *codes;
	int nfields;
	int words;
} PathStore;

/* The i-th pair is younger[i] and older[i]. */
typedef struct PathPairs
{
	const PathId *younger;
	const PathId *older;
	size_t count;
} PathPairs;

#define FIRST_MIXER 0x85EBCA6BU
#define SECOND_MIXER 0xC2B2AE35U

/* Spreads a weighted sum of codes over all 32 bits. */
ALWAYS_INLINE uint32_t
finish_hash(uint32_t sum)
{
	sum = (sum ^ (sum >> 16)) * FIRST_MIXER;
	sum = (sum ^ (sum >> 13)) * SECOND_MIXER;
	return sum ^ (sum >> 16);
}

/* What the hash kernel gives, for one row that nothing need follow. */
ALWAYS_INLINE uint32_t
hash_row(const Code *row, const uint32_t *multipliers, int nfields)
{
	uint32_t sum = 0;

	for (int field = 0; field < nfields; field++)
		sum += row[field] * multipliers[field];
	return finish_hash(sum);
}

typedef struct Kernels
{
	/*
	 * For each of "paths", writes the set of fields within "comparable" on which its codes
	 * equal those of "row".
	 */
	void (*compare)(const PathStore *store, const Code *row, const FieldWord *comparable,
					const PathId *paths, size_t count, FieldWord *sets);

	/* Writes the agree set of each pair.  The code "unequal" equals nothing. */
	void (*compare_pairs)(const PathStore *store, const PathPairs *pairs, Code unequal,
						  FieldWord *sets);

	/*
	 * For each of "paths", hashes the fields that have a nonzero multiplier.  The multipliers
	 * end in ROW_SLACK zeros.
	 */
	void (*hash)(const PathStore *store, const uint32_t *multipliers, const PathId *paths,
				 size_t count, uint32_t *hashes);

	/* Of the sets that lack some of "rhs", returns one that lacks the fewest of "fields". */
	const FieldWord *(*tightest)(const SetList *list, const FieldWord *rhs,
								 const FieldWord *fields);
} Kernels;

extern const Kernels *kernels_choose(bool portable);

#endif
