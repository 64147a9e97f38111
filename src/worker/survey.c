/*
 * survey.c
 *	  Looks over a worker's database now and then, for what no commit has announced.
 *
 * Every monitor must have a worker, and every definition the present names of what it uses.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "pool/commit_wakeup.h"
#include "pool/pool.h"
#include "store/catalog.h"
#include "store/renames.h"
#include "store/replication.h"
#include "store/stored_definition.h"
#include "worker/chore.h"
#include "worker/survey.h"
#include "worker/transaction.h"

/* Other workers may have died, or been refused, and a restore may have brought monitors. */
#define SURVEY_MS 5000

/* A session in a template would keep everyone from copying it. */
static bool
database_is_template(void)
{
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	bool template = ((Form_pg_database) GETSTRUCT(row))->datistemplate;

	ReleaseSysCache(row);
	return template;
}

/* Whatever started this worker, all of the database's monitors should run. */
static void
survey_database(void *arg)
{
	static bool warned = false;
	bool installed = worker_transaction_begin(NULL);

	if (database_is_template())
		proc_exit(0);
	if (installed)
	{
		List *definitions = definitions_at_present(InvalidOid);
		ListCell *cell;

		foreach(cell, definitions)
			pool_ensure_served(definition_channel(lfirst(cell)));
		if (definitions != NIL)
			warned = replication_report_publication(warned ? DEBUG1 : WARNING);
	}
	worker_transaction_commit();
}

/* pg_upgrade undoes some of this; see privacy.sql. */
static void
close_side_tables(void *arg)
{
	if (worker_transaction_begin(NULL))
	{
		Catalog catalog = catalog_open(NULL);

		catalog_execute("SELECT cod3.close_side_tables()", NULL, 0);
		catalog_close(&catalog);
	}
	worker_transaction_commit();
}

static void
follow_renames(void *arg)
{
	if (worker_transaction_begin(NULL))
	{
		ListCell *cell;

		foreach(cell, follow_renames_in_database())
			commit_wakeup_note_redefinition(definition_channel(lfirst(cell)));
	}
	worker_transaction_commit();
}

/* The first is due at once.  To be called outside a transaction. */
void
survey_if_due(void)
{
	static Chore survey = {survey_database};
	static Chore catching_up = {follow_renames};
	static TimestampTz due_at = DT_NOBEGIN;

	if (due_at > GetCurrentTimestamp())
		return;
	if (due_at == DT_NOBEGIN)
		run_chore(&(Chore){close_side_tables}, NULL);
	run_chore(&survey, NULL);
	run_chore(&catching_up, NULL);
	due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SURVEY_MS);
}
