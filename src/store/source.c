/*
 * source.c
 *	  Turns a call's relation and monitor into "these fields of these rows", privileges checked.
 */
#include "compat.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "rows/filter.h"
#include "rows/owner_filter.h"
#include "rows/scan.h"
#include "settings.h"
#include "store/source.h"
#include "support/storage.h"
#include "window/range.h"

bool
row_security_applies(Oid relid)
{
	return check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED;
}

/* For what only a worker's view of all rows can answer. */
void
refuse_under_row_security(Oid relid, const char *action)
{
	if (row_security_applies(relid))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot %s while row security hides rows", action),
				errhint("Call this as a role that bypasses row security on the table."));
}

/* Someone who may read nothing of a relation gets no further, and learns nothing of it. */
static Source *
open_relation(Oid relid)
{
	Source *source = palloc0(sizeof(Source));

	require_some_readable_column(relid);
	source->rel = scope_open_relation(relid);
	source->row_security = row_security_applies(relid);
	return source;
}

static Source *
finish_opening(Source *source)
{
	require_readable_columns(source->scope->relid, expression_attnums(scope_attnums(source->scope),
																	  (Node *) source->condition));
	source->budget = budget_for_call();
	PushActiveSnapshot(GetTransactionSnapshot());
	return source;
}

/*
 * The caller's filter, the policies and a foreign partition's user mapping all need the caller's
 * identity; see owner_filter.c.
 */
static bool
owner_may_scan(const Source *source)
{
	return source->condition == NULL && !source->row_security &&
		   !relation_has_foreign_rows(RelationGetRelid(source->rel));
}

/* A relation's rows, whatever monitors it has. */
Source *
source_open_plain(Oid relid, const ScopeOptions *options)
{
	Source *source = open_relation(relid);

	source->scope = scope_create(source->rel, options);
	return finish_opening(source);
}

/*
 * A monitor's rows, or all rows of a relation that has none, narrowed by a further filter if
 * there is one.  See definition_find for which monitor.
 */
Source *
source_open(Oid relid, const char *monitor, const char *filter)
{
	Source *source = open_relation(relid);

	source->definition = definition_find(relid, monitor);
	if (source->definition == NULL)
		source->scope = scope_create(source->rel, &(ScopeOptions){0});
	else
		source->scope = definition_scope(source->definition, source->rel);

	if (filter != NULL)
		source->condition = filter_parse(source->rel, filter);
	source->as_owner = source->scope->filter != NULL && owner_may_scan(source);
	return finish_opening(source);
}

/*
 * Narrows an open source by a watch's stored filter.  Like the caller's, it does not move a window;
 * like the monitor's, it runs only as the table's owner.
 */
void
source_add_owner_filter(Source *source, StoredFilter *filter)
{
	Assert(!source->window_found && source->owner_condition == NULL);
	source->owner_condition = stored_filter_parse(source->rel, filter);
	require_readable_columns(
		source->scope->relid,
		expression_attnums(scope_attnums(source->scope), (Node *) source->owner_condition));
	source->as_owner = owner_may_scan(source);
}

/* All that the source's rows meet besides the scope's filter, in a form that can be deparsed. */
Expr *
source_condition(const Source *source)
{
	return (Expr *) make_and_qual((Node *) source->owner_condition, (Node *) source->condition);
}

static void
refuse_fallback(const Source *source)
{
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg(
			"monitor \"%s\" cannot answer this call, and table \"%s\" has too many rows to read instead",
			source->definition->name, source->definition->table_name),
		errdetail(
			"A monitor cannot answer a transaction that has changed the table or is above READ COMMITTED, nor while its worker is missing or blocked, nor with fds => false."),
		errhint("Ask in a new transaction, %sor raise \"cod3.max_fallback_rows\" above %d.",
				hint_can_name(source->budget->function, "wait")
					? "take the last published answer with wait => false, "
					: "",
				cod3_max_fallback_rows));
}

/*
 * Takes on the role that scans of the source run as, and returns the scope for them.  A monitor's
 * filter is the owner's code, so either the whole scan is the owner's, or the filter changes role.
 */
const Scope *
source_begin_scans(const Source *source, Identity *identity)
{
	Scope *scope = memcpy(palloc(sizeof(Scope)), source->scope, sizeof(Scope));

	scope->all_rows = source->as_owner;
	if (source->as_owner)
		*identity = identity_assume(source->rel->rd_rel->relowner);
	else if (source->definition != NULL)
		scope->filter = owner_filter_create(source->rel, scope->filter);
	return scope;
}

void
source_end_scans(const Source *source, const Identity *identity)
{
	if (source->as_owner)
		identity_restore(identity);
}

/* A window is found among the monitor's rows, whatever the caller's filter leaves of them. */
static Expr *
condition_of(Source *source, const Scope *scope)
{
	const Bound top = {ABOVE_ALL};

	if (source->scope->window != NULL && !source->window_found)
	{
		MemoryContext caller = MemoryContextSwitchTo(source->budget->context);
		Bound floor = range_find_floor(scope, source->budget, top, 0, GetCurrentTimestamp());

		source->condition =
			(Expr *) make_and_qual((Node *) source->condition,
								   (Node *) range_condition(source->scope->window, floor, top));
		source->window_found = true;
		MemoryContextSwitchTo(caller);
	}
	return (Expr *) make_and_qual(
		(Node *) (source->as_owner ? source->owner_condition
								   : owner_filter_create(source->rel, source->owner_condition)),
		(Node *) source->condition);
}

/* Feeds the sink and returns how many rows it got.  Every scan of a source sees the same rows. */
int64
source_scan(Source *source, RowSink sink)
{
	ScanRequest request = {source->budget, source->sample_rows};
	Identity identity = {0};
	const Scope *scope = source_begin_scans(source, &identity);
	int64 nrows;

	if (source->is_fallback)
		request.stop_after = (uint64) cod3_max_fallback_rows + 1;
	request.condition = condition_of(source, scope);
	nrows = scan_rows(scope, &request, sink);
	source_end_scans(source, &identity);
	if (source->is_fallback && nrows > cod3_max_fallback_rows)
		refuse_fallback(source);
	return nrows;
}

Answer *
source_discover(Source *source, const DiscoveryOptions *options)
{
	Discovery *discovery = discovery_create(source->budget, source->scope, options);

	source_scan(source, discovery_sink(discovery));
	discovery_close_batch(discovery);
	encoder_mention_absent_paths(discovery->encoder);
	discovery_settle(discovery);
	return discovery_answer(discovery);
}

/* Like source_close, but the budget stays for as long as the memory context it was opened in. */
void
source_leave(Source *source)
{
	PopActiveSnapshot();
	relation_close(source->rel, NoLock);
}

/* Sources must be closed in the reverse order of their opening. */
void
source_close(Source *source)
{
	source_leave(source);
	budget_release(source->budget);
}
