/*
 * session.c
 *	  Connects a background process to a database, under settings that it can work with.
 *
 * What postgresql.conf, ALTER DATABASE and ALTER ROLE set is meant for users' sessions, and some of
 * it is up to a database's owner.  An override outranks all three, also after a reload.  Settings
 * that only tune, such as work_mem, are left alone.  So is temp_file_limit, which takes a superuser
 * and must also bind the filters that run here.  The server applies statement_timeout and the idle
 * timeouts only to clients.
 */
#include "compat.h"

#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "utils/guc.h"

#include "pool/session.h"

/* These take effect before connecting, which some of them could prevent. */
static const char *const fixed_settings[][2] = {
	{"client_encoding", "SQL_ASCII"}, /* there is no client, and this needs no conversion */
	{"exit_on_error", "off"},
	{"transaction_timeout", "0"},
	{"lock_timeout", "0"}, /* connecting waits for a command that has locked the database */
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"session_replication_role", "origin"}, /* as a replica, our writes would be discarded */
	{"synchronous_commit", "off"},			/* all that we write can be computed again */
	{"search_path", "pg_catalog, pg_temp"},
	{"row_security", "off"},
	{"restrict_nonsystem_relation_kind", ""},
	{"gin_fuzzy_search_limit", "0"},
	{"zero_damaged_pages", "off"},
	{"bytea_output", "hex"},
	{"vacuum_cost_delay", "0"},

	/* Compiling cannot be interrupted, and a parallel worker would not poll during its scan. */
	{"jit", "off"},
	{"max_parallel_workers_per_gather", "0"},
	{"max_parallel_maintenance_workers", "0"},
	{"force_parallel_mode", "off"},
	{"debug_parallel_query", "off"},
};

/* Some settings exist only in some releases. */
static void
override(const char *name, const char *value)
{
	if (GetConfigOption(name, true, false) != NULL)
		SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
}

/* With InvalidOid, only the shared catalogs can be read. */
void
session_connect(Oid database)
{
	for (size_t i = 0; i < lengthof(fixed_settings); i++)
		override(fixed_settings[i][0], fixed_settings[i][1]);

	/* The output plugin must be found where this library was. */
	override("dynamic_library_path", GetConfigOption("dynamic_library_path", false, false));

	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
	if (!OidIsValid(database))
		return;

	StartTransactionCommand();
	override("session_authorization", GetUserNameFromId(BOOTSTRAP_SUPERUSERID, false));
	override("role", "none");
	override("lock_timeout", "100ms");
	CommitTransactionCommand();
}
