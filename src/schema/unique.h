/*
 * unique.h
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 */
#ifndef COD3_UNIQUE_H
#define COD3_UNIQUE_H

#include "nodes/pg_list.h"

#include "fields/dictionary.h"

/* The most columns that a search combines.  A declared key may have INDEX_MAX_KEYS. */
#define MAX_KEY_SIZE 8

typedef struct CodedColumn
{
	Code *codes;	/* by row; NULL_CODE where there is no value */
	Code ncodes;	/* the greatest code */
	int64 nmissing; /* rows without a value */
} CodedColumn;

typedef struct UniqueRequest
{
	Budget *budget;
	const CodedColumn *columns;
	int ncolumns;
	uint32 nrows;
	int max_size;
} UniqueRequest;

typedef struct Combination
{
	int size;
	int columns[INDEX_MAX_KEYS]; /* ascending */
	int64 rows;					 /* that have a value in all of them */
	int64 duplicates;			 /* those of the rows that repeat an earlier one */

	/* How many pairs of those rows would agree if the columns were unrelated; 0 for one column. */
	double expected_pairs;
} Combination;

extern List *find_unique_combinations(const UniqueRequest *request);
extern void measure_combination(const UniqueRequest *request, Combination *combination);
extern CodedColumn *columns_without_copies(const UniqueRequest *request, uint32 *nrows);

#endif
