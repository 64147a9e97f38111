/*
 * source.c
 *	  The fields and rows that one call speaks about, and the role as which they are scanned.
 *
 * An open source holds a lock on its relation, a budget and an active snapshot, so all of its scans
 * see the same rows.  The caller's privileges on every column that it reads have been checked.
 *
 * Scans run as the caller, and honour views and row security.  A filter that was stored with the
 * table is its owner's code, and must not run with the caller's privileges.  So either the whole
 * scan runs as the owner, or that filter alone changes role for each row; see owner_filter.c.
 * A table that the caller did not name must run none of its owner's code as the caller either.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "rows/elements.h"
#include "rows/owner_filter.h"
#include "rows/path_search.h"
#include "rows/sample.h"
#include "rows/source.h"
#include "support/flat_copy.h"
#include "support/storage.h"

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
Relation
open_readable_relation(Oid relid)
{
	require_some_readable_column(relid);
	return scope_open_relation(relid);
}

/*
 * For a caller who may not need the rows, and so should not pay for each partition.  It goes on as
 * after source_begin_open, but must call source_allow_scans before any scan.
 */
Source *
source_begin_open_unread(Oid relid)
{
	Source *source = palloc0(sizeof(Source));

	require_some_readable_column(relid);
	source->rel = scope_open_alone(relid);
	source->is_unread = true;
	source->options = DISCOVERY_DEFAULTS;
	source->frame_size = palloc(sizeof(double));
	*source->frame_size = -1;
	source->row_security = row_security_applies(relid);
	return source;
}

/* The caller gives the source its scope and conditions, and then calls source_finish_open. */
Source *
source_begin_open(Oid relid)
{
	Source *source = source_begin_open_unread(relid);

	scope_lock_partitions(source->rel);
	source->is_unread = false;
	return source;
}

/* To count rows takes a privilege on any one column, which opening the relation has checked. */
static void
require_readable(const Source *source, Expr *condition)
{
	Bitmapset *attnums = expression_attnums(scope_attnums(source->scope), (Node *) condition);

	if (!bms_is_empty(attnums))
		require_readable_columns(source->scope->relid, attnums);
}

/* The caller's filter, the policies and a foreign partition's user mapping all need the caller. */
static void
choose_role(Source *source)
{
	bool runs_owners_code = source->owner_condition != NULL ||
							(source->filter_is_owners && source->scope->filter != NULL);

	source->as_owner = runs_owners_code && source->condition == NULL && !source->row_security &&
					   !relation_has_foreign_rows(RelationGetRelid(source->rel));
}

Source *
source_finish_open(Source *source)
{
	require_readable(source, source->condition);
	if (!source->is_unread)
		choose_role(source);
	source->budget = budget_for_call();
	PushActiveSnapshot(GetTransactionSnapshot());
	return source;
}

/* The source's snapshot must be the active one.  It is replaced by one that follows the locks. */
void
source_allow_scans(Source *source)
{
	scope_lock_partitions(source->rel);
	source->is_unread = false;
	choose_role(source);
	PopActiveSnapshot();
	PushActiveSnapshot(GetTransactionSnapshot());
}

/* Opens a relation's rows, whatever monitors it has. */
Source *
source_open_plain(Oid relid, const ScopeOptions *options)
{
	Source *source = source_begin_open(relid);

	source->scope = scope_create(source->rel, options);
	source_finish_open(source);
	if (options->each != NULL)
		require_some_array(source->scope, source->budget, ALL_TABLE_ROWS);
	return source;
}

/*
 * Narrows a source that has not been scanned by a filter that is the table owner's code.  Like the
 * caller's filter, it does not move a window.
 */
void
source_add_owner_filter(Source *source, Expr *filter)
{
	Assert(source->owner_condition == NULL);
	require_readable(source, filter);
	source->owner_condition = filter;
	choose_role(source);
}

/*
 * Lets a source that has all its filters test a condition on each row, which is the code of the
 * caller or else of the table's owner, and is never NULL.  Returns the extra that does so.
 */
Expr *
source_admit_test(Source *source, Expr *test, bool is_owners)
{
	require_readable(source, test);
	source->as_owner &= is_owners;
	return is_owners && !source->as_owner ? owner_filter_create(source->rel, test) : test;
}

/* Can the owners of a table and of all its descendants act as a role? */
static bool
owners_can_act_as(Oid relid, Oid role)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation member = relation_open(lfirst_oid(cell), NoLock);
		Oid owner = member->rd_rel->relowner;

		relation_close(member, NoLock);
		if (!has_privs_of_role(owner, role))
			return false;
	}
	return true;
}

static bool
owner_can_read(const Source *source)
{
	Identity identity = identity_assume(source->rel->rd_rel->relowner);
	bool readable = columns_are_readable(source->scope->relid, scope_attnums(source->scope));

	identity_restore(&identity);
	return readable;
}

/*
 * Keeps the scans of a table that the caller did not name from lending the caller's privileges.
 * Planning one runs the immutable functions in the table's indexes, statistics, partition keys and
 * constraints, and an index can be added at any time.  So unless the owner has those privileges
 * anyway, the scans become the owner's.  Returns NULL, or a sentence on why they cannot.
 */
const char *
source_confine_owner(Source *source)
{
	Oid relid = RelationGetRelid(source->rel);

	Assert(source->scope->filter == NULL && source_condition(source) == NULL);
	if (owners_can_act_as(relid, GetUserId()))
		return NULL;
	if (source->row_security)
		return "Its row security policies would run as you.";
	if (relation_has_foreign_rows(relid))
		return "Its foreign tables would be read with your user mappings.";
	if (!owners_can_act_as(relid, source->rel->rd_rel->relowner))
		return "A partition or child of it has a different owner.";
	if (!owner_can_read(source))
		return "Its owner may not read it.";
	source->as_owner = true;
	return NULL;
}

/* All that the source's rows meet besides the scope's filter, in a form that can be deparsed. */
Expr *
source_condition(const Source *source)
{
	return (Expr *) make_and_qual((Node *) source->owner_condition, (Node *) source->condition);
}

/* Takes on the role that scans of the source run as, and returns the scope for them. */
const Scope *
source_begin_scans(const Source *source, Identity *identity)
{
	Scope *scope = flat_copy(source->scope);

	Assert(!source->is_unread);
	scope->all_rows = source->as_owner;
	if (source->as_owner)
		*identity = identity_assume(source->rel->rd_rel->relowner);
	else if (source->filter_is_owners)
		scope->filter = owner_filter_create(source->rel, scope->filter);
	return scope;
}

void
source_end_scans(const Source *source, const Identity *identity)
{
	if (source->as_owner)
		identity_restore(identity);
}

/* A window is found among the scope's rows, whatever the caller's filter leaves of them. */
static Expr *
condition_of(Source *source, const Scope *scope)
{
	if (source->find_window != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(source->budget->context);
		Expr *range = source->find_window(scope, source->budget);

		source->condition = (Expr *) make_and_qual((Node *) source->condition, (Node *) range);
		source->find_window = NULL;
		MemoryContextSwitchTo(caller);
	}
	return (Expr *) make_and_qual(
		(Node *) (source->as_owner ? source->owner_condition
								   : owner_filter_create(source->rel, source->owner_condition)),
		(Node *) source->condition);
}

/* The table may grow between two scans, and both must draw the same sample. */
static double
frame_size_of(const Source *source)
{
	if (*source->frame_size < 0)
		*source->frame_size = sample_frame_size(source->scope->relid);
	return *source->frame_size;
}

static int64
scan_table(Source *source, RowSink sink, const ScanPartSink *parts)
{
	ScanRequest request = {source->budget, .parts = source->sample_rows == 0 ? parts : NULL};
	Identity identity = {0};
	const Scope *scope = source_begin_scans(source, &identity);
	int64 nrows;

	if (source->limit.refuse != NULL)
		request.stop_after = (uint64) source->limit.max_rows + 1;
	request.condition = condition_of(source, scope);
	nrows = source->sample_rows > 0
				? sample_scan(scope, &request, source->sample_rows, frame_size_of(source), sink)
				: scan_rows(scope, &request, sink);
	source_end_scans(source, &identity);
	if (source->limit.refuse != NULL && nrows > source->limit.max_rows)
		source->limit.refuse(source);
	return nrows;
}

/* Like source_scan, but gives the table's rows even if the scope is about their elements. */
int64
source_scan_table(Source *source, RowSink sink)
{
	return scan_table(source, sink, NULL);
}

/*
 * Like source_scan, for a sink that only encodes its rows.  Parallel workers may do that for it.
 * Each row then goes either to the one sink or to the other, in the same order.
 */
void
source_scan_codes(Source *source, RowSink sink, CodeSink *codes)
{
	ScanPartSink parts = coded_part_sink(codes);

	scan_table(source, element_sink(&(ElementSink){source->scope, source->budget, sink}), &parts);
}

/*
 * Like source_scan, but parallel workers may count identical rows, which then come at once, where
 * the first of them was.  With "values", their rows go there instead.  Documents seldom repeat.
 */
void
source_scan_counted(Source *source, RowSink sink, ValueSink *values)
{
	ScanPartSink parts = values != NULL ? counted_values_sink(values) : counted_rows_sink(&sink);

	if (scope_has_documents(source->scope))
		source_scan(source, sink);
	else
		scan_table(source, sink, &parts);
}

/* Feeds the sink and returns how many rows it got.  Every scan of a source sees the same rows. */
int64
source_scan(Source *source, RowSink sink)
{
	ElementSink elements = {source->scope, source->budget, sink};
	int64 nrows = source_scan_table(source, element_sink(&elements));

	return source->scope->each != NULL ? elements.count : nrows;
}

/* Like source_close, but the budget stays for as long as the memory context it was opened in. */
void
source_leave(Source *source)
{
	PopActiveSnapshot();
	relation_close(source->rel, NoLock);
}

/* Puts a source's scans under another budget's limit, and frees what any that failed has left. */
void
source_renew_budget(Source *source, const Budget *within)
{
	budget_release(source->budget);
	source->budget = budget_within(within);
}

/* Sources must be closed in the reverse order of their opening. */
void
source_close(Source *source)
{
	source_leave(source);
	budget_release(source->budget);
}
