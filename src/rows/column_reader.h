/*
 * column_reader.h
 *	  Reads the rows of a plain table a batch at a time, and takes them apart by column.
 */
#ifndef COD3_COLUMN_READER_H
#define COD3_COLUMN_READER_H

#include "fields/coder.h"

/* Successive rows of a query. */
typedef struct ColumnBatch
{
	int nrows;
	DatumRun *columns; /* by position in a row */

	/* Is it fit to be coded by column?  Otherwise, as with TOAST, its rows must go one by one. */
	bool is_plain;
} ColumnBatch;

typedef struct ColumnReader ColumnReader;

struct PlanState;
struct QueryDesc;
struct ScanState;
struct TupleTableSlot;

extern int query_top_nodes(struct QueryDesc *query, struct PlanState ***nodes);

extern ColumnReader *column_reader_create(struct QueryDesc *query, Budget *budget);
extern void column_reader_start(ColumnReader *reader, struct ScanState *node);
extern const ColumnBatch *column_reader_next(ColumnReader *reader);
extern struct TupleTableSlot *column_reader_row(ColumnReader *reader, int row);
extern void column_reader_free(ColumnReader *reader);

#endif
