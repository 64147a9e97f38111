/*
 * row_split.h
 *	  Splits a file of rows into parts, so that rows which agree on some fields stay together.
 */
#ifndef COD3_ROW_SPLIT_H
#define COD3_ROW_SPLIT_H

#include "nodes/pg_list.h"

#include "coded/row_file.h"

/* One of several even shares of the keys.  All zero stands for all keys. */
typedef struct KeySlice
{
	uint32 number;
	uint32 count;
} KeySlice;

typedef struct RowSplit
{
	const FieldWord *key;
	const FieldWord *fields; /* the others become NULL; NULL for all */
	int64 part_rows;		 /* the size to aim for */
	int depth;				 /* how many splits the file has come from; each hashes differently */
	bool numbered;			 /* should the parts know their rows' numbers? */
	bool skip_nulls;		 /* leave out the rows with a NULL in the key? */
	bool skip_lone;			 /* may rows that share their key with no other be left out? */
	KeySlice slice;			 /* the rows of other keys are left out */
} RowSplit;

extern List *row_file_split(RowFile *file, const RowSplit *split);

#endif
