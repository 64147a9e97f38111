/*
 * distinct_rows.h
 *	  Counts the copies of each distinct row of each pane, in a fixed amount of memory.
 */
#ifndef COD3_DISTINCT_ROWS_H
#define COD3_DISTINCT_ROWS_H

#include "overseer/pane_map.h"
#include "support/budget.h"

#define MAX_DISTINCT_ROWS 8192
#define MAX_DISTINCT_WORDS (MAX_DISTINCT_ROWS * 32)

/* A row here is any sequence of words. */
typedef struct DistinctKey
{
	int64 pane;
	const uint64 *words;
	int nwords;
	uint32 hash;
} DistinctKey;

typedef struct DistinctRow
{
	DistinctKey key;
	int64 copies;
	void *tag; /* the caller's */
} DistinctRow;

typedef struct DistinctRows
{
	int nrows;
	int nwords;
	DistinctRow rows[MAX_DISTINCT_ROWS];
	uint16 slots[MAX_DISTINCT_ROWS * 2]; /* one more than a row's position, or 0 */
	uint64 words[MAX_DISTINCT_WORDS];
} DistinctRows;

extern DistinctRows *distinct_rows_create(Budget *budget);
extern DistinctKey distinct_key(int64 pane, const uint64 *words, int nwords);
extern DistinctRow *distinct_rows_enter(DistinctRows *distinct, const DistinctKey *key);
extern void distinct_rows_filter(DistinctRows *distinct, PaneRange dropped, uint32 greatest_hash);
extern double distinct_rows_load(const DistinctRows *distinct);

#endif
