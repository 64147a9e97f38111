/*
 * combination_counter.h
 *	  Counts the rows that have a value in some columns, and those of them that repeat another.
 */
#ifndef COD3_COMBINATION_COUNTER_H
#define COD3_COMBINATION_COUNTER_H

#include "nodes/pg_list.h"

#include "fields/dictionary.h"

typedef struct CodedColumn
{
	Code *codes;	/* by row; NULL_CODE where there is no value */
	Code ncodes;	/* the greatest code */
	int64 nmissing; /* rows without a value */

	/* With a keeper there are no codes, and "ncodes" is the number of distinct values. */
	struct KeptColumn *kept;   /* a monitor's */
	struct FiledColumn *filed; /* or a call's that is beyond memory */
} CodedColumn;

typedef struct CountKeeper CountKeeper;

typedef struct UniqueRequest
{
	Budget *budget;
	const CodedColumn *columns;
	int ncolumns;
	uint32 nrows;
	int max_size;
	const CountKeeper *keeper; /* or NULL */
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

#define ANY_DUPLICATES PG_INT64_MAX

/*
 * Knows rows that come and go, or that lie in a file, and answers in place of the functions below.
 */
struct CountKeeper
{
	bool (*count)(const UniqueRequest *request, Combination *combination, int64 limit);
	int64 (*agreeing_pairs)(const CodedColumn *column); /* of rows that have the same value */
	CodedColumn *(*without_copies)(const UniqueRequest *request, uint32 *nrows);

	/* These two may be NULL. */
	void (*count_together)(const UniqueRequest *request, Combination *combinations, int count,
						   int64 limit);
	void (*free_column)(const CodedColumn *column);
};

typedef struct CombinationCounter CombinationCounter;

extern CombinationCounter *combination_counter_begin(const UniqueRequest *request);
extern bool combination_count(CombinationCounter *counter, Combination *combination, int64 limit);
extern void combinations_count(CombinationCounter *counter, Combination *combinations, int count,
							   int64 limit);
extern double combination_expected_pairs(CombinationCounter *counter,
										 const Combination *combination);
extern void combination_counter_end(CombinationCounter *counter);

extern void measure_combination(const UniqueRequest *request, Combination *combination);
extern CodedColumn *columns_without_copies(const UniqueRequest *request, uint32 *nrows);
extern void unique_request_free_columns(const UniqueRequest *request);

/* These take codes in memory. */
extern Size combination_row_size(int size);
extern int64 count_agreeing_pairs(const UniqueRequest *request, const CodedColumn *coded);
extern bool *mark_copies(const UniqueRequest *request);
extern void coded_column_free(const CodedColumn *column);

#endif
