/*
 * source.h
 *	  Turns a call's relation and monitor into "these fields of these rows", privileges checked.
 */
#ifndef COD3_SOURCE_H
#define COD3_SOURCE_H

#include "store/definition.h"
#include "support/identity.h"

typedef struct Source
{
	Relation rel;
	Scope *scope;
	Budget *budget;			/* the call's; released by source_close */
	Definition *definition; /* the monitor's, or NULL */
	bool row_security;		/* does it limit what the caller sees? */
	Expr *condition;		/* the caller's own filter, and once known the window's range */
	Expr *owner_condition;	/* a watch's filter, or NULL */
	bool window_found;
	bool as_owner; /* do scans run as the table's owner? */

	/* The caller may set these before scanning. */
	int64 sample_rows;
	bool is_fallback; /* is it standing in for the monitor, and so limited in rows? */
} Source;

extern Source *source_open(Oid relid, const char *monitor, const char *filter);
extern Source *source_open_plain(Oid relid, const ScopeOptions *options);
extern void source_add_owner_filter(Source *source, StoredFilter *filter);
extern Expr *source_condition(const Source *source);
extern const Scope *source_begin_scans(const Source *source, Identity *identity);
extern void source_end_scans(const Source *source, const Identity *identity);
extern int64 source_scan(Source *source, RowSink sink);
extern Answer *source_discover(Source *source, const DiscoveryOptions *options);
extern void source_leave(Source *source);
extern void source_close(Source *source);

extern bool row_security_applies(Oid relid);
extern void refuse_under_row_security(Oid relid, const char *action);

#endif
