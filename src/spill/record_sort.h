/*
 * record_sort.h
 *	  Records of any number, sorted by a few keys within a part of a budget.
 */
#ifndef COD3_RECORD_SORT_H
#define COD3_RECORD_SORT_H

#include "support/budget.h"

#define MAX_SORT_KEYS 3

typedef struct RecordSort RecordSort;

typedef struct SortedRecord
{
	const Datum *keys;
	const char *data; /* not aligned */
	Size size;
} SortedRecord;

extern RecordSort *record_sort_create(Budget *budget, int nkeys, const Oid *types, Oid collation);
extern void record_sort_add(RecordSort *sort, SortedRecord record);
extern bool record_sort_read(RecordSort *sort, SortedRecord *record);
extern void record_sort_close(RecordSort *sort);

#endif
