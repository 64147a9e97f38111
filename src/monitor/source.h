/*
 * source.h
 *	  Turns a call's relation and monitor into "these fields of these rows", privileges checked.
 */
#ifndef COD3_SOURCE_H
#define COD3_SOURCE_H

#include "rows/discovery.h"

typedef struct Source
{
	Relation rel;
	Scope *scope;
	Budget *budget;				   /* the call's; released by source_close */
	struct Definition *definition; /* the monitor's, or NULL */

	/* The caller may set this before scanning. */
	int64 sample_rows;
} Source;

extern Source *source_open(Oid relid, const char *monitor, const char *filter);
extern Source *source_open_plain(Oid relid, const ScopeOptions *options);
extern int64 source_scan(Source *source, RowSink sink);
extern Answer *source_discover(Source *source, const DiscoveryOptions *options);
extern void source_close(Source *source);

#endif
