/*
 * reference_log.c
 *	  The table cod3.reference_period, which says when each pair was gained and lost.
 *
 * The periods that have not ended are the pairs as last recorded.  A new answer is compared with
 * those, so a rebuild or a restart records only real differences.  They stay however old they are,
 * although their gain is then no longer shown.
 *
 * A row belongs to two monitors.  Whoever deletes rows passes over those that another is deleting.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "settings.h"
#include "store/attnums.h"
#include "store/reference_log.h"

#define PAIR_COLUMNS \
	"from_monitor, from_attnums, from_fields, to_monitor, to_attnums, to_fields, kind, from_filter, score"

static LoggedEnd
read_end(CatalogRow *row)
{
	LoggedEnd end = {*DatumGetUUIDP(row_datum(row))};

	end.attnums = row_attnums(row);
	end.fields = row_names(row);
	return end;
}

/* Reads PAIR_COLUMNS. */
static LoggedPair
read_pair(CatalogRow *row)
{
	LoggedPair pair = {read_end(row)};

	pair.to = read_end(row);
	pair.kind = row_text(row);
	pair.filter = row_text(row);
	pair.score = DatumGetFloat8(row_datum(row));
	return pair;
}

static bool
is_same_end(const LoggedEnd *a, const LoggedEnd *b)
{
	return memcmp(&a->monitor, &b->monitor, sizeof(pg_uuid_t)) == 0 &&
		   bms_equal(a->attnums, b->attnums) && same_names(a->fields, b->fields);
}

/* If the list has the pair, takes it off and returns true. */
static bool
take_pair(List **pairs, const LoggedPair *pair)
{
	ListCell *cell;

	foreach(cell, *pairs)
	{
		const LoggedPair *other = lfirst(cell);

		if (is_same_end(&pair->from, &other->from) && is_same_end(&pair->to, &other->to) &&
			strcmp(pair->kind, other->kind) == 0 &&
			(pair->filter == NULL || other->filter == NULL
				 ? pair->filter == other->filter
				 : strcmp(pair->filter, other->filter) == 0))
		{
			*pairs = list_delete_cell(*pairs, cell);
			return true;
		}
	}
	return false;
}

static bool
is_among(const List *definitions, const LoggedEnd *end)
{
	ListCell *cell;

	foreach(cell, definitions)
		if (memcmp(&((const Definition *) lfirst(cell))->id, &end->monitor, sizeof(pg_uuid_t)) == 0)
			return true;
	return false;
}

/*
 * Records that these LoggedPairs, and no others, are now the references among some monitors.
 * Returns whether that is a change.
 */
bool
reference_log_record(const List *definitions, const List *pairs)
{
	Parameter now = time_parameter(GetCurrentTimestamp());
	List *gained = list_copy(pairs);
	bool has_lost = false;
	ListCell *cell;

	foreach(cell, catalog_execute("SELECT id, " PAIR_COLUMNS
								  " FROM cod3.reference_period WHERE lost_at IS NULL",
								  NULL, 0))
	{
		Datum id = row_datum(lfirst(cell));
		LoggedPair pair = read_pair(lfirst(cell));

		if (take_pair(&gained, &pair) || !is_among(definitions, &pair.from) ||
			!is_among(definitions, &pair.to))
			continue;
		has_lost = true;
		catalog_query("UPDATE cod3.reference_period"
					  " SET lost_at = greatest($2, gained_at + '1 microsecond') WHERE id = $1",
					  uuid_parameter(DatumGetUUIDP(id)), now);
	}
	foreach(cell, gained)
	{
		const LoggedPair *pair = lfirst(cell);

		catalog_query("INSERT INTO cod3.reference_period (id, gained_at, " PAIR_COLUMNS ")"
					  " VALUES (gen_random_uuid(), $1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
					  now, uuid_parameter(&pair->from.monitor),
					  attnums_parameter(pair->from.attnums), names_parameter(pair->from.fields),
					  uuid_parameter(&pair->to.monitor), attnums_parameter(pair->to.attnums),
					  names_parameter(pair->to.fields), text_parameter(pair->kind),
					  text_parameter(pair->filter), float_parameter(pair->score));
	}
	return has_lost || gained != NIL;
}

/*
 * Drops the changes that are too old or too far from the end, and the periods of no monitor.  A
 * period that ends at the cut stays without its contents, to show where that is.
 */
void
reference_log_prune(void)
{
	catalog_query(
		"WITH change AS (SELECT at, sum(pg_column_size(p) / 2) OVER (ORDER BY at DESC) AS size"
		"  FROM cod3.reference_period p, unnest(ARRAY[gained_at, lost_at]) at WHERE at IS NOT NULL),"
		" cut AS (SELECT max(at) AS at FROM change WHERE at < $1 OR size > $2),"
		" kept AS (SELECT id FROM cod3.monitor WHERE refs),"
		" old AS (SELECT id, at, at = lost_at AS is_last, lost_at < at OR NOT is_kept AS is_gone"
		"  FROM cod3.reference_period p, cut, LATERAL (SELECT from_monitor IN (TABLE kept)"
		"   AND to_monitor IN (TABLE kept)) k (is_kept)"
		"  WHERE (gained_at <= at AND dropped_until IS NULL) OR NOT is_kept"
		"   OR lost_at < at OR (lost_at = at AND dropped_until < at) FOR UPDATE OF p SKIP LOCKED),"
		" gone AS (DELETE FROM cod3.reference_period WHERE id IN (SELECT id FROM old WHERE is_gone))"
		" UPDATE cod3.reference_period p SET dropped_until = CASE WHEN is_last THEN at ELSE gained_at END,"
		"  from_fields = CASE WHEN is_last THEN '{}' ELSE from_fields END,"
		"  to_fields = CASE WHEN is_last THEN '{}' ELSE to_fields END,"
		"  from_filter = CASE WHEN is_last THEN NULL ELSE from_filter END"
		" FROM old WHERE p.id = old.id AND is_gone IS NOT TRUE",
		time_parameter(GetCurrentTimestamp() - (int64) cod3_history_retention * USECS_PER_SEC),
		bigint_parameter((int64) cod3_history_max_size * 1024));
}

/* The time of the last change that has been dropped, or DT_NOBEGIN. */
TimestampTz
reference_log_start(void)
{
	List *rows = catalog_execute(
		"SELECT coalesce(max(dropped_until), '-infinity') FROM cod3.reference_period", NULL, 0);

	return DatumGetTimestampTz(row_datum(linitial(rows)));
}

/* Removes the pairs that begin or end at a monitor's table. */
void
reference_log_delete(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.reference_period WHERE id = ANY (ARRAY("
				  " SELECT id FROM cod3.reference_period WHERE $1 IN (from_monitor, to_monitor)"
				  " FOR UPDATE SKIP LOCKED))",
				  uuid_parameter(&definition->id));
}

typedef struct LogReader
{
	Budget *budget;
	List *changes;
} LogReader;

static void
read_change(void *arg, CatalogRow *row)
{
	LogReader *reader = arg;
	MemoryContext caller = MemoryContextSwitchTo(reader->budget->context);
	PairChange *change = palloc(sizeof(PairChange));

	change->changed_at = DatumGetTimestampTz(row_datum(row));
	change->is_gain = DatumGetBool(row_datum(row));
	change->pair = read_pair(row);
	reader->changes = lappend(reader->changes, change);
	MemoryContextSwitchTo(caller);
}

/*
 * Returns the PairChanges after a time that is not before the start, oldest first, in the budget's
 * memory.
 */
List *
reference_log_read(TimestampTz since, Budget *budget)
{
	LogReader reader = {budget};

	catalog_stream(budget, read_change, &reader,
				   "SELECT at, is_gain, " PAIR_COLUMNS " FROM cod3.reference_period,"
				   " LATERAL (VALUES (gained_at, true), (lost_at, false)) change (at, is_gain)"
				   " WHERE at > $1 ORDER BY at, is_gain, score DESC, from_fields, to_fields",
				   time_parameter(since));
	return reader.changes;
}
