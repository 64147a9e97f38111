/*
 * paged_columns.h
 *	  Rows of codes as one paged array for each field.
 */
#ifndef COD3_PAGED_COLUMNS_H
#define COD3_PAGED_COLUMNS_H

#include "coded/row_file.h"
#include "spill/paged_array.h"

extern Columns columns_read(Pager *pager, RowFile *rows);
extern void columns_note_arrays(Columns *columns, Budget *budget);

#endif
