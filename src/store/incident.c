/*
 * incident.c
 *	  The periods in which watches did not hold: the rows of cod3.incident and their evidence.
 *
 * Incidents change in the transaction that publishes a verdict, and a watch has at most one that is
 * open.  Nothing about them is kept in memory, so a verdict that is published again after a
 * restart, a rebuild or a restore only continues the incident that is there.
 *
 * A table that is dumped must be open to pg_read_all_data, whom row security and dropped columns
 * keep from some of a user's values.  So the evidence has a table of its own, which is not dumped.
 */
#include "compat.h"

#include <math.h>

#include "utils/timestamp.h"

#include "settings.h"
#include "store/attnums.h"
#include "store/catalog.h"
#include "store/incident.h"

/* What an incident takes beyond its evidence and note, in the two tables and their indexes. */
#define INCIDENT_OVERHEAD 320

typedef struct IncidentScan
{
	IncidentVisitor visit;
	void *arg;
} IncidentScan;

static void
open_incident(const pg_uuid_t *watch, TimestampTz at)
{
	catalog_query("INSERT INTO cod3.incident (watch, opened_at, monitor)"
				  " SELECT id, $2, monitor FROM cod3.watch WHERE id = $1 ON CONFLICT DO NOTHING",
				  uuid_parameter(watch), time_parameter(at));
}

static void
close_incident(const pg_uuid_t *watch, TimestampTz at)
{
	List *closed = catalog_query(
		"UPDATE cod3.incident i SET closed_at = greatest($2, opened_at),"
		" position = $3 + coalesce(octet_length(note), 0)"
		"  + coalesce((SELECT octet_length(evidence::text) FROM cod3.incident_evidence e"
		"   WHERE (e.watch, e.opened_at) = (i.watch, i.opened_at)), 0)"
		"  + coalesce((SELECT max(position) FROM cod3.incident WHERE monitor = i.monitor), 0)"
		" WHERE watch = $1 AND closed_at IS NULL RETURNING monitor",
		uuid_parameter(watch), time_parameter(at), bigint_parameter(INCIDENT_OVERHEAD));

	if (closed != NIL)
		incidents_prune(DatumGetUUIDP(row_datum(linitial(closed))));
}

/*
 * The rows that would have to go.  The violating rows would not do: one stray value makes a whole
 * group violate, and a thousand more in that group would not double it.
 */
static int64
count_violations(const Verdict *verdict)
{
	return verdict->has_error ? llround(verdict->error * (double) verdict->rows_checked) : 0;
}

/* Records a false verdict in the open incident.  Returns whether listeners must hear of it. */
static bool
record_verdict(const pg_uuid_t *watch, const Verdict *verdict)
{
	List *rows = catalog_query(
		"WITH present AS MATERIALIZED ("
		"  SELECT opened_at, acknowledged_by, announced, $3 >= 2 * announced AND $3 > 0 AS doubled,"
		"   ARRAY(SELECT unnest(attnums) FROM cod3.answer a WHERE a.monitor = i.monitor"
		"    UNION SELECT unnest($5) ORDER BY 1) AS attnums"
		"  FROM cod3.incident i LEFT JOIN cod3.incident_evidence USING (watch, opened_at)"
		"  WHERE watch = $1 AND closed_at IS NULL),"
		" worst AS (UPDATE cod3.incident SET worst_error = $2"
		"  WHERE watch = $1 AND closed_at IS NULL AND $2 > coalesce(worst_error, -1)),"
		" stored AS (INSERT INTO cod3.incident_evidence AS e"
		"  SELECT $1, opened_at, $4::jsonb, attnums,"
		"   CASE WHEN doubled OR announced IS NULL THEN $3 ELSE announced END"
		"  FROM present ON CONFLICT (watch, opened_at) DO UPDATE"
		"  SET evidence = excluded.evidence, attnums = excluded.attnums, announced = excluded.announced"
		"  WHERE e IS DISTINCT FROM excluded)"
		" SELECT FROM present WHERE doubled AND acknowledged_by IS NULL",
		uuid_parameter(watch), null_unless(verdict->has_error, float_parameter(verdict->error)),
		bigint_parameter(count_violations(verdict)), text_parameter(verdict->evidence),
		attnums_parameter(verdict->attnums));

	return rows != NIL;
}

/*
 * Takes a verdict that has just been stored, and its time.  Returns whether the violations of an
 * incident that nobody has acknowledged have doubled.
 */
bool
incident_follow_verdict(const pg_uuid_t *watch, const Verdict *verdict, WatchState before,
						TimestampTz at)
{
	bool is_broken = verdict->known && !verdict->holds;

	if (before.had_open_incident && verdict->known && verdict->holds)
		close_incident(watch, at);
	if (!before.had_open_incident && (is_broken || (!verdict->known && before.held)))
		open_incident(watch, at);
	return is_broken && record_verdict(watch, verdict);
}

bool
incident_is_open(const pg_uuid_t *watch)
{
	return catalog_query("SELECT FROM cod3.incident WHERE watch = $1 AND closed_at IS NULL",
						 uuid_parameter(watch)) != NIL;
}

/* Returns false if no incident is open.  Without a note, an earlier one stays. */
bool
incident_acknowledge(const pg_uuid_t *watch, const char *role, const char *note)
{
	return catalog_query("UPDATE cod3.incident SET acknowledged_by = $2, note = coalesce($3, note)"
						 " WHERE watch = $1 AND closed_at IS NULL RETURNING true",
						 uuid_parameter(watch), text_parameter(role), text_parameter(note)) != NIL;
}

static void
visit_row(void *arg, CatalogRow *row)
{
	const IncidentScan *scan = arg;
	Incident incident;

	incident.opened_at = DatumGetTimestampTz(row_datum(row));
	incident.closed_at = DatumGetTimestampTz(row_datum(row));
	incident.is_open = row->was_null;
	incident.worst_error = DatumGetFloat8(row_datum(row));
	incident.has_error = !row->was_null;
	incident.acknowledged_by = row_text(row);
	incident.note = row_text(row);
	incident.evidence = row_text(row);
	incident.attnums = row_attnums(row);
	scan->visit(scan->arg, &incident);
}

/* Visits a watch's incidents, the oldest first. */
void
incidents_visit(const pg_uuid_t *watch, Budget *budget, IncidentVisitor visit, void *arg)
{
	IncidentScan scan = {visit, arg};

	catalog_stream(budget, visit_row, &scan,
				   "SELECT opened_at, closed_at, worst_error, acknowledged_by::text, note,"
				   " evidence::text, attnums"
				   " FROM cod3.incident LEFT JOIN cod3.incident_evidence USING (watch, opened_at)"
				   " WHERE watch = $1 ORDER BY opened_at",
				   uuid_parameter(watch));
}

/* Drops the closed incidents that are too old, or too far from the last.  It reads only those. */
void
incidents_prune(const pg_uuid_t *monitor)
{
	catalog_query(
		"WITH bound AS MATERIALIZED ("
		"  SELECT max(position) AS last FROM cod3.incident WHERE monitor = $1),"
		" dropped AS (DELETE FROM cod3.incident WHERE monitor = $1 AND position < coalesce("
		"  (SELECT position FROM cod3.incident WHERE monitor = $1 AND closed_at >= $2"
		"   AND position > (TABLE bound) - $3 ORDER BY position LIMIT 1), (TABLE bound) + 1)"
		"  RETURNING watch, opened_at)"
		" DELETE FROM cod3.incident_evidence WHERE (watch, opened_at) IN (TABLE dropped)",
		uuid_parameter(monitor),
		time_parameter(GetCurrentTimestamp() - (int64) cod3_history_retention * USECS_PER_SEC),
		bigint_parameter((int64) cod3_history_max_size * 1024));
}

/*
 * For a watch whose verdict has been deleted.  That may have waited for its withdrawal, and only a
 * new snapshot sees the incident that this opened.
 */
void
incidents_delete(const pg_uuid_t *watch)
{
	Catalog catalog = catalog_open(NULL);

	catalog_query("WITH evidence AS (DELETE FROM cod3.incident_evidence WHERE watch = $1)"
				  " DELETE FROM cod3.incident WHERE watch = $1",
				  uuid_parameter(watch));
	catalog_close(&catalog);
}
