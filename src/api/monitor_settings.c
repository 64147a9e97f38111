/*
 * monitor_settings.c
 *	  The arguments that cod3_attach and cod3_alter share.
 *
 * An argument is matched with its setting by name, so a declaration may have them in any order, and
 * that of an earlier release may lack some.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/monitor_settings.h"
#include "rows/path_search.h"
#include "rows/source.h"
#include "rules/rule_choice.h"
#include "store/stored_definition.h"

#define NOT_GIVEN (-1)

/* Writers may be waiting, so no more rows than this are searched for the array of "each". */
#define MOST_SEARCHED_ROWS 50000

/* The position of a setting's argument, unless the call leaves it NULL. */
static int
position_of(FunctionCallInfo fcinfo, const Setting *setting)
{
	for (int position = 0; position < PG_NARGS(); position++)
	{
		if (!has_argument(fcinfo, position) ||
			strcmp(argument_name(fcinfo, position), setting->name) != 0)
			continue;
		if (argument_type(fcinfo, position) != setting_sql_type(setting))
			elog(ERROR, "argument \"%s\" is declared with the wrong type", setting->name);
		return position;
	}
	return NOT_GIVEN;
}

static const Setting *
setting_to_reset(const char *name)
{
	const Setting *found = monitor_setting_named(name);
	List *names = NIL;

	if (found != NULL)
		return found;
	foreach_setting(setting)
		names = lappend(names, unconstify(char *, setting->name));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a monitor has no setting \"%s\" to reset", name),
			errhint("Its settings are %s.", join_names(names)));
}

/* Restores the defaults of the named settings. */
void
monitor_settings_reset(FunctionCallInfo fcinfo, const List *names, Definition *definition)
{
	ListCell *cell;

	foreach(cell, names)
	{
		const Setting *setting = setting_to_reset(lfirst(cell));

		if (position_of(fcinfo, setting) != NOT_GIVEN)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot both set and reset \"%s\"", (const char *) lfirst(cell)),
					errhint("Leave out one or the other."));
		definition_reset(definition, setting);
	}
}

/*
 * The lock for a call, taken at once because raising one later invites a deadlock.  Writers are
 * kept out only where a trigger may have to be created or dropped.
 */
LOCKMODE
monitor_settings_lock(FunctionCallInfo fcinfo, bool altering)
{
	const Setting *capture = monitor_setting_named("capture");
	int position = position_of(fcinfo, capture);
	Definition asked = {0};

	if (position == NOT_GIVEN)
		return altering ? ShareUpdateExclusiveLock : ShareRowExclusiveLock;
	setting_accept(capture, &asked, NULL, PG_GETARG_DATUM(position));
	if (asked.logical)
		return altering ? AccessExclusiveLock : ShareUpdateExclusiveLock;
	return ShareRowExclusiveLock;
}

/* Refuses a rule that the monitor's other settings leave no field for. */
static void
check_clean_rules(const Definition *definition, Relation rel)
{
	ListCell *rule;
	ListCell *cell;

	foreach(rule, rule_choice_parse(NULL, definition->clean_rules).rules)
		foreach(cell, rule_fields(lfirst(rule)))
			if (relation_has_field(rel, lfirst(cell)))
				require_rule_field(definition_scope(definition, rel), lfirst(rule), lfirst(cell));
}

/* A value that is left out of a key would make orphans of those that refer to it. */
static void
check_whole_table(const Definition *definition)
{
	static const char *const narrowing[] = {"fields", "exclude", "filter", "window_by", "each"};

	for (size_t i = 0; i < lengthof(narrowing); i++)
		if (!setting_is_default(monitor_setting_named(narrowing[i]), definition))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a monitor cannot have both \"refs\" and \"%s\"", narrowing[i]),
				errdetail("References are between whole tables."),
				errhint("Attach a second monitor to the table, and give \"refs\" to that one."));
}

/* A second would only count the same rows again, and part the table from its pairs' history. */
static void
check_refs_are_not_kept(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, definitions_at_present(definition->relid))
	{
		const Definition *other = lfirst(cell);

		if (other->refs && strcmp(other->name, definition->name) != 0)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
					errmsg("monitor \"%s\" of table \"%s\" already has \"refs\"", other->name,
						   other->table_name),
					errhint("One monitor keeps them for the whole table. To move them, first reset "
							"\"refs\" with cod3_alter()."));
	}
}

/* A repair is a statement on a table's row, and the overseer's panes hold such rows. */
static void
check_takes_elements(const Definition *definition)
{
	static const char *const whole[] = {"clean", "clean_rules", "slide"};

	for (size_t i = 0; i < lengthof(whole); i++)
		if (!setting_is_default(monitor_setting_named(whole[i]), definition))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a monitor cannot have both \"%s\" and \"each\"", whole[i]),
					errdetail("Repairs and the overseer are about the table's own rows."),
					errhint("Attach a second monitor to the table, and give \"%s\" to that one.",
							whole[i]));
}

/* Refuses settings that are each valid but do not go together. */
static void
check_combination(const Definition *definition, Relation rel)
{
	const WindowOptions *window = &definition->window;

	window_options_check(window);
	if (window->by != NULL && !window->has_size && window->rows == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a window needs \"window_size\" or \"window_rows\""),
				errhint("Give one of them. To remove a window, reset \"window_by\"."));
	if (definition->each != NULL)
		check_takes_elements(definition);
	overseer_options_check(&definition->overseer, window);
	check_clean_rules(definition, rel);
	if (definition->refs)
	{
		check_whole_table(definition);
		check_refs_are_not_kept(definition);
	}
}

/* A mistyped path would give a monitor that has no rows, and yet is live. */
static void
check_array_exists(const Definition *definition, Relation rel)
{
	const Scope *scope =
		scope_create(rel, &(ScopeOptions){.may_be_empty = true, .each = definition->each});
	Budget *budget;

	if (!columns_are_readable(scope->relid, scope_attnums(scope)) ||
		row_security_applies(scope->relid))
		return;
	budget = budget_for_call();
	require_some_array(scope, budget, MOST_SEARCHED_ROWS);
	budget_release(budget);
}

/* Takes over the settings whose arguments are not NULL. */
void
monitor_settings_read(FunctionCallInfo fcinfo, Relation rel, Definition *definition)
{
	Definition before = *definition;

	foreach_setting(setting)
	{
		int position = position_of(fcinfo, setting);

		if (position != NOT_GIVEN)
			setting_accept(setting, definition, rel, PG_GETARG_DATUM(position));
	}

	/* A format belongs to the field that it was given for. */
	if (definition->window.format == before.window.format &&
		!setting_is_equal(monitor_setting_named("window_by"), definition, &before))
		definition->window.format = NULL;
	check_combination(definition, rel);
	if (definition->each != before.each)
		check_array_exists(definition, rel);
}
