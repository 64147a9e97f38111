/*
 * file_combinations.h
 *	  Counts duplicates in a file of rows, and lists its distinct rows.
 */
#ifndef COD3_FILE_COMBINATIONS_H
#define COD3_FILE_COMBINATIONS_H

#include "coded/row_file.h"
#include "schema/combination_counter.h"

/* Gets one of each set of rows that agree on the fields, where a NULL equals another. */
typedef struct DistinctRowSink
{
	FieldSet fields;
	void (*accept)(void *arg, Code *const *codes, RowId row); /* by field, then by row */
	void *arg;
} DistinctRowSink;

extern void file_count_combinations(RowFile *file, Combination *const *combinations, int count,
									int64 limit);
extern int64 file_count_agreeing_pairs(RowFile *file, int field);
extern void file_list_distinct_rows(RowFile *file, const DistinctRowSink *sink);

#endif
