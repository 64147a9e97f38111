/*
 * flatten.h
 *	  Copies a decoded tuple so that it no longer depends on TOAST.
 */
#ifndef COD3_FLATTEN_H
#define COD3_FLATTEN_H

#include "utils/rel.h"

#include "pool/shared.h"

extern HeapTuple flatten_tuple(SharedTable *shared, Relation leaf, HeapTuple tuple,
							   HeapTuple former);

#endif
