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
