/*
 * definition.c
 *	  What a monitor is: its settings, and what follows from them.
 *
 * The table below is all that the code knows of a setting as such.  It drives reading the arguments
 * of cod3_attach and cod3_alter, resetting, storing, loading, showing, copying, comparing,
 * following renamed columns and checking privileges.  docs/contributing.md says how to add a
 * setting.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "rows/source.h"
#include "store/definition.h"
#include "store/watch.h"
#include "support/flat_copy.h"
#include "support/subtransaction.h"

/* The offset and size of a setting's member. */
#define MEMBER(member) offsetof(Definition, member), sizeof(((Definition *) NULL)->member)

static const char *const nulls_words[] = {"equal", "distinct", NULL};
static const char *const capture_words[] = {"trigger", "logical", NULL};
static const char *const window_end_words[] = {"now", "latest", NULL};

const Setting monitor_settings[] = {
	{"fields", SETTING_FIELDS, MEMBER(fields), CONCERNS_ROWS, .not_empty = true},
	{"exclude", SETTING_FIELDS, MEMBER(exclude), CONCERNS_ROWS},
	{"max_lhs", SETTING_INT, MEMBER(max_lhs), CONCERNS_DEPENDENCIES | CONCERNS_REPAIRS,
	 .by_default.integer = NO_MAX_LHS, .min = 0},
	{"max_error", SETTING_SHARE, MEMBER(max_error), CONCERNS_DEPENDENCIES | CONCERNS_REPAIRS},
	{"nulls", SETTING_CHOICE, MEMBER(distinct_nulls), CONCERNS_DEPENDENCIES | CONCERNS_REPAIRS,
	 .words = nulls_words, .always_stored = true},
	{"filter", SETTING_FILTER, MEMBER(filter), CONCERNS_ROWS, .reads_columns = true},
	{"capture", SETTING_CHOICE, MEMBER(logical), CONCERNS_ROWS, .words = capture_words,
	 .always_stored = true},
	{"window_by", SETTING_FIELD, MEMBER(window.by), CONCERNS_ROWS, .reads_columns = true},
	{"window_size", SETTING_INTERVAL, MEMBER(window.size), CONCERNS_ROWS, .part_of = "window_by",
	 .flag_offset = offsetof(Definition, window.has_size)},
	{"window_rows", SETTING_BIGINT, MEMBER(window.rows), CONCERNS_ROWS, .part_of = "window_by",
	 .min = 1},
	{"window_end", SETTING_CHOICE, MEMBER(window.latest), CONCERNS_ROWS, .part_of = "window_by",
	 .words = window_end_words, .always_stored = true},
	{"window_format", SETTING_TEXT, MEMBER(window.format), CONCERNS_ROWS, .part_of = "window_by"},
	{"slide", SETTING_INTERVAL, MEMBER(overseer.slide), CONCERNS_OVERSEER,
	 .flag_offset = offsetof(Definition, overseer.has_slide)},
	{"fds", SETTING_BOOL, MEMBER(fds), CONCERNS_DEPENDENCIES, .by_default.truth = true,
	 .always_stored = true},
	{"clean", SETTING_BOOL, MEMBER(clean), CONCERNS_REPAIRS, .always_stored = true},
	{"clean_rules", SETTING_RULES, MEMBER(clean_rules), CONCERNS_REPAIRS},
	{"group_size", SETTING_INT, MEMBER(overseer.group_size), CONCERNS_OVERSEER,
	 .by_default.integer = 2, .min = 1},
	{"alpha", SETTING_SHARE, MEMBER(overseer.alpha), CONCERNS_OVERSEER, .by_default.share = 0.5},
	{"state_capacity", SETTING_SHARE, MEMBER(overseer.state_capacity), CONCERNS_OVERSEER,
	 .by_default.share = 0.05},
	{"time_budget", SETTING_INTERVAL, MEMBER(overseer.time_budget), CONCERNS_OVERSEER,
	 .by_default.interval.time = USECS_PER_SEC},
	{"mandatory", SETTING_FIELDS, MEMBER(overseer.mandatory), CONCERNS_OVERSEER},
	{"hidden", SETTING_FIELDS, MEMBER(overseer.hidden), CONCERNS_OVERSEER},
	{"refs", SETTING_BOOL, MEMBER(refs), CONCERNS_REFERENCES},
	{"each", SETTING_ELEMENTS, MEMBER(each), CONCERNS_ROWS, .reads_columns = true},
};

const int num_monitor_settings = lengthof(monitor_settings);

/* Ignores case, and returns NULL if there is no such setting. */
const Setting *
monitor_setting_named(const char *name)
{
	foreach_setting(setting)
		if (pg_strcasecmp(name, setting->name) == 0)
			return setting;
	return NULL;
}

/* Restores the default of a setting, and of those that are part of it. */
void
definition_reset(Definition *definition, const Setting *setting)
{
	setting_reset(setting, definition);
	foreach_setting(part)
		if (part->part_of != NULL && strcmp(part->part_of, setting->name) == 0)
			setting_reset(part, definition);
}

/* The default settings, without a name or a table. */
Definition
definition_defaults(void)
{
	Definition definition = {0};

	foreach_setting(setting)
		setting_reset(setting, &definition);
	return definition;
}

/* A new monitor with the default settings, not yet stored. */
Definition *
definition_create(Oid relid, const char *name)
{
	Definition *definition = palloc(sizeof(Definition));

	*definition = definition_defaults();
	definition->id = *DatumGetUUIDP(DirectFunctionCall1(gen_random_uuid, 0));
	definition->revision = 1;
	definition->schema_name = get_namespace_name(get_rel_namespace(relid));
	definition->table_name = get_rel_name(relid);
	definition->name = pstrdup(name);
	definition->relid = relid;
	return definition;
}

Definition *
definition_copy(const Definition *definition)
{
	Definition *copy = flat_copy(definition);
	ListCell *cell;

	copy->schema_name = pstrdup(definition->schema_name);
	copy->table_name = pstrdup(definition->table_name);
	copy->name = pstrdup(definition->name);
	copy->owner = definition->owner != NULL ? pstrdup(definition->owner) : NULL;
	foreach_setting(setting)
		setting_unshare(setting, copy);
	copy->watches = NIL;
	foreach(cell, definition->watches)
		copy->watches = lappend(copy->watches, watch_copy(lfirst(cell)));
	return copy;
}

/* The CONCERNS_ flags of all the settings in which two definitions differ. */
int
definitions_differences(const Definition *a, const Definition *b)
{
	int concerns = 0;

	foreach_setting(setting)
		if (!setting_is_equal(setting, a, b))
			concerns |= setting->concerns;
	return concerns;
}

/* Are two readings of one monitor the same in settings and in watches? */
bool
definitions_are_alike(const Definition *a, const Definition *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a->watches, right, b->watches)
		if (!watches_are_alike(lfirst(left), lfirst(right)))
			return false;
	return a->revision == b->revision && definitions_differences(a, b) == 0 &&
		   list_length(a->watches) == list_length(b->watches);
}

/* Is it at either end of a watched foreign key?  Its watches must be loaded. */
bool
definition_has_keys(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, definition->watches)
		if (OidIsValid(((const Watch *) lfirst(cell))->parent))
			return true;
	return definition->is_key;
}

/* Must its table be read in one snapshot with others?  Its watches must be loaded. */
bool
definition_is_joint(const Definition *definition)
{
	return definition->refs || definition_has_keys(definition);
}

Channel
definition_channel(const Definition *definition)
{
	return (Channel){definition->relid, definition->logical};
}

/* Dropped columns are passed over.  What is looked up for a window is looked up as the owner. */
Scope *
definition_scope(const Definition *definition, Relation rel)
{
	return definition_scope_of(definition, rel, NIL);
}

/* The same with some FieldNames, if there are any, in place of the monitor's "fields". */
Scope *
definition_scope_of(const Definition *definition, Relation rel, List *fields)
{
	Identity identity = identity_assume(rel->rd_rel->relowner);
	Scope *scope =
		scope_create(rel, &(ScopeOptions){.fields = fields == NIL ? definition->fields : NIL,
										  .resolved = fields,
										  .exclude = definition->exclude,
										  .each = definition->each,
										  .missing_ok = true});

	scope->filter = stored_filter_parse(rel, definition->filter);
	if (definition->window.by != NULL)
		window_spec_add(scope, rel, &definition->window);
	identity_restore(&identity);
	return scope;
}

static void
resolve_scope(void *arg)
{
	const Definition *definition = arg;
	Relation rel = relation_open(definition->relid, AccessShareLock);

	definition_scope(definition, rel);
	relation_close(rel, NoLock);
}

/* Why its filter, window or fields no longer fit the table; or NULL. */
char *
definition_find_problem(const Definition *definition)
{
	char *message = misfit_message(
		subtransaction_try_for_user(resolve_scope, unconstify(Definition *, definition)));

	return message != NULL ? psprintf("its monitor no longer fits the table: %s", message) : NULL;
}

/* Is one of the fields this column, or with "in_part" a path in it? */
static bool
mentions_column(const List *fields, const char *column, bool in_part)
{
	ListCell *cell;

	foreach(cell, fields)
	{
		FieldName name;

		if (field_name_parse(lfirst(cell), &name) && strcmp(name.column, column) == 0 &&
			(in_part || name.steps == NIL))
			return true;
	}
	return false;
}

/*
 * May the current user select every column that the monitor reads?  This takes no lock and
 * raises no error, so that a list of monitors is stopped by neither DDL nor a broken filter.
 */
bool
definition_is_readable(const Definition *definition, Oid relid)
{
	List *needed = NIL;
	Bitmapset *attnums = NULL;
	HeapTuple column;

	if (!OidIsValid(relid) || columns_are_readable(relid, NULL))
		return OidIsValid(relid);
	foreach_setting(setting)
		needed = list_concat(needed, setting_columns(setting, definition, relid));

	for (AttrNumber attnum = 1;
		 (column = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(attnum))) != NULL;
		 attnum++)
	{
		Form_pg_attribute form = (Form_pg_attribute) GETSTRUCT(column);
		char *name = NameStr(form->attname);
		bool kept = definition->fields == NIL || mentions_column(definition->fields, name, true);

		if (!form->attisdropped && ((kept && !mentions_column(definition->exclude, name, false)) ||
									list_member(needed, makeString(name))))
			attnums = bms_add_member(attnums, attnum);
		ReleaseSysCache(column);
	}
	return columns_are_readable(relid, attnums);
}

DiscoveryOptions
definition_options(const Definition *definition)
{
	DiscoveryOptions options = DISCOVERY_DEFAULTS;

	if (definition->max_lhs != NO_MAX_LHS)
		options.max_lhs = definition->max_lhs;
	options.max_error = definition->max_error;
	options.distinct_nulls = definition->distinct_nulls;
	return options;
}

const char *
definition_capture(const Definition *definition)
{
	return capture_words[definition->logical];
}

/* May the user know of one of its watches, and of its verdict on the monitor's present columns? */
bool
definition_shows_watch(const Definition *definition, const Watch *watch)
{
	return definition_is_readable(definition, definition->relid) &&
		   !row_security_applies(definition->relid) && watch_is_readable(watch, definition->relid);
}
