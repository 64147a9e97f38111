/*
 * unique.h
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 */
#ifndef COD3_UNIQUE_H
#define COD3_UNIQUE_H

#include "nodes/pg_list.h"

#include "fields/dictionary.h"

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
	int columns[MAX_KEY_SIZE]; /* ascending */
	int64 rows;				   /* that have a value in all of them */
	int64 duplicates;		   /* those of the rows that repeat an earlier one */
} Combination;

extern List *find_unique_combinations(const UniqueRequest *request);

#endif
