/*
 * publish_references.c
 *	  Judges and publishes the references among tables whose stages are at one snapshot.
 *
 * The sets that are kept are that of all tables with refs whose monitors have not failed, and those
 * that readers have asked for.  The first alone has a history.  It is not judged while one of its
 * tables is locked or being built, since the others would then seem to gain and lose pairs.
 *
 * A set that cannot be published is deleted, and its readers compute the answer.  So is one whose
 * judgement raises an error, which those readers then meet themselves.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "kept/kept_references.h"
#include "kept/table_signature.h"
#include "pool/asked_sets.h"
#include "references/reference_sql.h"
#include "reports/reference_report.h"
#include "stages/publish_references.h"
#include "store/exported_snapshot.h"
#include "store/reference_log.h"
#include "store/stored_definition.h"
#include "store/stored_reports.h"
#include "support/subtransaction.h"

/* History also grows old while nothing happens. */
#define PRUNE_INTERVAL_MS 60000

/* What was last made of a set. */
typedef struct SetState
{
	uint64 signature;
	uint64 version; /* the greatest of its tables' */
	bool has_history;
	bool has_failed;
} SetState;

typedef struct KeptSet
{
	ReferenceSet set; /* first, so that the store can take a list of these */
	List *tables;	  /* KeptTables */
	SetState state;
	ReferenceRound *round;
	bool needs_reading;
} KeptSet;

/* The SetStates as last committed, and as they will be if this transaction commits. */
static List *committed;
static List *pending;
static TimestampTz prune_at;

static const ReferenceMember *
find_member(const ReferenceRound *round, const Definition *definition)
{
	ListCell *cell;

	foreach(cell, round->members)
	{
		const ReferenceMember *member = lfirst(cell);

		if (memcmp(&member->definition->id, &definition->id, sizeof(pg_uuid_t)) == 0)
			return member;
	}
	return NULL;
}

/* A table may have been dropped or altered between the round's snapshot and the lock. */
static List *
unchanged_members(const List *members)
{
	List *unchanged = NIL;
	ListCell *cell;

	foreach(cell, members)
	{
		ReferenceMember *member = lfirst(cell);
		Relation rel = try_relation_open(member->definition->relid, NoLock);

		if (rel == NULL)
			continue;
		if (table_signature(rel) == kept_table_signature(member->table))
			unchanged = lappend(unchanged, member);
		relation_close(rel, NoLock);
	}
	return unchanged;
}

/* Appends the set of some monitors, unless one of them is not in the round or it is listed. */
static List *
add_set(List *sets, ReferenceRound *round, List *definitions, bool has_history)
{
	uint64 *signatures = palloc(list_length(definitions) * sizeof(uint64));
	KeptSet *kept = palloc0(sizeof(KeptSet));
	ListCell *cell;

	foreach(cell, definitions)
	{
		const ReferenceMember *member = find_member(round, lfirst(cell));

		if (member == NULL)
			return sets;
		kept->tables = lappend(kept->tables, member->table);
		kept->state.version = Max(kept->state.version, kept_table_version(member->table));
		signatures[foreach_current_index(cell)] = kept_table_signature(member->table);
	}
	kept->set = reference_set_of(definitions, signatures);
	kept->state.signature = kept->set.signature;
	kept->state.has_history = has_history;
	kept->round = round;
	foreach(cell, sets)
		if (((const KeptSet *) lfirst(cell))->set.signature == kept->set.signature)
			return sets;
	return definitions != NIL ? lappend(sets, kept) : sets;
}

/* A monitor that has been built again is in the round before it has withdrawn its error. */
static List *
list_sets(ReferenceRound *round)
{
	List *definitions = definitions_with_refs();
	List *without_errors = definitions_without_errors(definitions);
	List *working = NIL;
	List *sets;
	ListCell *cell;

	foreach(cell, definitions)
		if (list_member_ptr(without_errors, lfirst(cell)) ||
			find_member(round, lfirst(cell)) != NULL)
			working = lappend(working, lfirst(cell));
	sets = add_set(NIL, round, working, true);
	foreach(cell, asked_sets_list())
		sets = add_set(sets, round, definitions_of_tables(definitions, lfirst(cell)), false);
	return sets;
}

static LoggedEnd
describe_end(const KeptSet *kept, Attribute *const *attributes, int count)
{
	LoggedEnd end = {0};
	ListCell *cell;

	foreach(cell, kept->set.definitions)
	{
		const Definition *definition = lfirst(cell);

		if (definition->relid == attributes[0]->collection->source->scope->relid)
			end.monitor = definition->id;
	}
	for (int i = 0; i < count; i++)
	{
		end.attnums = bms_add_member(end.attnums, attributes[i]->field->base.column->attnum);
		end.fields = lappend(end.fields, attributes[i]->field->base.name);
	}
	return end;
}

static void
record_history(const KeptSet *kept, const List *references)
{
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);
		LoggedPair *pair = palloc(sizeof(LoggedPair));

		*pair = (LoggedPair){describe_end(kept, reference->from, reference->key->size),
							 describe_end(kept, reference->key->parts, reference->key->size),
							 reference_kind_name(reference), reference_filter_sql(reference),
							 reference->score};

		/* The filter quotes a value of that column. */
		if (reference->subset.attribute != NULL)
			pair->from.attnums = bms_add_member(
				pair->from.attnums, reference->subset.attribute->field->base.column->attnum);
		pairs = lappend(pairs, pair);
	}
	if (reference_log_record(kept->set.definitions, pairs))
		prune_at = 0;
}

static void
judge_set(void *arg)
{
	KeptSet *kept = arg;
	ReferenceSearch *search = find_kept_references(kept->tables, kept->round->budget);
	MemoryContext caller;
	Catalog catalog;
	List *cells;

	kept->needs_reading = search == NULL;
	if (search == NULL)
		return;
	caller = MemoryContextSwitchTo(search->budget->context);
	cells = report_cells(&reference_report, search->references, NULL);
	catalog = catalog_open(NULL);
	kept->round->written += reference_set_store(&kept->set, cells);
	if (kept->state.has_history)
		record_history(kept, search->references);
	catalog_close(&catalog);
	MemoryContextSwitchTo(caller);
	kept_references_end(search);
}

/* An error that comes of giving way to someone says nothing about the set. */
static void
try_to_judge(KeptSet *kept)
{
	ErrorData *error = subtransaction_try(judge_set, kept, CurrentMemoryContext);

	if (error == NULL)
		return;
	if (is_interruption(error))
		ReThrowError(error);
	ereport(WARNING, errcode(error->sqlerrcode),
			errmsg("cod3 could not keep the references among %d tables: %s",
				   list_length(kept->tables), error->message),
			errdetail("They are computed from the tables until these change."));
	kept->state.has_failed = true;
}

static const SetState *
find_same_state(const SetState *state)
{
	ListCell *cell;

	foreach(cell, committed)
	{
		const SetState *last = lfirst(cell);

		if (last->signature == state->signature && last->version == state->version &&
			last->has_history == state->has_history)
			return last;
	}
	return NULL;
}

static void
note_state(const SetState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	pending = lappend(pending, memcpy(palloc(sizeof(SetState)), state, sizeof(SetState)));
	MemoryContextSwitchTo(caller);
}

/* "published" has the KeptSets whose rows are now current. */
static void
tidy_store(const ReferenceRound *round, const List *published, bool is_complete)
{
	Catalog catalog = catalog_open(NULL);
	TimestampTz now = GetCurrentTimestamp();

	reference_sets_keep(published);
	exported_snapshot_delete(&references_as_monitor);
	if (round->exported_snapshot != NULL && is_complete)
		exported_snapshot_store(&references_as_monitor, round->exported_snapshot, now, 0);
	if (now >= prune_at)
	{
		reference_log_prune();
		prune_at = TimestampTzPlusMilliseconds(now, PRUNE_INTERVAL_MS);
	}
	catalog_close(&catalog);
}

/*
 * Returns false if a set has a new pair, for which tables must be read in another round.  That
 * set's row then stays as it was, so that a standby need not do without.
 */
bool
publish_references(ReferenceRound *round)
{
	Catalog catalog = catalog_open(NULL);
	List *published = NIL;
	bool is_complete = true;
	List *sets;
	List *stored;
	ListCell *cell;

	list_free_deep(pending);
	pending = NIL;
	round->members = unchanged_members(round->members);
	sets = list_sets(round);
	stored = reference_sets_keep(sets);
	catalog_close(&catalog);

	foreach(cell, sets)
	{
		KeptSet *kept = lfirst(cell);
		const SetState *last = find_same_state(&kept->state);

		if (last != NULL && (last->has_failed || list_member_ptr(stored, kept)))
			kept->state = *last;
		else
			try_to_judge(kept);
		if (kept->needs_reading)
			is_complete = false;
		else
			note_state(&kept->state);
		if (!kept->state.has_failed)
			published = lappend(published, kept);
	}
	tidy_store(round, published, is_complete);
	return is_complete;
}

/* To be called once the transaction that published has committed. */
void
references_committed(void)
{
	list_free_deep(committed);
	committed = pending;
	pending = NIL;
}

/*
 * After the server's settings were reloaded, since a failed set or the history may have new limits.
 */
void
references_follow_settings(void)
{
	list_free_deep(committed);
	committed = NIL;
	prune_at = 0;
}
