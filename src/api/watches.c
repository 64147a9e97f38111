/*
 * watches.c
 *	  cod3_watch, cod3_unwatch and the view cod3_watches.
 */
#include "compat.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/monitor_changes.h"
#include "api/monitors.h"
#include "api/results.h"
#include "api/watch_indexes.h"
#include "api/watches.h"
#include "pool/pool.h"
#include "pool/shared_status.h"
#include "readers/monitor_source.h"
#include "rules/verifier.h"
#include "store/catalog.h"
#include "store/definition_lookup.h"
#include "store/published_answer.h"
#include "store/redaction.h"
#include "store/renames.h"
#include "store/stored_definition.h"
#include "store/watch.h"

SQL_FUNCTION(cod3_watch_0_2);
FORMER_SQL_FUNCTION(cod3_watch, cod3_watch_0_2);
SQL_FUNCTION(cod3_unwatch);
SQL_FUNCTION(cod3_watches);

enum
{
	ARG_REL,
	ARG_NAME,
	ARG_RULE,
	ARG_MONITOR,
	ARG_FILTER,
	ARG_NULLS,
	ARG_MAX_ERROR,
	ARG_SEVERITY
};

/* Lists the names of a table's watches for a hint.  This needs an open catalog. */
static List *
quoted_watch_names(Oid relid)
{
	List *names = NIL;
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions_of_table(relid))
		foreach(cell, watches_of(&((Definition *) lfirst(monitor))->id))
			names = lappend(names, quote_literal_cstr(((Watch *) lfirst(cell))->name));
	return names;
}

/* A path that no row has yet is fine: the verdict is NULL until one does. */
static Rule *
parse_watched_rule(const char *text, const Definition *definition, Relation rel)
{
	Rule *rule = rule_parse(rel, text);
	const Scope *scope;
	const FieldName *missing;

	if (rule_fields(rule) == NIL && definition->each == NULL)
		return rule;
	scope = definition_scope(definition, rel);
	require_suitable_each(rule, scope);
	missing = rule_missing_field(rule, scope);
	if (missing != NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("monitor \"%s\" has no field %s", definition->name, field_name_format(missing)),
			!has_single_value(scope->each, missing)
				? errhint("Watch the rule on a monitor that has each => %s.",
						  quote_literal_cstr(field_name_format(field_element(missing))))
				: errhint(
					  "Change its fields or exclude with cod3_alter(), or watch the rule on another monitor."));
	return rule;
}

/*
 * The caller can act as the table's owner, and so may read all rows as the worker will.  A monitor
 * that has yet to be stored must have the whole table.
 */
List *
read_baseline(const Watch *watch, const Rule *rule, const Definition *definition)
{
	Definition *found;
	Source *source = definition_is_current(definition)
						 ? source_open_monitored_rows(definition->relid, definition->name, &found)
						 : source_open_plain(definition->relid, &(ScopeOptions){0});
	List *baseline;

	if (watch->filter != NULL)
		source_add_owner_filter(source, stored_filter_parse(source->rel, watch->filter));
	source->as_owner = true;
	baseline = take_baseline(source, rule);
	source_close(source);
	return baseline;
}

/* The worker reads as the table's owner, who may have fewer privileges than the caller. */
void
require_watchable_parent(const Watch *watch, const Definition *definition, Relation rel)
{
	Identity identity = identity_assume(rel->rd_rel->relowner);
	bool readable = watch_parent_is_readable(watch);

	identity_restore(&identity);
	if (!readable)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the owner of table \"%s\" may not read all of the key of relation \"%s\"",
					   definition->table_name, get_rel_name(watch->parent)),
				errhint("It needs SELECT on the key's columns, and must bypass any row security."));
	require_followable_parent(watch->parent, definition->logical);
}

static void
follow_parent(const Watch *watch, const Definition *definition, Relation rel)
{
	bool adds_trigger = !definition->logical && may_add_trigger(watch->parent);

	require_watchable_parent(watch, definition, rel);
	if (adds_trigger && !has_capture_trigger(watch->parent))
		LockRelationOid(watch->parent, ShareRowExclusiveLock);
	install_key_monitor(watch, definition);
	if (adds_trigger)
		add_capture_trigger(watch->parent);
}

static Watch
read_watch(FunctionCallInfo fcinfo, const Definition *definition, Relation rel)
{
	const char *text = required_text_argument(fcinfo, ARG_RULE);
	const char *filter = text_argument(fcinfo, ARG_FILTER, NULL);
	char *name = new_name_argument(fcinfo, ARG_NAME, NULL);
	Rule *rule = parse_watched_rule(text, definition, rel);
	Watch watch = watch_create(rel, name, rule, filter);

	watch.nulls = choice_argument(fcinfo, ARG_NULLS, nulls_readings, NULLS_IGNORE);
	watch.max_error = share_argument(fcinfo, ARG_MAX_ERROR, 0);
	watch.severity = choice_argument(fcinfo, ARG_SEVERITY, severity_names, SEVERITY_ERROR);
	if (rule_is_cumulative(rule) && (filter != NULL || watch.max_error > 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a watch on the %s cannot have a filter or a max_error", watch.rule),
				errhint("To watch only some rows, put the filter on a monitor."));
	require_usable_max_error(rule, watch.max_error);
	if (rule_has_baseline(rule))
		watch.baseline = read_baseline(&watch, rule, definition);
	if (OidIsValid(watch.parent))
		follow_parent(&watch, definition, rel);
	recommend_watch_indexes(&watch, rule, definition, rel);
	return watch;
}

Datum
cod3_watch_0_2(PG_FUNCTION_ARGS)
{
	Oid relid = relation_argument(fcinfo, ARG_REL);
	Relation rel = open_table_for_change(relid, AccessShareLock);
	Definition *definition;
	Catalog catalog;
	Watch watch;

	follow_renames_of_table(relid, NULL);
	definition = definition_require(relid, text_argument(fcinfo, ARG_MONITOR, NULL));
	refuse_key_monitor(definition);
	watch = read_watch(fcinfo, definition, rel);
	catalog = catalog_open(NULL);
	if (definitions_find_watch(relid, watch.name, NULL) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("table \"%s\" already has a watch \"%s\"", definition->table_name, watch.name),
			errhint("Remove it with cod3_unwatch(), or give the new one another name."));
	watch_store(&definition->id, &watch);
	catalog_close(&catalog);
	relation_close(rel, NoLock);
	PG_RETURN_VOID();
}

/* This needs an open catalog. */
const Watch *
require_table_watch(Relation rel, const char *name)
{
	const Watch *watch = definitions_find_watch(RelationGetRelid(rel), name, NULL);
	List *others = watch == NULL ? quoted_watch_names(RelationGetRelid(rel)) : NIL;

	if (watch == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" has no watch \"%s\"", RelationGetRelationName(rel), name),
				others != NIL ? errhint("Its watches are %s.", join_names(others))
							  : errhint("It has none at all."));
	return watch;
}

Datum
cod3_unwatch(PG_FUNCTION_ARGS)
{
	const char *name = required_text_argument(fcinfo, ARG_NAME);
	Relation rel = open_table_for_change(relation_argument(fcinfo, ARG_REL), AccessShareLock);
	Catalog catalog = catalog_open(NULL);

	definition_delete_watch(require_table_watch(rel, name));
	catalog_close(&catalog);
	relation_close(rel, NoLock);
	PG_RETURN_VOID();
}

/* All that is known of one watch. */
typedef struct WatchReport
{
	const Definition *definition;
	const Watch *watch;
	const Definition *key;	/* its key monitor, or NULL */
	const Verdict *verdict; /* or NULL */
	Bitmapset *attnums;		/* of the columns that the verdict was reached on */
} WatchReport;

static List *
gather_reports(void)
{
	Catalog catalog = catalog_open(NULL);
	List *reports = NIL;
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions_in_database())
	{
		const Definition *definition = lfirst(monitor);
		const PublishedAnswer *published = published_read(definition);
		bool current = published != NULL && published->revision == definition->revision;

		foreach(cell, watches_of(&definition->id))
		{
			const Watch *watch = lfirst(cell);
			WatchReport *report = palloc(sizeof(WatchReport));

			*report = (WatchReport){definition, watch,
									OidIsValid(watch->parent) ? definition_of_key(watch) : NULL,
									current ? watch_read_verdict(watch) : NULL};
			if (report->verdict != NULL)
				report->attnums = bms_union(published->attnums, report->verdict->attnums);
			reports = lappend(reports, report);
		}
	}
	catalog_close(&catalog);
	return reports;
}

static bool
is_visible(const WatchReport *report, Oid relid)
{
	return definition_shows_watch(report->definition, report->watch) &&
		   (bms_is_empty(report->attnums) || columns_are_readable(relid, report->attnums));
}

/*
 * Returns why the monitor's published verdicts may be out of date, or NULL.  A standby cannot tell.
 */
static char *
reason_to_doubt(const Definition *definition)
{
	MonitorView view = {.obstacle = OBSTACLE_NO_WORKER};

	if (RecoveryInProgress())
		return NULL;
	if (pool_is_available())
		view = pool_view_monitor(definition_channel(definition), &definition->id);
	if (view.obstacle == OBSTACLE_NO_WORKER)
		return "the monitor has no worker";
	if (view.obstacle == OBSTACLE_STOPPED)
		return "the monitor's worker is not responding";
	if (view.obstacle == OBSTACLE_ERROR || view.status.state == MONITOR_FAILED)
		return "the monitor has failed";
	if (view.status.loss != LOSS_NONE)
		return "the monitor has lost changes, and is being built again";
	if (view.status.state != MONITOR_LIVE)
		return "the monitor is being built";
	if (view.behind_since != 0 &&
		TimestampDifferenceExceeds(view.behind_since, GetCurrentTimestamp(), MAX_VERDICT_AGE_MS))
		return "the monitor is held up";
	return NULL;
}

/*
 * While the monitor is in doubt, a rule that was broken is still shown so.  One that held becomes
 * unknown, since it may have broken since.
 */
static const Verdict *
present_verdict(const WatchReport *report)
{
	const Verdict *published = report->verdict;
	Verdict *unknown = palloc0(sizeof(Verdict));

	/* A watch that vanished after a REVOKE would look healthy. */
	if (!watch_parent_is_readable(report->watch))
		unknown->reason = PARENT_IS_UNREADABLE;
	else if (report->key == NULL && rule_kind_of(report->watch->rule) == &foreign_key_rule_kind)
		unknown->reason = PARENT_IS_GONE;
	else if (published == NULL)
		unknown->reason = "it has not been checked yet";
	else if (published->known && published->holds)
	{
		unknown->reason = reason_to_doubt(report->definition);
		if (unknown->reason == NULL && report->key != NULL && reason_to_doubt(report->key) != NULL)
			unknown->reason = "the parent's monitor is not up to date";
	}
	return unknown->reason != NULL ? unknown : published;
}

/* Returns NULL if there is no evidence, or if it may show values of a dropped column. */
static const char *
visible_evidence(const WatchReport *report, const Verdict *verdict, Oid relid)
{
	if (verdict->evidence == NULL || !record_is_withheld(relid, report->attnums))
		return verdict->evidence;
	redaction_mention(psprintf("the evidence of watch \"%s\"", report->watch->name));
	return NULL;
}

static void
put_report(Results *results, const WatchReport *report, Oid relid)
{
	const Verdict *verdict = present_verdict(report);
	const char *evidence = visible_evidence(report, verdict, relid);

	results_put(results, ObjectIdGetDatum(relid));
	results_put_text(results, report->watch->name);
	results_put_text(results, report->definition->name);
	results_put_text(results, report->watch->rule);
	results_put_nullable(results, BoolGetDatum(verdict->holds), !verdict->known);
	results_put_text(results, verdict->reason);
	results_put_nullable(results, Float8GetDatum(verdict->error), !verdict->has_error);
	results_put_nullable(results, TimestampTzGetDatum(verdict->since), verdict != report->verdict);
	results_put_json(results, evidence);
	results_put_text(results, stored_filter_sql(report->watch->filter));
	results_put_text(results, nulls_readings[report->watch->nulls]);
	results_put(results, Float8GetDatum(report->watch->max_error));
	results_put_text(results, severity_names[report->watch->severity]);
}

/* Also starts the workers that are missing for them. */
static List *
visible_reports(void)
{
	List *visible = NIL;
	ListCell *cell;

	foreach(cell, gather_reports())
	{
		const WatchReport *report = lfirst(cell);

		if (!is_visible(report, report->definition->relid))
			continue;
		pool_ensure_served(definition_channel(report->definition));
		if (report->key != NULL)
			pool_ensure_served(definition_channel(report->key));
		visible = lappend(visible, lfirst(cell));
	}
	return visible;
}

/* The rows of cod3_watches in which "holds" is NULL.  Like the view, this starts workers. */
int
count_watches_without_verdict(void)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, visible_reports())
		count += !present_verdict(lfirst(cell))->known;
	return count;
}

Datum
cod3_watches(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 13);
	ListCell *cell;

	foreach(cell, visible_reports())
	{
		const WatchReport *report = lfirst(cell);

		put_report(results, report, report->definition->relid);
	}
	return (Datum) 0;
}
