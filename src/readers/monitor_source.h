/*
 * monitor_source.h
 *	  Opens the source that a call names by a relation and a monitor or a watch.
 */
#ifndef COD3_MONITOR_SOURCE_H
#define COD3_MONITOR_SOURCE_H

#include "rows/source.h"
#include "rules/rule.h"
#include "store/definition.h"

/* What a call about rules says of the fields and rows that it means. */
typedef struct SourceRequest
{
	Oid relid;
	const char *monitor;
	List *rules;	 /* Rules whose fields must be among them */
	bool all_fields; /* if there are such rules, are other fields wanted too? */
	List *exclude;
	const char *filter;
	const char *watch; /* whose monitor and filter apply, or NULL */

	/* A call that does not take elements gets a table's rows, even from a monitor with "each". */
	bool takes_elements;
	const char *each; /* in place of the monitor's, or NULL */
} SourceRequest;

extern Source *source_open_monitor(Oid relid, const char *monitor, const char *filter,
								   Definition **definition);
extern Source *source_open_monitored_rows(Oid relid, const char *monitor, Definition **definition);
extern Source *source_open_monitored_unread(Oid relid, const char *monitor,
											Definition **definition);
extern Source *source_open_request(const SourceRequest *request);
extern Rule *find_watched_rule(const SourceRequest *request, const char *text);
extern void source_limit_fallback(Source *source, const Definition *definition);

#endif
