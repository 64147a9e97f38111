/*
 * history_scan.c
 *	  Reads a monitor's history, one entry at a time.
 *
 * An entry stores the fields that came before it, and only if it changed them.  So a first pass,
 * from the present backwards, finds the periods.  Only those stay in memory.
 */
#include "compat.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/answer_format.h"
#include "store/attnums.h"
#include "store/format.h"
#include "store/history_scan.h"
#include "support/flat_copy.h"

#define SELECT_ENTRIES \
	"SELECT changed_at, rows, fds, CASE WHEN $3 THEN changes END, CASE WHEN $4 THEN evidence END," \
	" CASE WHEN $5 THEN schema_changes END FROM cod3.history" \
	" WHERE monitor = $1 AND changed_at >= $2 ORDER BY changed_at"

typedef struct EntryWalk
{
	const History *history;
	int period; /* that of the last entry */
	EntryVisitor visit;
	void *arg;
} EntryWalk;

/* Takes an entry that began the earliest period so far, and adds the one before. */
static void
add_period(void *arg, CatalogRow *row)
{
	History *history = arg;
	MemoryContext caller = MemoryContextSwitchTo(history->budget->context);
	Period *later = llast(history->periods);
	Period *period = flat_copy(later);
	Bitmapset *attnums;
	List *names;

	row_require_format(row);
	later->began_at = DatumGetTimestampTz(row_datum(row));
	names = row_names(row);
	if (!row->was_null)
		period->fields = answer_create(names);
	attnums = row_attnums(row);
	if (!row->was_null)
		period->attnums = attnums;
	names = row_names(row);
	if (!row->was_null)
		period->columns = names;
	history->periods = lappend(history->periods, period);
	MemoryContextSwitchTo(caller);
}

/* The current memory context is the budget's.  The periods have no redactions yet. */
History *
history_open(Budget *budget, const Definition *definition, PublishedAnswer *published,
			 TimestampTz since)
{
	History *history = palloc(sizeof(History));
	Period *present = palloc(sizeof(Period));
	List *oldest = catalog_query("SELECT changed_at, changes IS NULL FROM cod3.history"
								 " WHERE monitor = $1 ORDER BY changed_at LIMIT 1",
								 uuid_parameter(&definition->id));

	*present = (Period){DT_NOBEGIN, answer_create(published->fields), published->attnums,
						published->columns};
	*history = (History){budget,
						 definition,
						 published,
						 since,
						 published->published_at,
						 .periods = list_make1(present)};
	if (oldest != NIL)
	{
		history->begins_at = DatumGetTimestampTz(row_datum(linitial(oldest)));
		history->pruned = DatumGetBool(row_datum(linitial(oldest)));
	}
	catalog_stream(
		budget, add_period, history,
		"SELECT format, changed_at, former_fields, former_attnums, former_columns FROM cod3.history"
		" WHERE monitor = $1 AND changed_at >= $2"
		" AND (format <> $3 OR num_nonnulls(former_fields, former_attnums, former_columns) > 0)"
		" ORDER BY changed_at DESC",
		uuid_parameter(&definition->id), time_parameter(since), int_parameter(STORED_FORMAT));
	return history;
}

static const Period *
nth_period(const EntryWalk *walk, int n)
{
	return list_nth(walk->history->periods, n);
}

static void
find_periods(EntryWalk *walk, Entry *entry)
{
	while (nth_period(walk, walk->period)->began_at > entry->changed_at)
		walk->period++;
	while (walk->period > 0 && nth_period(walk, walk->period - 1)->began_at <= entry->changed_at)
		walk->period--;
	entry->after = nth_period(walk, walk->period);
	entry->before = nth_period(walk, walk->period + (entry->after->began_at == entry->changed_at));
}

static void *
row_varlena(CatalogRow *row)
{
	Datum value = row_datum(row);

	return row->was_null ? NULL : PG_DETOAST_DATUM(value);
}

static void
visit_entry(void *arg, CatalogRow *row)
{
	EntryWalk *walk = arg;
	Entry entry;

	entry.changed_at = DatumGetTimestampTz(row_datum(row));
	entry.rows = DatumGetInt64(row_datum(row));
	entry.fds = DatumGetInt64(row_datum(row));
	if (row->was_null)
		entry.fds = NO_DISCOVERY;
	entry.changes = row_varlena(row);
	entry.evidence = row_varlena(row);
	entry.schema_changes = row_names(row);
	find_periods(walk, &entry);
	walk->visit(walk->arg, &entry);
}

static void
walk_entries(EntryWalk *walk, const char *sql, int parts)
{
	const History *history = walk->history;
	Catalog catalog = catalog_open(GetActiveSnapshot());

	catalog_stream(history->budget, visit_entry, walk, sql,
				   uuid_parameter(&history->definition->id), time_parameter(history->since),
				   bool_parameter((parts & ENTRY_CHANGES) != 0),
				   bool_parameter((parts & ENTRY_EVIDENCE) != 0),
				   bool_parameter((parts & ENTRY_SCHEMA_CHANGES) != 0));
	catalog_close(&catalog);
}

/* Oldest first. */
void
history_walk(const History *history, int parts, EntryVisitor visit, void *arg)
{
	walk_entries(&(EntryWalk){history, 0, visit, arg}, SELECT_ENTRIES, parts);
}

void
history_walk_back(const History *history, int parts, EntryVisitor visit, void *arg)
{
	walk_entries(&(EntryWalk){history, 0, visit, arg}, SELECT_ENTRIES " DESC", parts);
}

/* Reads an entry's changes in turn.  *cursor begins at 0.  Returns false after the last. */
bool
entry_next_change(const Entry *entry, int *cursor, EntryChange *change)
{
	StringInfoData packed;
	uint32 kind;

	if (entry->changes == NULL)
		return false;
	packed = unpack_begin(PointerGetDatum(entry->changes));
	packed.cursor = *cursor;
	if (packed.cursor >= packed.len)
		return false;

	kind = unpack_number(&packed, NUM_CHANGES * 2);
	change->change = kind / 2;
	change->period = kind % 2 ? entry->before : entry->after;
	change->rhs = (int) unpack_number(&packed, change->period->fields->nfields);
	unpack_set(&packed, change->period->fields->nfields, change->lhs);
	if (change->change == CHANGE_VIOLATED)
		change->evidence = unpack_number(
			&packed, entry->evidence != NULL ? JB_ROOT_COUNT(entry->evidence) : PG_UINT32_MAX);
	*cursor = packed.cursor;
	return true;
}

/* The two rows that broke a dependency, or NULL for any other change. */
Jsonb *
entry_evidence(const Entry *entry, const EntryChange *change)
{
	JsonbValue *rows;

	if (change->change != CHANGE_VIOLATED || entry->evidence == NULL)
		return NULL;
	rows = getIthJsonbValueFromContainer(&entry->evidence->root, change->evidence);
	if (rows->type == jbvNull)
		return NULL;
	return redact_objects(entry->after->redaction, JsonbValueToJsonb(rows),
						  bms_add_range(NULL, 0, 1));
}
