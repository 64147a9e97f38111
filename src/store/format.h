/*
 * format.h
 *	  The version of the forms in which the private tables hold more than plain columns.
 *
 * Each row of such a table says in its column "format" how the rest is to be read, and the column's
 * default is the format that this version writes.  The columns by which a row is found and pruned
 * mean the same in all formats.  A row of an unknown format is never interpreted or replaced.
 */
#ifndef COD3_FORMAT_H
#define COD3_FORMAT_H

#include "store/catalog.h"

#define STORED_FORMAT 1

/* This is not the code of corruption, which a worker mends by discarding what is stored. */
#define ERRCODE_UNKNOWN_FORMAT ERRCODE_FEATURE_NOT_SUPPORTED

/* Each reads the row's next column, which is a format. */
extern ErrorData *row_format_error(CatalogRow *row);
extern void row_require_format(CatalogRow *row);

#endif
