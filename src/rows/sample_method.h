/*
 * sample_method.h
 *	  A method for TABLESAMPLE that reads only the pages of the rows that it picks.
 */
#ifndef COD3_SAMPLE_METHOD_H
#define COD3_SAMPLE_METHOD_H

#include "nodes/parsenodes.h"

extern TableSampleClause *sample_method_clause(double share, bool whole_pages);

#endif
