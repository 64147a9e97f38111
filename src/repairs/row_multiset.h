/*
 * row_multiset.h
 *	  The distinct rows of a stream, as codes, each with its present number of copies.
 */
#ifndef COD3_ROW_MULTISET_H
#define COD3_ROW_MULTISET_H

#include "repairs/coded_table.h"

typedef struct RowMultiset
{
	Budget *budget;
	Encoder *encoder;
	Dictionary *rows; /* numbers them from 1 */
	int64 *copies;	  /* by number; negative while a delete waits for its insert */
	Size capacity;
	int64 nrows;
	Size nnegative;
} RowMultiset;

extern RowMultiset *multiset_create(Budget *budget, const Scope *scope);
extern Code multiset_number(RowMultiset *multiset, const Code *row);
extern int64 multiset_change(RowMultiset *multiset, Code number, int64 copies);
extern void multiset_get_row(const RowMultiset *multiset, Code number, Code *row);
extern Code *multiset_compact(RowMultiset *multiset, Budget *scratch);
extern CodedTable *multiset_to_table(const RowMultiset *multiset, Budget *scratch);

#endif
