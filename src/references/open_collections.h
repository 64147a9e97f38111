/*
 * open_collections.h
 *	  Opens the tables of a search for references, and reads each for its statistics and keys.
 */
#ifndef COD3_OPEN_COLLECTIONS_H
#define COD3_OPEN_COLLECTIONS_H

#include "references/collection.h"
#include "references/reference_context.h"

extern List *tables_in_schemas(const List *schemas, bool readable);
extern bool is_fault_of_data(int code);
extern List *tables_of_search(const ReferenceOptions *options);
extern List *open_collections(const ReferenceContext *context, List **sources);
extern List *describe_collections(const ReferenceContext *context, const List *opened);

#endif
