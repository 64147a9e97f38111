/*
 * kept_references.h
 *	  Answers the search for references from the kept counts of some tables.
 */
#ifndef COD3_KEPT_REFERENCES_H
#define COD3_KEPT_REFERENCES_H

#include "kept/kept_table.h"
#include "references/reference_search.h"

extern ReferenceSearch *find_kept_references(const List *tables, const Budget *within);
extern void kept_references_end(ReferenceSearch *search);

#endif
