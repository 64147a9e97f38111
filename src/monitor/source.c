/*
 * source.c
 *	  Turns a call's relation and monitor into "these fields of these rows", privileges checked.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/snapmgr.h"

#include "monitor/source.h"
#include "rows/scan.h"

/* A relation's rows, whatever monitors it has. */
Source *
source_open_plain(Oid relid, const ScopeOptions *options)
{
	Source *source = palloc0(sizeof(Source));

	source->rel = scope_open_relation(relid);
	source->scope = scope_create(source->rel, options);
	require_readable_columns(relid, scope_attnums(source->scope));
	source->budget = budget_for_call();
	PushActiveSnapshot(GetTransactionSnapshot());
	return source;
}

Source *
source_open(Oid relid, const char *monitor, const char *filter)
{
	return source_open_plain(relid, &(ScopeOptions){.filter = filter});
}

/* Feeds the sink and returns how many rows it got.  Every scan of a source sees the same rows. */
int64
source_scan(Source *source, RowSink sink)
{
	return scan_rows(source->scope, &(ScanRequest){source->budget, source->sample_rows}, sink);
}

Answer *
source_discover(Source *source, const DiscoveryOptions *options)
{
	Discovery *discovery = discovery_create(source->budget, source->scope, options);

	source_scan(source, discovery_sink(discovery));
	discovery_close_batch(discovery);
	discovery_settle(discovery);
	return discovery_answer(discovery);
}

void
source_close(Source *source)
{
	PopActiveSnapshot();
	budget_release(source->budget);
	relation_close(source->rel, NoLock);
}
