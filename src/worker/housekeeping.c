/*
 * housekeeping.c
 *	  Vacuums the extension's tables, which turn over too fast to wait for autovacuum.
 *
 * Giving space back to the file system takes a lock that writers to the queue would meet, so that
 * waits for a lull.
 */
#include "compat.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/vacuum.h"
#include "nodes/makefuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "extension.h"
#include "settings.h"
#include "worker/housekeeping.h"

#define MAX_GARBAGE ((int64) 16 << 20)
#define LULL_MS 10000

/* Less than this leaves too little space behind to be worth a vacuum in a lull. */
#define MIN_GARBAGE_TO_SHRINK ((int64) 1 << 20)

static const char *const tables[] = {
	"queue",
	"answer",
	"left_sides",
	"schema",
	"history",
	"verdict",
	"slide",
	"repair",
	"report",
	"reference_set",
	"reference_period",
	"incident",
	"incident_evidence",
};

static int64 unvacuumed;
static int64 unshrunk;
static TimestampTz last_garbage_at;

void
housekeeping_note_garbage(int64 bytes)
{
	if (bytes == 0)
		return;
	unvacuumed += bytes;
	unshrunk += bytes;
	last_garbage_at = GetCurrentTimestamp();
}

static bool
has_much_garbage(void)
{
	return unvacuumed >= Min(MAX_GARBAGE, (int64) cod3_max_queue_size * 1024 / 4);
}

TimestampTz
housekeeping_due_at(void)
{
	if (has_much_garbage())
		return DT_NOBEGIN;
	return unshrunk >= MIN_GARBAGE_TO_SHRINK ? TimestampTzPlusMilliseconds(last_garbage_at, LULL_MS)
											 : DT_NOEND;
}

static VacuumStmt *
make_statement(bool shrink)
{
	VacuumStmt *statement = makeNode(VacuumStmt);

	for (size_t i = 0; i < lengthof(tables); i++)
		statement->rels =
			lappend(statement->rels,
					makeVacuumRelation(
						NULL, get_relname_relid(tables[i], get_namespace_oid("cod3", false)), NIL));
	statement->is_vacuumcmd = true;
	statement->options = list_make3(makeDefElem("skip_locked", NULL, -1),
									makeDefElem("index_cleanup", (Node *) makeString("on"), -1),
									makeDefElem("truncate", (Node *) makeInteger(shrink), -1));
	return statement;
}

/* To be called outside a transaction, when it is due. */
void
housekeeping_run(void)
{
	bool shrink = !has_much_garbage();
	Extension extension;

	unvacuumed = 0;
	if (shrink)
		unshrunk = 0;

	/* VACUUM spans transactions, in memory that is a portal's, and a worker has no portal. */
	if (PortalContext == NULL)
		PortalContext =
			AllocSetContextCreate(TopMemoryContext, "cod3 vacuum", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(PortalContext);

	pgstat_report_activity(STATE_RUNNING, "cod3: vacuuming");
	StartTransactionCommand();
	if (extension_find(&extension))
	{
		MemoryContextSwitchTo(PortalContext);
		ExecVacuum(make_parsestate(NULL), make_statement(shrink), true);
	}
	CommitTransactionCommand();
}
