/*
 * definition_lookup.c
 *	  Finds the monitor or the watch that a call means.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "store/definition_lookup.h"
#include "store/stored_definition.h"

static int
hint_monitor_names(const List *definitions, bool needs_monitor)
{
	StringInfoData names;
	ListCell *cell;

	if (definitions == NIL)
		return errhint("The relation has no monitor. Create one with cod3_attach().");
	initStringInfo(&names);
	foreach(cell, definitions)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 quote_literal_cstr(((Definition *) lfirst(cell))->name));
	if (needs_monitor)
		return errhint("Pass one of these as \"monitor\": %s.", names.data);
	return errhint("Pass one of these as \"monitor\": %s. For the whole table, pass ''.",
				   names.data);
}

/*
 * A NULL name means the default monitor, or else the only one, and returns NULL if the table has
 * none.  It never means a key monitor, or one of cod3_guard.
 */
static Definition *
choose_definition(Oid relid, const char *name, bool needs_monitor)
{
	List *definitions = definitions_at_present(relid);
	ListCell *cell;

	foreach(cell, definitions)
	{
		Definition *definition = lfirst(cell);

		if (strcmp(definition->name, name != NULL ? name : DEFAULT_MONITOR) == 0)
			return definition;
		if ((definition->is_key || definition->is_guard) && name == NULL)
			definitions = foreach_delete_current(definitions, cell);
	}

	if (name != NULL && name[0] == '\0')
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("this call needs a monitor of relation \"%s\"", get_rel_name(relid)),
			errdetail(
				"The empty name reads the whole table as if it had no monitor, but this call is about a monitor or what one has kept."),
			hint_monitor_names(definitions, needs_monitor));
	if (name != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("relation \"%s\" has no monitor \"%s\"", get_rel_name(relid), name),
				hint_monitor_names(definitions, needs_monitor));
	if (list_length(definitions) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("relation \"%s\" has several monitors, and none is the default",
					   get_rel_name(relid)),
				hint_monitor_names(definitions, needs_monitor));
	return definitions != NIL ? linitial(definitions) : NULL;
}

/*
 * The monitor that a call means, or NULL if the call is about the whole table.  That is so if the
 * table has no monitor, and for the empty name, which no monitor can have.
 */
Definition *
definition_find(Oid relid, const char *name)
{
	return name != NULL && name[0] == '\0' ? NULL : choose_definition(relid, name, false);
}

/* The same for a call that cannot do without a monitor. */
Definition *
definition_require(Oid relid, const char *name)
{
	Definition *definition = choose_definition(relid, name, true);
	const Definition *guard =
		definition == NULL ? definitions_find_guard(definitions_at_present(relid)) : NULL;

	if (guard != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("relation \"%s\" has no monitor of your own", get_rel_name(relid)),
			errhint(
				"Pass monitor => %s for that of cod3_guard(), or create one with cod3_attach().",
				quote_literal_cstr(guard->name)));
	if (definition == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("relation \"%s\" has no monitor", get_rel_name(relid)),
				errhint("Create one with cod3_attach()."));
	return definition;
}

/* A name is unique in its table.  "monitor", unless NULL, gets the name of the watch's monitor. */
Watch *
definitions_find_watch(Oid relid, const char *name, const char **monitor)
{
	ListCell *item;
	ListCell *cell;

	foreach(item, definitions_of_table(relid))
	{
		const Definition *definition = lfirst(item);

		foreach(cell, watches_of(&definition->id))
		{
			if (strcmp(((Watch *) lfirst(cell))->name, name) != 0)
				continue;
			if (monitor != NULL)
				*monitor = definition->name;
			return lfirst(cell);
		}
	}
	return NULL;
}
