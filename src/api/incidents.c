/*
 * incidents.c
 *	  The view cod3_incidents, and cod3_acknowledge.
 */
#include "compat.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/monitor_changes.h"
#include "api/results.h"
#include "api/watches.h"
#include "references/foreign_key.h"
#include "store/catalog.h"
#include "store/incident.h"
#include "store/redaction.h"
#include "store/stored_definition.h"

SQL_FUNCTION(cod3_incidents);
SQL_FUNCTION(cod3_acknowledge);

/* A note is kept for as long as its incident, and is read with every row of the view. */
#define MAX_NOTE_BYTES 8000

enum
{
	ARG_REL,
	ARG_NAME,
	ARG_NOTE
};

/* The listing of one watch's incidents. */
typedef struct IncidentListing
{
	Results *results;
	Oid reader;
	Oid relid;
	const Watch *watch;
	bool has_withheld; /* evidence, for a dropped column */
} IncidentListing;

/* Nobody can have a privilege on a parent that is gone, and an orphan tells what it lacked. */
static bool
has_lost_parent(const Watch *watch)
{
	return rule_kind_of(watch->rule) == &foreign_key_rule_kind && !OidIsValid(watch->parent);
}

/* The catalog is open, and the privileges that count are the reader's. */
static void
put_incident(void *arg, const Incident *incident)
{
	IncidentListing *listing = arg;
	Results *results = listing->results;
	Identity identity = identity_assume(listing->reader);
	bool is_visible =
		bms_is_empty(incident->attnums) || columns_are_readable(listing->relid, incident->attnums);
	bool is_withheld = record_is_withheld(listing->relid, incident->attnums) ||
					   (has_lost_parent(listing->watch) && !superuser());

	identity_restore(&identity);
	if (!is_visible)
		return;
	listing->has_withheld |= is_withheld && incident->evidence != NULL;
	results_put(results, ObjectIdGetDatum(listing->relid));
	results_put_text(results, listing->watch->name);
	results_put_text(results, listing->watch->rule);
	results_put_text(results, severity_names[listing->watch->severity]);
	results_put(results, TimestampTzGetDatum(incident->opened_at));
	results_put_nullable(results, TimestampTzGetDatum(incident->closed_at), incident->is_open);
	results_put_nullable(results, Float8GetDatum(incident->worst_error), !incident->has_error);
	results_put_json(results, is_withheld ? NULL : incident->evidence);
	results_put_text(results, incident->acknowledged_by);
	results_put_text(results, incident->note);
}

static void
list_incidents(Results *results, Budget *budget, const Definition *definition, const Watch *watch)
{
	IncidentListing listing = {results, GetUserId(), definition->relid, watch};
	Catalog catalog = catalog_open(NULL);

	incidents_visit(&watch->id, budget, put_incident, &listing);
	catalog_close(&catalog);
	if (listing.has_withheld)
		redaction_mention(psprintf("the evidence of watch \"%s\"", watch->name));
}

/* Like cod3_watches, this starts the workers that are missing, without which nothing would open. */
Datum
cod3_incidents(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 10);
	Budget *budget = budget_for_call();
	int nunknown = count_watches_without_verdict();
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions_with_watches())
	{
		const Definition *definition = lfirst(monitor);

		foreach(cell, definition->watches)
			if (definition_shows_watch(definition, lfirst(cell)) &&
				watch_parent_is_readable(lfirst(cell)))
				list_incidents(results, budget, definition, lfirst(cell));
	}
	budget_release(budget);

	/* A watch that never held, or has no worker, opens no incident, and that is no good news. */
	if (nunknown > 0)
		ereport(
			NOTICE,
			errmsg_plural("%d watch has no verdict", "%d watches have no verdict", nunknown,
						  nunknown),
			errhint(
				"The view cod3_watches says why. Once a watch is committed, cod3_sync() waits for its first verdict."));
	return (Datum) 0;
}

/* The lock on the definitions keeps the worker away from the incident's locked row. */
Datum
cod3_acknowledge(PG_FUNCTION_ARGS)
{
	const char *name = required_text_argument(fcinfo, ARG_NAME);
	const char *note = text_argument(fcinfo, ARG_NOTE, NULL);
	const char *role = GetUserNameFromId(GetUserId(), false);
	Relation rel = open_table_for_change(relation_argument(fcinfo, ARG_REL), AccessShareLock);
	Catalog catalog;

	if (note != NULL && strlen(note) > MAX_NOTE_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a note cannot be longer than %d bytes", MAX_NOTE_BYTES),
				errhint("Refer to a longer text by its address."));
	catalog = catalog_open(NULL);
	if (!incident_acknowledge(&require_table_watch(rel, name)->id, role, note))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("watch \"%s\" has no open incident", name),
				errhint("In the view cod3_incidents, those that are open have no closed_at."));
	catalog_close(&catalog);
	relation_close(rel, NoLock);
	PG_RETURN_VOID();
}
