/*
 * repair_log.c
 *	  Writes, prunes and reads the table cod3.repair.
 *
 * A wrong row arrives anew each time that any of its columns is updated.  Its entry then moves to
 * the end of the log, rather than being repeated.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "monitor/repair_log.h"
#include "registry/attnums.h"
#include "settings.h"

/* What an entry takes beyond its strings, in the table and its indexes. */
#define ENTRY_OVERHEAD 240

#define NUM_STRINGS 6
#define REPAIR_STRINGS(r) \
	{ \
		&(r)->row_key, &(r)->field, &(r)->found, &(r)->suggested, &(r)->rule, &(r)->change \
	}

/* Copies the repair, but not the set. */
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

	catalog_query("INSERT INTO cod3.repair"
				  " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
				  " ON CONFLICT (monitor, digest) DO UPDATE"
				  " SET position = $2, size = $3, seen_at = $5, confidence = $11",
				  uuid_parameter(&definition->id), bigint_parameter(position),
				  bigint_parameter(log_entry_size(entry)), bigint_parameter((int64) digest),
				  time_parameter(entry->seen_at), attnums_parameter(entry->attnums),
				  text_parameter(repair->row_key), text_parameter(repair->field),
				  text_parameter(repair->found), text_parameter(repair->suggested),
				  float_parameter(repair->confidence), text_parameter(repair->rule),
				  text_parameter(repair->change));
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

/* LogEntries, oldest first. */
List *
repair_log_read(const Definition *definition)
{
	List *entries = catalog_query(
		"SELECT row_key, field, found, suggested, rule, change, confidence, seen_at, attnums"
		" FROM cod3.repair WHERE monitor = $1 ORDER BY position",
		uuid_parameter(&definition->id));
	ListCell *cell;

	foreach(cell, entries)
	{
		CatalogRow *row = lfirst(cell);
		LogEntry *entry = palloc0(sizeof(LogEntry));
		char **strings[NUM_STRINGS] = REPAIR_STRINGS(&entry->repair);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < NUM_STRINGS; i++)
			*strings[i] = row_text(row);
		entry->repair.confidence = DatumGetFloat8(row_datum(row));
		entry->seen_at = DatumGetTimestampTz(row_datum(row));
		entry->attnums = row_attnums(row);
		lfirst(cell) = entry;
	}
	return entries;
}
