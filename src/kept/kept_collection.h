/*
 * kept_collection.h
 *	  Describes a table for the search for references, from its kept counts.
 */
#ifndef COD3_KEPT_COLLECTION_H
#define COD3_KEPT_COLLECTION_H

#include "kept/table_counts.h"

extern KeptRows *kept_collection_rows(TableCounts *counts);
extern Collection *kept_collection_describe(TableCounts *counts, Budget *budget);

#endif
