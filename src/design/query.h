/*
 * query.h
 *	  Runs the queries that a design is checked with.
 */
#ifndef COD3_QUERY_H
#define COD3_QUERY_H

#include "utils/queryenvironment.h"

#include "rows/source.h"

extern int64 query_count(const char *sql, EphemeralNamedRelation copy);
extern void query_scan(const char *select, RowSink sink);
extern bool query_has_rows(const char *select);

#endif
