/*
 * source.h
 *	  The fields and rows that one call speaks about, and the role as which they are scanned.
 */
#ifndef COD3_SOURCE_H
#define COD3_SOURCE_H

#include "rows/coded_part.h"
#include "rows/counted_part.h"
#include "rows/discovery.h"
#include "support/identity.h"

/* Words the condition that a scope's window puts on its rows at present.  It may scan them. */
typedef Expr *(*WindowFinder)(const Scope *scope, Budget *budget);

struct Source;

typedef struct RowLimit
{
	int64 max_rows;
	void (*refuse)(
		const struct Source *source); /* raises the error for more rows; NULL for no limit */
	const void *arg;
} RowLimit;

typedef struct Source
{
	Relation rel;
	Scope *scope;
	Budget *budget;			  /* the call's; released by source_close */
	DiscoveryOptions options; /* for a call that has none of its own */
	bool is_unread;			  /* has source_allow_scans yet to be called? */
	bool row_security;		  /* does it limit what the caller sees? */
	Expr *condition;		  /* the caller's own filter, and once known the window's range */
	Expr *owner_condition;	  /* a further filter that is the table owner's code, or NULL */
	bool filter_is_owners;	  /* is the scope's filter the table owner's code too? */
	bool as_owner;			  /* do whole scans run as the table's owner? */
	WindowFinder find_window; /* NULL if there is no window, or once its range is known */
	double *frame_size;		  /* for sample_scan, once known; copies of the source share it */

	/* The caller may set these before scanning. */
	int64 sample_rows;
	RowLimit limit;
} Source;

extern Source *source_open_plain(Oid relid, const ScopeOptions *options);
extern Source *source_begin_open(Oid relid);
extern Source *source_begin_open_unread(Oid relid);
extern Source *source_finish_open(Source *source);
extern void source_allow_scans(Source *source);
extern void source_add_owner_filter(Source *source, Expr *filter);
extern Expr *source_admit_test(Source *source, Expr *test, bool is_owners);
extern const char *source_confine_owner(Source *source);
extern Expr *source_condition(const Source *source);
extern const Scope *source_begin_scans(const Source *source, Identity *identity);
extern void source_end_scans(const Source *source, const Identity *identity);
extern int64 source_scan(Source *source, RowSink sink);
extern void source_scan_codes(Source *source, RowSink sink, CodeSink *codes);
extern void source_scan_counted(Source *source, RowSink sink, ValueSink *values);
extern int64 source_scan_table(Source *source, RowSink sink);
extern void source_leave(Source *source);
extern void source_renew_budget(Source *source, const Budget *within);
extern void source_close(Source *source);

extern Relation open_readable_relation(Oid relid);
extern bool row_security_applies(Oid relid);
extern void refuse_under_row_security(Oid relid, const char *action);

#endif
