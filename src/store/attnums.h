/*
 * attnums.h
 *	  Stores the columns that a record reveals, as an int[] of their numbers.
 *
 * A name would not do: it can pass to another column, which other roles may read.
 */
#ifndef COD3_ATTNUMS_H
#define COD3_ATTNUMS_H

#include "nodes/bitmapset.h"

#include "store/catalog.h"

extern Parameter attnums_parameter(const Bitmapset *attnums);
extern Bitmapset *row_attnums(CatalogRow *row);

#endif
