/*
 * replication.c
 *	  Keeps the private tables from troubling logical replication.
 *
 * A publication FOR ALL TABLES includes them.  A subscriber that lacks them then stops at the
 * first row, and one that has them would mix another server's monitors with its own.
 */
#include "compat.h"

#include "commands/trigger.h"
#include "replication/logicalworker.h"

#include "settings.h"
#include "store/catalog.h"
#include "store/replication.h"

SQL_FUNCTION(cod3_discard_replicated);

/* Reports, at a level, a publication of the private tables.  Returns whether it did. */
bool
replication_report_publication(int level)
{
	Catalog catalog;
	List *rows;
	char *name;

	if (cod3_allow_publication)
		return false;
	catalog = catalog_open(NULL);
	rows = catalog_execute("SELECT pubname::text FROM pg_publication p WHERE puballtables OR EXISTS"
						   " (SELECT FROM pg_publication_namespace"
						   "  WHERE pnpubid = p.oid AND pnnspid = 'cod3'::regnamespace) ORDER BY 1",
						   NULL, 0);
	name = rows != NIL ? row_text(linitial(rows)) : NULL;
	catalog_close(&catalog);
	if (name != NULL)
		ereport(
			level, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("publication \"%s\" includes the tables of cod3", name),
			errdetail(
				"Once a monitor writes to them, a subscriber that lacks them stops replicating."),
			errhint(
				"Publish only your own tables or schemas, or create the extension on every subscriber and turn on \"cod3.allow_publication\"."));
	return name != NULL;
}

/* It also fires for users who set session_replication_role, and must let their rows pass. */
Datum
cod3_discard_replicated(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("cod3.discard_replicated() can only run as a trigger"));
	if (IsLogicalWorker())
		return PointerGetDatum(NULL);
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(data->tg_event) ? data->tg_newtuple
																   : data->tg_trigtuple);
}
