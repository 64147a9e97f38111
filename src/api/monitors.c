/*
 * monitors.c
 *	  cod3_attach, cod3_alter and cod3_detach.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/snapmgr.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/monitor_changes.h"
#include "api/monitor_settings.h"
#include "api/monitors.h"
#include "capture/trigger_ddl.h"
#include "pool/commit_wakeup.h"
#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/definition_lookup.h"
#include "store/renames.h"
#include "store/replication.h"
#include "store/stored_definition.h"
#include "window/unreadable.h"
#include "window/window_format.h"
#include "worker/estimate.h"

SQL_FUNCTION(cod3_attach_0_2);
FORMER_SQL_FUNCTION(cod3_attach, cod3_attach_0_2);
SQL_FUNCTION(cod3_alter_0_2);
FORMER_SQL_FUNCTION(cod3_alter, cod3_alter_0_2);
SQL_FUNCTION(cod3_detach);

/* Writers wait while these are read. */
#define MOST_INSPECTED_ROWS 50000

#define ARG_REL 0
#define ARG_MONITOR 1
#define ALTER_RESET 2

static void
require_ordinary_table(Relation rel)
{
	const char *name = RelationGetRelationName(rel);
	char kind = rel->rd_rel->relkind;

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("cannot monitor relation \"%s\"", name), errdetail_relkind_not_supported(kind),
			errhint("Monitor the tables beneath it, or call cod3_fds() on it without a monitor."));
	if (rel->rd_rel->relpersistence == RELPERSISTENCE_TEMP)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot monitor temporary table \"%s\"", name),
				errdetail("A background worker cannot read it."),
				errhint("Call cod3_fds() on it without a monitor."));
	if (IsSystemRelation(rel) || extension_has_table(RelationGetRelid(rel)))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot monitor system table \"%s\"", name),
				errhint("Call cod3_fds() on it without a monitor."));
}

/* Pushes a snapshot, as layout_lock does. */
static Layout *
lock_capturable_layout(Channel channel)
{
	Layout *layout = layout_lock(channel, extension_require().capture_function, true);

	if (layout->problem > PROBLEM_TRIGGER_MISSING)
		layout_raise_problem(layout);
	return layout;
}

/* Raises the error that attaching a monitor with this capture would. */
void
require_monitorable(Relation rel, bool logical)
{
	require_ordinary_table(rel);
	lock_capturable_layout((Channel){RelationGetRelid(rel), logical});
	PopActiveSnapshot();
}

static void
warn_if_too_large(const Definition *definition, const Scope *scope, const Layout *layout)
{
	double bytes = estimate_memory(scope, estimate_rows(layout, definition->window.rows));

	/* What a time window or a few watches will hold cannot be told from the table's size. */
	if (definition->fds && !definition->window.has_size && bytes / 1024 > cod3_monitor_max_memory)
		ereport(
			WARNING, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("monitor \"%s\" of table \"%s\" may not fit in memory", definition->name,
				   definition->table_name),
			errdetail("Its rows need about %.0f kB, and a monitor may use %d kB.", bytes / 1024,
					  cod3_monitor_max_memory),
			errhint(
				"Narrow the monitor with fields, exclude, filter or a window, or raise \"cod3.monitor_max_memory\"."));
}

void
add_capture_trigger(Oid relid)
{
	Extension extension = extension_require();

	capture_trigger_create(relid, extension.capture_function, extension.oid);
}

/*
 * Leaves the table with a trigger if one of its monitors needs that, and without if none would use
 * it.  A key monitor uses one that is there, and otherwise does without.
 */
void
fit_trigger(Oid relid)
{
	bool is_needed = false;
	bool is_used = false;
	ListCell *cell;

	foreach(cell, definitions_at_present(relid))
	{
		const Definition *definition = lfirst(cell);

		is_needed |= !definition->logical && !definition->is_key;
		is_used |= !definition->logical;
	}
	if (is_needed)
		add_capture_trigger(relid);
	else if (!is_used)
		capture_trigger_drop(relid, extension_require().capture_function);
}

/* Gives a window the format that the stored rows call for, and warns of those it cannot read. */
static void
inspect_window(Definition *definition, Relation rel, const Scope *scope)
{
	Budget *budget = budget_for_call();
	Scope unfiltered = *scope;
	char *format;

	/* A filter runs only as the table's owner. */
	unfiltered.filter = NULL;
	format = window_format_choose(&unfiltered, budget, MOST_INSPECTED_ROWS);
	budget_release(budget);
	if (format != NULL)
	{
		definition->window.format = format;
		scope = definition_scope(definition, rel);
	}
	unreadable_warn(scope);
}

/* Stores a new or altered definition, if the table is fit for it.  fit_trigger must follow. */
void
install_monitor(Definition *definition, Relation rel)
{
	Oid relid = RelationGetRelid(rel);
	Layout *layout = lock_capturable_layout((Channel){relid, definition->logical});
	Catalog catalog;
	Scope *scope;

	definition_approve(definition, rel);
	scope = definition_scope(definition, rel);
	overseer_options_check_scope(&definition->overseer, scope);
	warn_if_too_large(definition, scope, layout);
	if (scope->window != NULL && columns_are_readable(relid, scope_attnums(scope)))
		inspect_window(definition, rel, scope);
	PopActiveSnapshot();

	catalog = catalog_open(NULL);
	definition_store(definition);
	catalog_close(&catalog);
	commit_wakeup_note_redefinition((Channel){relid, definition->logical});
}

Datum
cod3_attach_0_2(PG_FUNCTION_ARGS)
{
	char *name = new_name_argument(fcinfo, ARG_MONITOR, DEFAULT_MONITOR);
	Relation rel = open_table_for_change(relation_argument(fcinfo, ARG_REL),
										 monitor_settings_lock(fcinfo, false));
	Definition *definition = definition_create(RelationGetRelid(rel), name);
	ListCell *cell;

	require_ordinary_table(rel);
	replication_report_publication(ERROR);
	foreach(cell, definitions_at_present(RelationGetRelid(rel)))
		if (strcmp(((Definition *) lfirst(cell))->name, name) == 0)
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("table \"%s\" already has a monitor \"%s\"", definition->table_name, name),
				errhint("Change it with cod3_alter(), or give the new one another name."));

	monitor_settings_read(fcinfo, rel, definition);
	install_monitor(definition, rel);
	fit_trigger(RelationGetRelid(rel));
	relation_close(rel, NoLock);
	PG_RETURN_VOID();
}

void
require_followable_parent(Oid relid, bool logical)
{
	Relation parent = relation_open(relid, NoLock);

	require_monitorable(parent, logical);
	relation_close(parent, NoLock);
}

/* A trigger costs the parent's writers, and so SELECT alone must not be enough to add one. */
bool
may_add_trigger(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_TRIGGER) == ACLCHECK_OK;
}

static void
mention_rereading(const Watch *watch, Relation parent)
{
	ereport(
		NOTICE,
		errmsg("watch \"%s\" will read the key of table \"%s\" again for each verdict", watch->name,
			   RelationGetRelationName(parent)),
		errdetail("That table has no trigger of cod3, and you may not add one."),
		errhint(
			"If it is large, ask its owner to attach a monitor, or make the watch anew with the TRIGGER privilege."));
}

/*
 * Gives a new watch of a foreign key its key monitor, after require_followable_parent.  The caller
 * then adds the parent's trigger, if it may.  The parent's readers see the monitor's name, so it
 * has that of the child and not that of the watch, which may quote the child's values.
 */
void
install_key_monitor(const Watch *watch, const Definition *child)
{
	Relation parent = relation_open(watch->parent, NoLock);
	const char *id = DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(&watch->id)));
	Definition *definition =
		definition_create(watch->parent, psprintf("key of %s %.8s", child->table_name, id));

	definitions_lock_schema(RelationGetNamespace(parent), ShareLock);
	definitions_lock(watch->parent);
	definition->is_key = true;
	definition->key_of = watch->id;
	definition->fields = field_names_format(rule_as_foreign_key(rule_parse(NULL, watch->rule))->to);
	definition->logical = child->logical;
	definition->fds = false;
	install_monitor(definition, parent);
	if (!child->logical && !has_capture_trigger(watch->parent) && !may_add_trigger(watch->parent))
		mention_rereading(watch, parent);
	relation_close(parent, NoLock);
}

void
refuse_key_monitor(const Definition *definition)
{
	if (definition->is_key)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot change monitor \"%s\"", definition->name),
				errdetail("It follows the parent of a watched foreign key."),
				errhint("Attach a monitor of your own with cod3_attach()."));
}

Datum
cod3_alter_0_2(PG_FUNCTION_ARGS)
{
	Relation rel = open_table_for_change(relation_argument(fcinfo, ARG_REL),
										 monitor_settings_lock(fcinfo, true));
	Definition *definition;

	follow_renames_of_table(RelationGetRelid(rel), NULL);
	definition =
		definition_require(RelationGetRelid(rel), text_argument(fcinfo, ARG_MONITOR, NULL));
	refuse_key_monitor(definition);
	monitor_settings_reset(fcinfo, names_argument(fcinfo, ALTER_RESET), definition);
	monitor_settings_read(fcinfo, rel, definition);
	definition->revision++;
	install_monitor(definition, rel);
	fit_trigger(RelationGetRelid(rel));
	relation_close(rel, NoLock);
	PG_RETURN_VOID();
}

static void
detach(Oid relid, const char *name)
{
	Relation rel = open_table_for_change(
		relid, has_capture_trigger(relid) ? AccessExclusiveLock : ShareUpdateExclusiveLock);
	Definition *definition = definition_require(relid, name);
	Catalog catalog = catalog_open(NULL);

	definition_delete(definition);
	catalog_close(&catalog);
	fit_trigger(relid);
	relation_close(rel, NoLock);
}

/* Removes the monitors with a name whose tables do not exist, and returns whether there was one. */
static bool
detach_orphans(const char *name)
{
	Catalog catalog = catalog_open(NULL);
	bool found = false;
	ListCell *cell;

	foreach(cell, definitions_in_database())
	{
		const Definition *definition = lfirst(cell);

		if (OidIsValid(definition->relid) || strcmp(definition->name, name) != 0)
			continue;
		definition_delete(definition);
		found = true;
	}
	catalog_close(&catalog);
	return found;
}

/* A monitor whose table a restore left out shows a NULL "rel", and only to superusers. */
Datum
cod3_detach(PG_FUNCTION_ARGS)
{
	const char *name = text_argument(fcinfo, ARG_MONITOR, NULL);

	if (has_argument(fcinfo, ARG_REL) || name == NULL || !superuser() || !detach_orphans(name))
		detach(relation_argument(fcinfo, ARG_REL), name);
	PG_RETURN_VOID();
}
