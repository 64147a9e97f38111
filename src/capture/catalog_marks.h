/*
 * catalog_marks.h
 *	  Tells quickly whether the catalogs still say the same of some tables.
 */
#ifndef COD3_CATALOG_MARKS_H
#define COD3_CATALOG_MARKS_H

#include "nodes/pg_list.h"

typedef struct CatalogMarks CatalogMarks;

/* Both go by the active snapshot, which must be no older than at the last call. */
extern CatalogMarks *catalog_marks_create(const List *relids, bool logical, MemoryContext context);
extern bool catalog_marks_hold(CatalogMarks *marks);

#endif
