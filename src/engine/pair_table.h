/*
 * pair_table.h
 *	  The pairs of paths within a small partition, a bit for each.
 */
#ifndef COD3_PAIR_TABLE_H
#define COD3_PAIR_TABLE_H

#include "partition.h"

/* Some of the pairs of one word of a table. */
typedef struct PairWord
{
	uint64_t pairs; /* never 0 */
	size_t index;
} PairWord;

/* Some of a table's pairs.  It stands for the partition whose clusters they connect. */
typedef struct PairList
{
	PairWord *words;
	size_t count;
	size_t capacity;
} PairList;

/* A word pairs the path at one place of the partition with those in one block of 64 places. */
typedef struct WordPlace
{
	uint32_t place;
	uint32_t block;
} WordPlace;

typedef struct PairTable
{
	Refiner *refiner;
	const Clusters *partition;
	size_t nwords;
	size_t capacity;	 /* in words, of each array below */
	WordPlace *places;	 /* in the order of their blocks */
	FieldSet known;		 /* the fields whose array is filled in */
	uint64_t **agreeing; /* by right side and word: the pairs that agree on it */
} PairTable;

extern bool pair_table_pays(const Refiner *refiner, const Clusters *partition, int nfields,
							Work spent, size_t max_bytes);
extern void pair_table_begin(PairTable *table, Refiner *refiner, const Clusters *partition,
							 PairList *all);
extern void pair_table_free(PairTable *table);

extern void pair_list_refine(PairTable *table, const PairList *source, int field, int rhs,
							 PairList *result);
extern size_t pair_list_find_conflicts(PairTable *table, const PairList *list, int rhs,
									   Witness *pairs, size_t limit);

#endif
