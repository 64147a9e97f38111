/*
 * monitor_settings.c
 *	  The arguments that cod3_attach and cod3_alter share.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/monitor_settings.h"
#include "store/clean_rules.h"

/* In the order of the arguments. */
typedef enum Setting
{
	SETTING_FIELDS,
	SETTING_EXCLUDE,
	SETTING_MAX_LHS,
	SETTING_NULLS,
	SETTING_FILTER,
	SETTING_CAPTURE,
	SETTING_WINDOW_BY,
	SETTING_WINDOW_SIZE,
	SETTING_WINDOW_ROWS,
	SETTING_WINDOW_END,
	SETTING_SLIDE,
	SETTING_FDS,
	SETTING_CLEAN,
	SETTING_CLEAN_RULES,
	SETTING_GROUP_SIZE,
	SETTING_ALPHA,
	SETTING_STATE_CAPACITY,
	SETTING_TIME_BUDGET,
	SETTING_MANDATORY,
	SETTING_HIDDEN,
	NUM_SETTINGS
} Setting;

static void
reset_setting(Setting setting, Definition *definition)
{
	switch (setting)
	{
		case SETTING_FIELDS:
			definition->fields = NIL;
			break;
		case SETTING_EXCLUDE:
			definition->exclude = NIL;
			break;
		case SETTING_MAX_LHS:
			definition->max_lhs = NO_MAX_LHS;
			break;
		case SETTING_NULLS:
			definition->distinct_nulls = false;
			break;
		case SETTING_FILTER:
			definition->filter = NULL;
			break;
		case SETTING_CAPTURE:
			definition->logical = false;
			break;
		case SETTING_WINDOW_BY:
			definition->window = (WindowOptions){0};
			break;
		case SETTING_WINDOW_SIZE:
			definition->window.has_size = false;
			break;
		case SETTING_WINDOW_ROWS:
			definition->window.rows = 0;
			break;
		case SETTING_WINDOW_END:
			definition->window.latest = false;
			break;
		case SETTING_FDS:
			definition->fds = true;
			break;
		case SETTING_CLEAN:
			definition->clean = false;
			break;
		case SETTING_CLEAN_RULES:
			definition->clean_rules = NIL;
			break;
		case SETTING_SLIDE:
			definition->overseer.has_slide = false;
			break;
		case SETTING_GROUP_SIZE:
			definition->overseer.group_size = OVERSEER_DEFAULTS.group_size;
			break;
		case SETTING_ALPHA:
			definition->overseer.alpha = OVERSEER_DEFAULTS.alpha;
			break;
		case SETTING_STATE_CAPACITY:
			definition->overseer.state_capacity = OVERSEER_DEFAULTS.state_capacity;
			break;
		case SETTING_TIME_BUDGET:
			definition->overseer.time_budget = OVERSEER_DEFAULTS.time_budget;
			break;
		case SETTING_MANDATORY:
			definition->overseer.mandatory = NIL;
			break;
		case SETTING_HIDDEN:
			definition->overseer.hidden = NIL;
			break;
		default:
			break;
	}
}

static Setting
setting_named(FunctionCallInfo fcinfo, int first, const char *name)
{
	StringInfoData valid;

	initStringInfo(&valid);
	for (int setting = 0; setting < NUM_SETTINGS; setting++)
	{
		if (pg_strcasecmp(name, argument_name(fcinfo, first + setting)) == 0)
			return setting;
		appendStringInfo(&valid, "%s%s", setting > 0 ? ", " : "",
						 argument_name(fcinfo, first + setting));
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a monitor has no setting \"%s\" to reset", name),
			errhint("Its settings are %s.", valid.data));
}

/* Restores the defaults of the named settings. */
void
monitor_settings_reset(FunctionCallInfo fcinfo, int first, const List *names,
					   Definition *definition)
{
	ListCell *cell;

	foreach(cell, names)
	{
		Setting setting = setting_named(fcinfo, first, lfirst(cell));

		if (has_argument(fcinfo, first + setting))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot both set and reset \"%s\"", (const char *) lfirst(cell)),
					errhint("Leave out one or the other."));
		reset_setting(setting, definition);
	}
}

/* Writes names in their standard form, having checked that their columns exist. */
static List *
standard_names(Relation rel, const List *names)
{
	List *standard = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		FieldName name;

		scope_resolve_name(rel, lfirst(cell), false, &name);
		standard = lappend(standard, field_name_format(&name));
	}
	return standard;
}

static bool
is_logical_argument(FunctionCallInfo fcinfo, int position)
{
	static const char *const captures[] = {"trigger", "logical", NULL};

	return choice_argument(fcinfo, position, captures, 0) == 1;
}

/*
 * The lock for a call, taken at once because raising one later invites a deadlock.  Writers are
 * kept out only where a trigger may have to be created or dropped.
 */
LOCKMODE
monitor_settings_lock(FunctionCallInfo fcinfo, int first, bool altering)
{
	if (is_logical_argument(fcinfo, first + SETTING_CAPTURE))
		return altering ? AccessExclusiveLock : ShareUpdateExclusiveLock;
	return altering && !has_argument(fcinfo, first + SETTING_CAPTURE) ? ShareUpdateExclusiveLock
																	  : ShareRowExclusiveLock;
}

static void
read_setting(FunctionCallInfo fcinfo, int first, Setting setting, Relation rel,
			 Definition *definition)
{
	static const char *const ends[] = {"now", "latest", NULL};
	int position = first + (int) setting;

	switch (setting)
	{
		case SETTING_FIELDS:
			definition->fields = standard_names(rel, fields_argument(fcinfo, position));
			break;
		case SETTING_EXCLUDE:
			definition->exclude = standard_names(rel, names_argument(fcinfo, position));
			break;
		case SETTING_MAX_LHS:
			definition->max_lhs = (int) count_argument(fcinfo, position, 0, NO_MAX_LHS);
			break;
		case SETTING_NULLS:
			definition->distinct_nulls = distinct_nulls_argument(fcinfo, position);
			break;
		case SETTING_FILTER:
			definition->filter = stored_filter_create(rel, text_argument(fcinfo, position, NULL));
			break;
		case SETTING_CAPTURE:
			definition->logical = is_logical_argument(fcinfo, position);
			break;
		case SETTING_WINDOW_BY:
			definition->window.by =
				linitial(standard_names(rel, list_make1(text_argument(fcinfo, position, NULL))));
			break;
		case SETTING_WINDOW_SIZE:
			definition->window.has_size = true;
			definition->window.size = *PG_GETARG_INTERVAL_P(position);
			break;
		case SETTING_WINDOW_ROWS:
			definition->window.rows = count_argument(fcinfo, position, 1, 0);
			break;
		case SETTING_WINDOW_END:
			definition->window.latest = choice_argument(fcinfo, position, ends, 0) == 1;
			break;
		case SETTING_FDS:
			definition->fds = PG_GETARG_BOOL(position);
			break;
		case SETTING_CLEAN:
			definition->clean = PG_GETARG_BOOL(position);
			break;
		case SETTING_CLEAN_RULES:
			definition->clean_rules =
				clean_rules_standardize(rel, names_argument(fcinfo, position));
			break;
		case SETTING_SLIDE:
			definition->overseer.has_slide = true;
			definition->overseer.slide = *PG_GETARG_INTERVAL_P(position);
			break;
		case SETTING_GROUP_SIZE:
			definition->overseer.group_size = (int) count_argument(fcinfo, position, 1, 0);
			break;
		case SETTING_ALPHA:
			definition->overseer.alpha = share_argument(fcinfo, position, 0);
			break;
		case SETTING_STATE_CAPACITY:
			definition->overseer.state_capacity = share_argument(fcinfo, position, 0);
			break;
		case SETTING_TIME_BUDGET:
			definition->overseer.time_budget = *PG_GETARG_INTERVAL_P(position);
			break;
		case SETTING_MANDATORY:
			definition->overseer.mandatory = standard_names(rel, names_argument(fcinfo, position));
			break;
		case SETTING_HIDDEN:
			definition->overseer.hidden = standard_names(rel, names_argument(fcinfo, position));
			break;
		default:
			break;
	}
}

/* Takes over the settings whose arguments are not NULL, and checks that they go together. */
void
monitor_settings_read(FunctionCallInfo fcinfo, int first, Relation rel, Definition *definition)
{
	for (int setting = 0; setting < NUM_SETTINGS; setting++)
		if (has_argument(fcinfo, first + setting))
			read_setting(fcinfo, first, setting, rel, definition);

	window_options_check(&definition->window);
	if (definition->window.by != NULL && !definition->window.has_size &&
		definition->window.rows == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a window needs \"window_size\" or \"window_rows\""),
				errhint("Give one of them. To remove a window, reset \"window_by\"."));
	overseer_options_check(&definition->overseer, &definition->window);
	clean_rules_check(rel, definition);
}
