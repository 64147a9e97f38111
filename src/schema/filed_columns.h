/*
 * filed_columns.h
 *	  Answers the search for identifiers from rows of codes in a temporary file.
 */
#ifndef COD3_FILED_COLUMNS_H
#define COD3_FILED_COLUMNS_H

#include "coded/row_file.h"
#include "schema/combination_counter.h"

extern const CountKeeper filed_keeper;

extern RowFile *filed_rows_create(Budget *budget, int ncolumns);
extern void filed_columns_attach(CodedColumn *columns, RowFile *file);
extern void filed_column_know(const CodedColumn *column, int64 agreeing_pairs);

#endif
