/*
 * key_probes.c
 *	  The part of a joint round in which watched foreign keys probe their two tables.
 *
 * It comes when both have taken the changes that the round's snapshot sees; see
 * references/orphan_prober.c.  They have been unlocked since, and the snapshot is still good for
 * them if their layouts are the same.  All locks are only tried.  A key that cannot have them keeps
 * its doubts, and its monitor is not level.
 */
#include "compat.h"

#include "utils/snapmgr.h"

#include "rules/key_index.h"
#include "stages/key_link.h"
#include "worker/key_probes.h"

static bool
is_level(const MonitoredTable *table, const Monitor *monitor)
{
	return table->phase == TABLE_READ && monitor->is_level && monitor_is_built(monitor);
}

bool
table_has_keys_to_probe(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (is_level(table, lfirst(cell)) &&
			key_links_to_probe(((const Monitor *) lfirst(cell))->pipeline) != NIL)
			return true;
	return false;
}

/* Returns NULL unless the link's parent is level. */
static MonitoredTable *
find_parent(const KeyLink *link, const LevelTables *level)
{
	ListCell *cell;

	for (int i = 0; i < level->ntables; i++)
		foreach(cell, level->tables[i]->monitors)
			if (is_level(level->tables[i], lfirst(cell)) &&
				key_link_has_parent_in(link, ((const Monitor *) lfirst(cell))->pipeline))
				return level->tables[i];
	return NULL;
}

static const Layout *
lock_again(const MonitoredTable *table, const LevelTables *level)
{
	const Layout *layout = layout_lock(table->capture->channel, level->capture_function, false);

	if (layout == NULL)
		return NULL;
	PopActiveSnapshot();
	return table_capture_has_layout(table->capture, layout) && try_to_lock_indexes(layout->members)
			   ? layout
			   : NULL;
}

/* Returns false if it had to give way. */
static bool
probe_keys(MonitoredTable *table, Monitor *monitor, const LevelTables *level)
{
	ListCell *cell;

	foreach(cell, key_links_to_probe(monitor->pipeline))
	{
		const MonitoredTable *parent = find_parent(lfirst(cell), level);
		const Layout *layout = parent != NULL ? lock_again(table, level) : NULL;
		const Layout *parent_layout = layout != NULL ? lock_again(parent, level) : NULL;
		bool gave_way;

		if (parent == NULL)
			continue;
		if (parent_layout == NULL)
			return false;
		PushActiveSnapshot(level->snapshot);
		gave_way = !monitor_probe_key(monitor, layout, lfirst(cell), parent_layout);
		PopActiveSnapshot();
		if (!monitor_is_built(monitor))
			return !gave_way;
	}
	return true;
}

void
table_probe_keys(MonitoredTable *table, const LevelTables *level)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (is_level(table, monitor) && !probe_keys(table, monitor, level))
		{
			monitor->is_level = false;
			table->outcome = table_blocked(table, OBSTACLE_LOCK);
		}
	}
}
