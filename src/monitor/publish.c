/*
 * publish.c
 *	  Writes a monitor's answer, or its error, where readers find it.
 *
 * Only what differs from the stored answer is written, so a monitor whose answer stands still
 * writes no WAL, and neither does a rebuild that finds the same answer.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "monitor/answer_format.h"
#include "monitor/catalog.h"
#include "monitor/publish.h"
#include "monitor/published.h"

static bool
rhs_may_differ(const Monitor *monitor, int rhs)
{
	return monitor->published_versions == NULL ||
		   monitor->published_generation != monitor->discovery->generation ||
		   monitor->published_versions[rhs] != engine_version(monitor->discovery->engine, rhs);
}

bool
publish_is_needed(const Monitor *monitor)
{
	if (monitor->error != NULL)
		return !monitor->error_published;
	for (int rhs = 0; monitor->discovery != NULL && rhs <= monitor->discovery->encoder->nfields;
		 rhs++)
		if (rhs_may_differ(monitor, rhs))
			return true;
	return false;
}

/* The last answer stays in place, for the next one to be compared with. */
static void
publish_error(const Monitor *monitor)
{
	ErrorData *error = monitor->error;
	List *parts = list_make4(pstrdup(unpack_sql_state(error->sqlerrcode)), error->message,
							 error->detail, error->hint);

	catalog_query("INSERT INTO cod3.answer AS a VALUES ($1, $2, $3, '{}', '{}', 0, 0, $4)"
				  " ON CONFLICT (monitor) DO UPDATE SET revision = $2, error = $4"
				  " WHERE (a.revision, a.error) IS DISTINCT FROM ($2, $4)",
				  uuid_parameter(&monitor->definition->id),
				  int_parameter(monitor->definition->revision),
				  time_parameter(GetCurrentTimestamp()), names_parameter(parts));
}

/* Returns whether the stored list differed. */
static bool
store_left_sides(const Monitor *monitor, int rhs)
{
	bytea *sides = pack_set_list(engine_left_sides(monitor->discovery->engine, rhs));
	List *written = catalog_query(
		"INSERT INTO cod3.left_sides SELECT $1, $2, $3 WHERE NOT EXISTS"
		" (SELECT FROM cod3.left_sides WHERE monitor = $1 AND rhs = $2 AND sides = $3)"
		" ON CONFLICT (monitor, rhs) DO UPDATE SET sides = $3 RETURNING rhs",
		uuid_parameter(&monitor->definition->id), int_parameter(rhs), bytea_parameter(sides));

	pfree(sides);
	return written != NIL;
}

static void
publish_answer(const Monitor *monitor)
{
	const Definition *definition = monitor->definition;
	const Encoder *encoder = monitor->discovery->encoder;
	EngineStats stats = engine_stats(monitor->discovery->engine);
	bool changed = false;

	for (int rhs = 0; rhs <= encoder->nfields; rhs++)
		if (rhs_may_differ(monitor, rhs))
			changed |= store_left_sides(monitor, rhs);
	catalog_query("DELETE FROM cod3.left_sides WHERE monitor = $1 AND rhs > $2",
				  uuid_parameter(&definition->id), int_parameter(encoder->nfields));

	catalog_query(
		"INSERT INTO cod3.answer SELECT $1, $2, $3, $4, $5, $6, $7 WHERE $8 OR NOT EXISTS"
		" (SELECT FROM cod3.answer WHERE monitor = $1 AND revision = $2 AND columns = $4"
		"  AND fields = $5 AND error IS NULL)"
		" ON CONFLICT (monitor) DO UPDATE SET revision = $2, published_at = $3, columns = $4,"
		"  fields = $5, rows = $6, fds = $7, error = NULL",
		uuid_parameter(&definition->id), int_parameter(definition->revision),
		time_parameter(GetCurrentTimestamp()), names_parameter(monitor->columns),
		names_parameter(discovery_fields(monitor->discovery)), bigint_parameter(stats.rows),
		bigint_parameter((int64) stats.dependencies), bool_parameter(changed));
}

/* Needs an open catalog, and the table's definitions held still. */
void
publish_monitor(Monitor *monitor)
{
	if (!definition_is_current(monitor->definition))
		return;
	if (monitor->error != NULL)
		publish_error(monitor);
	else
		publish_answer(monitor);
}

/* To be called once the transaction that published has committed. */
void
publish_committed(Monitor *monitor)
{
	int nfields;

	monitor->error_published = true;
	if (monitor->discovery == NULL)
		return;
	nfields = monitor->discovery->encoder->nfields;
	monitor->published_versions =
		budget_resize(monitor->budget, monitor->published_versions, (nfields + 1) * sizeof(uint64));
	for (int rhs = 0; rhs <= nfields; rhs++)
		monitor->published_versions[rhs] = engine_version(monitor->discovery->engine, rhs);
	monitor->published_generation = monitor->discovery->generation;
}
