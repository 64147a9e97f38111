/*
 * watches.h
 *	  What the functions that name a watch share.
 */
#ifndef COD3_API_WATCHES_H
#define COD3_API_WATCHES_H

#include "store/watch.h"

extern const Watch *require_table_watch(Relation rel, const char *name);

#endif
