/*
 * repair_log.c
 *	  Writes, prunes and reads the table cod3.repair.
 *
 * A wrong row arrives anew each time that any of its columns is updated.  Its entry then moves to
 * the end of the log, rather than being repeated.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "settings.h"
#include "store/attnums.h"
#include "store/format.h"
#include "store/redaction.h"
#include "store/repair_log.h"

/* What an entry takes beyond its strings, in the table and its indexes. */
#define ENTRY_OVERHEAD 240

#define NUM_STRINGS 7
#define REPAIR_STRINGS(r) \
	{ \
		&(r)->row_key, &(r)->field, &(r)->found, &(r)->suggested, &(r)->rule, &(r)->change, \
			&(r)->kind \
	}

/* Returns an entry with a copy of the repair.  The set of columns is not copied. */
LogEntry *
log_entry_create(const Repair *repair, Bitmapset *attnums)
{
	LogEntry *entry = palloc(sizeof(LogEntry));
	char **strings[NUM_STRINGS] = REPAIR_STRINGS(&entry->repair);

	*entry = (LogEntry){*repair, GetCurrentTimestamp(), attnums};
	for (int i = 0; i < NUM_STRINGS; i++)
		*strings[i] = *strings[i] != NULL ? pstrdup(*strings[i]) : NULL;
	return entry;
}

void
log_entry_free(LogEntry *entry)
{
	char **strings[NUM_STRINGS] = REPAIR_STRINGS(&entry->repair);

	for (int i = 0; i < NUM_STRINGS; i++)
		if (*strings[i] != NULL)
			pfree(*strings[i]);
	pfree(entry);
}

int64
log_entry_size(const LogEntry *entry)
{
	char *const *strings[NUM_STRINGS] = REPAIR_STRINGS(&entry->repair);
	Size size = ENTRY_OVERHEAD + bms_num_members(entry->attnums) * sizeof(int32);

	for (int i = 0; i < NUM_STRINGS; i++)
		size += *strings[i] != NULL ? strlen(*strings[i]) : 0;
	return (int64) size;
}

static void
insert_entry(const Definition *definition, const LogEntry *entry, int64 position)
{
	const Repair *repair = &entry->repair;
	const char *identity = psprintf("%s %s", repair->field, repair->change);
	uint64 digest =
		hash_bytes_extended((const unsigned char *) identity, (int) strlen(identity), 0);

	catalog_query(
		"INSERT INTO cod3.repair AS r"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, DEFAULT, $14)"
		" ON CONFLICT (monitor, digest) DO UPDATE"
		" SET position = $2, size = $3, seen_at = $5, attnums = $6, row_key = $7, found = $9,"
		" suggested = $10, confidence = $11, rule = $12, kind = $14 WHERE r.format = excluded.format",
		uuid_parameter(&definition->id), bigint_parameter(position),
		bigint_parameter(log_entry_size(entry)), bigint_parameter((int64) digest),
		time_parameter(entry->seen_at), attnums_parameter(entry->attnums),
		text_parameter(repair->row_key), text_parameter(repair->field),
		text_parameter(repair->found), text_parameter(repair->suggested),
		float_parameter(repair->confidence), text_parameter(repair->rule),
		text_parameter(repair->change), text_parameter(repair->kind));
	SPI_freetuptable(SPI_tuptable);
}

static void
prune(const Definition *definition, int64 end)
{
	catalog_query(
		"DELETE FROM cod3.repair WHERE monitor = $1 AND position < coalesce("
		" (SELECT position FROM cod3.repair WHERE monitor = $1 AND position >= $2"
		"  AND seen_at >= $3 ORDER BY position LIMIT 1), $4)",
		uuid_parameter(&definition->id),
		bigint_parameter(end - (int64) cod3_history_max_size * 1024),
		time_parameter(GetCurrentTimestamp() - (int64) cod3_history_retention * USECS_PER_SEC),
		bigint_parameter(end));
}

/* Adds LogEntries, if any, and drops what is past the limits.  Returns the bytes it wrote. */
int64
repair_log_append(const Definition *definition, const List *entries)
{
	List *last = catalog_query(
		"SELECT position + size FROM cod3.repair WHERE monitor = $1 ORDER BY position DESC LIMIT 1",
		uuid_parameter(&definition->id));
	int64 start = last != NIL ? DatumGetInt64(row_datum(linitial(last))) : 0;
	int64 end = start;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 log entry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, entries)
	{
		insert_entry(definition, lfirst(cell), end);
		end += log_entry_size(lfirst(cell));
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (end > 0)
		prune(definition, end);
	return end - start;
}

typedef struct LogReader
{
	List *readable; /* the sets of columns whose entries the caller may see */
	LogVisitor visit;
	void *arg;
} LogReader;

/* Entries differ in their columns only from one build of the monitor to the next. */
static List *
readable_column_sets(const Definition *definition)
{
	Oid relid = definition->relid;
	Catalog catalog = catalog_open(GetActiveSnapshot());
	List *sets = catalog_query("SELECT DISTINCT attnums FROM cod3.repair WHERE monitor = $1",
							   uuid_parameter(&definition->id));
	List *readable = NIL;
	bool withheld = false;
	ListCell *cell;

	foreach(cell, sets)
		lfirst(cell) = row_attnums(lfirst(cell));
	catalog_close(&catalog);
	foreach(cell, sets)
	{
		if (record_is_withheld(relid, lfirst(cell)))
			withheld = true;
		else if (columns_are_readable(relid, lfirst(cell)))
			readable = lappend(readable, lfirst(cell));
	}
	if (withheld)
		redaction_mention(psprintf("earlier repairs of table \"%s\"", definition->table_name));
	return readable;
}

static void
read_entry(void *arg, CatalogRow *row)
{
	const LogReader *reader = arg;
	LogEntry entry = {.attnums = row_attnums(row)};
	char **strings[NUM_STRINGS] = REPAIR_STRINGS(&entry.repair);
	bool readable = false;
	ListCell *cell;

	foreach(cell, reader->readable)
		readable |= bms_equal(lfirst(cell), entry.attnums);
	if (!readable)
		return;
	row_require_format(row);
	for (int i = 0; i < NUM_STRINGS; i++)
		*strings[i] = row_text(row);
	entry.repair.confidence = DatumGetFloat8(row_datum(row));
	entry.seen_at = DatumGetTimestampTz(row_datum(row));
	reader->visit(reader->arg, &entry);
}

/* Visits the entries whose columns the current user may read, oldest first. */
void
repair_log_visit(const Definition *definition, LogVisitor visit, void *arg)
{
	Budget *budget = budget_for_call();
	LogReader reader = {NIL, visit, arg};
	Catalog catalog;

	PushActiveSnapshot(GetLatestSnapshot());
	reader.readable = readable_column_sets(definition);
	catalog = catalog_open(GetActiveSnapshot());
	catalog_stream(budget, read_entry, &reader,
				   "SELECT attnums, format, row_key, field, found, suggested, rule, change, kind,"
				   " confidence, seen_at FROM cod3.repair WHERE monitor = $1 ORDER BY position",
				   uuid_parameter(&definition->id));
	catalog_close(&catalog);
	PopActiveSnapshot();
	budget_release(budget);
}
