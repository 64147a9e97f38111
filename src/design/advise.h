/*
 * advise.h
 *	  SQL that tells the server what a table's rows already follow.
 */
#ifndef COD3_ADVISE_H
#define COD3_ADVISE_H

#include "design/adviser.h"

extern ReferenceSearch *begin_shared_search(const List *rels);
extern List *advise(Source *source, ReferenceSearch *shared_search);

#endif
