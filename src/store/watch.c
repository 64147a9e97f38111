/*
 * watch.c
 *	  Named rules that a monitor checks: the rows of cod3.watch and cod3.verdict.
 */
#include "compat.h"

#include "access/relation.h"
#include "parser/parse_relation.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pool/membership.h"
#include "references/foreign_key.h"
#include "rows/source.h"
#include "rules/check_rule.h"
#include "store/attnums.h"
#include "store/binding.h"
#include "store/catalog.h"
#include "store/incident.h"
#include "store/watch.h"
#include "support/subtransaction.h"

const char *const severity_names[] = {"error", "warning", NULL};

/* See RuleKind.merge_verdict.  This raises no error, even if the stored rule is malformed. */
static bool
watch_is_cumulative(const Watch *watch)
{
	const RuleKind *kind = rule_kind_of(watch->rule);

	return kind != NULL && kind->merge_verdict != NULL;
}

/* A new watch with the default options, not yet stored.  The rule was parsed with the relation. */
Watch
watch_create(Relation rel, const char *name, const Rule *rule, const char *filter)
{
	const ForeignKey *key = rule_as_foreign_key(rule);

	return (Watch){
		.id = *DatumGetUUIDP(DirectFunctionCall1(gen_random_uuid, 0)),
		.name = pstrdup(name),
		.rule = rule_format(rule),
		.filter = filter != NULL ? stored_filter_create(rel, filter) : NULL,
		.nulls = NULLS_IGNORE,
		.predicate =
			rule->predicate != NULL ? stored_filter_create(rel, rule->predicate_sql) : NULL,
		.parent = key != NULL ? key->parent : InvalidOid,
	};
}

/* A watch is never altered, but its texts follow the renaming of what they use. */
bool
watches_are_alike(const Watch *a, const Watch *b)
{
	return memcmp(&a->id, &b->id, sizeof(pg_uuid_t)) == 0 && strcmp(a->rule, b->rule) == 0 &&
		   a->parent == b->parent && stored_filters_are_alike(a->filter, b->filter);
}

/* May the user read the columns that it uses beyond its monitor's? */
bool
watch_is_readable(const Watch *watch, Oid relid)
{
	return stored_filter_is_readable(relid, watch->filter) &&
		   stored_filter_is_readable(relid, watch->predicate);
}

/* A foreign key's verdict tells which values the parent has, in all of its rows. */
bool
watch_parent_is_readable(const Watch *watch)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	if (!OidIsValid(watch->parent))
		return true;
	foreach(cell, rule_as_foreign_key(rule_parse(NULL, watch->rule))->to)
	{
		AttrNumber attnum = get_attnum(watch->parent, ((FieldName *) lfirst(cell))->column);

		attnums = bms_add_member(attnums, Max(attnum, InvalidAttrNumber));
	}
	return columns_are_readable(watch->parent, attnums) && !row_security_applies(watch->parent);
}

static const char *
find_dropped_column(Relation rel, const StoredFilter *filter)
{
	ListCell *cell;

	foreach(cell, stored_filter_columns(RelationGetRelid(rel), filter))
		if (attnameAttNum(rel, strVal(lfirst(cell)), false) == InvalidAttrNumber)
			return strVal(lfirst(cell));
	return NULL;
}

/* Columns can be dropped, and a monitor's fields narrowed, long after a watch was created. */
char *
watch_find_problem(const Watch *watch, const Rule *rule, const Scope *scope, Relation rel)
{
	const FieldName *missing = rule_missing_field(rule, scope);
	const char *of_filter = find_dropped_column(rel, watch->filter);
	const char *of_predicate = find_dropped_column(rel, watch->predicate);

	if (missing != NULL)
		return psprintf("the monitor has no field %s", field_name_format(missing));
	if (!rule_suits_each(rule, scope))
		return "the rule cannot be checked for each of the monitor's elements";
	if (of_filter != NULL)
		return psprintf("the filter's column \"%s\" does not exist", of_filter);
	if (of_predicate != NULL)
		return psprintf("the check's column \"%s\" does not exist", of_predicate);
	return NULL;
}

typedef struct Parsing
{
	Relation rel;
	StoredFilter *filter;
	MemoryContext context;
	Expr *expression;
} Parsing;

static void
parse_filter(void *arg)
{
	Parsing *parsing = arg;

	MemoryContextSwitchTo(parsing->context);
	parsing->expression = stored_filter_parse(parsing->rel, parsing->filter);
}

/*
 * Takes NULL, or the error from parsing stored SQL.  Returns its message if the SQL no longer fits
 * the table, and raises any other again.
 */
char *
misfit_message(ErrorData *error)
{
	int category = error != NULL ? ERRCODE_TO_CATEGORY(error->sqlerrcode) : 0;

	if (error == NULL)
		return NULL;
	if (error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE ||
		(category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
		 category != ERRCODE_DATA_EXCEPTION))
		ReThrowError(error);
	return error->message;
}

/*
 * Parses a watch's filter or predicate, or returns why that no longer fits the table, as after a
 * column has changed its type.  Any other error is raised, such as that it lacks approval.
 */
char *
watch_try_parsing(Relation rel, StoredFilter *filter, Expr **expression)
{
	Parsing parsing = {rel, filter, CurrentMemoryContext};
	ErrorData *error = filter != NULL ? subtransaction_try_for_user(parse_filter, &parsing) : NULL;

	*expression = parsing.expression;
	return misfit_message(error);
}

/*
 * Completes a watch's rule, which was parsed without a relation.  The predicate that it may get is
 * the table owner's code, and must run as no other role.
 */
void
watch_bind_rule(const Watch *watch, Rule *rule, Relation rel)
{
	/* Anyone but a worker will read the parent, and must lock it before taking a snapshot. */
	if (OidIsValid(watch->parent) && my_worker == NO_WORKER)
		relation_close(open_readable_relation(watch->parent), NoLock);
	if (OidIsValid(watch->parent))
		rule_as_foreign_key(rule)->parent = watch->parent;
	if (watch->predicate != NULL && rule->predicate == NULL)
		check_rule_set_predicate(rule, rel, stored_filter_parse(rel, watch->predicate));
	if (rule_has_baseline(rule))
	{
		Catalog catalog = catalog_open(NULL);

		rule->baseline = watch_read_baseline(watch);
		catalog_close(&catalog);
	}
}

/* Does that and parses the watch's filter, or returns why its SQL no longer fits the table. */
char *
watch_prepare(const Watch *watch, Rule *rule, Relation rel, Expr **filter)
{
	char *problem = watch_try_parsing(rel, watch->filter, filter);
	Expr *predicate;

	if (problem != NULL)
		return psprintf("the filter is no longer valid: %s", problem);
	problem = watch_try_parsing(rel, watch->predicate, &predicate);
	if (problem != NULL)
		return psprintf("the predicate is no longer valid: %s", problem);
	if (predicate != NULL)
		check_rule_set_predicate(rule, rel, predicate);
	watch_bind_rule(watch, rule, rel);
	return NULL;
}

static StoredFilter *
row_stored_filter(CatalogRow *row)
{
	char *sql = row_text(row);
	char *tree = row_text(row);

	return stored_filter_make(sql, tree, row_text(row));
}

/* The key monitor follows the parent's renames, so that those need not lock the child's watches. */
static void
find_parent(Watch *watch)
{
	List *rows = catalog_query(
		"SELECT t.relid, m.schema_name::text, m.table_name::text, fields FROM cod3.monitor m"
		" JOIN cod3.monitored_tables() t USING (id) WHERE key_of = $1 AND t.relid IS NOT NULL",
		uuid_parameter(&watch->id));
	ForeignKey *key;
	CatalogRow *row;

	if (rows == NIL)
		return;
	row = linitial(rows);
	key = rule_as_foreign_key(rule_parse(NULL, watch->rule));
	watch->parent = DatumGetObjectId(row_datum(row));
	key->parent_schema = row_text(row);
	key->parent_name = row_text(row);
	key->to = field_names_parse(row_names(row));
	watch->rule = rule_format(&key->rule);
}

/* Returns a monitor's watches, in order of name. */
List *
watches_of(const pg_uuid_t *monitor)
{
	List *watches = NIL;
	ListCell *cell;

	foreach(cell, catalog_query("SELECT id, name, rule, w.filter, b.filter, owner::text, nulls,"
								" max_error, w.predicate, b.predicate, predicate_owner::text,"
								" severity = 'warning'"
								" FROM cod3.watch w LEFT JOIN cod3.binding b USING (id)"
								" WHERE monitor = $1 ORDER BY name",
								uuid_parameter(monitor)))
	{
		CatalogRow *row = lfirst(cell);
		Watch *watch = palloc0(sizeof(Watch));
		const char *nulls;

		watch->id = *DatumGetUUIDP(row_datum(row));
		watch->name = row_text(row);
		watch->rule = row_text(row);
		watch->filter = row_stored_filter(row);
		nulls = row_text(row);
		while (watch->nulls < NULLS_IGNORE && strcmp(nulls_readings[watch->nulls], nulls) != 0)
			watch->nulls++;
		watch->max_error = DatumGetFloat8(row_datum(row));
		watch->predicate = row_stored_filter(row);
		if (watch->predicate != NULL)
			watch->predicate->is_predicate = true;
		watch->severity = DatumGetBool(row_datum(row)) ? SEVERITY_WARNING : SEVERITY_ERROR;
		if (rule_kind_of(watch->rule) == &foreign_key_rule_kind)
			find_parent(watch);
		watches = lappend(watches, watch);
	}
	return watches;
}

/* A baseline may be large, and so is not read with its watch, which every round does. */
List *
watch_read_baseline(const Watch *watch)
{
	List *rows =
		catalog_query("SELECT baseline FROM cod3.watch WHERE id = $1", uuid_parameter(&watch->id));

	return rows != NIL ? row_names(linitial(rows)) : NIL;
}

static Parameter
approver_parameter(const StoredFilter *filter)
{
	return text_parameter(filter != NULL ? filter->approver : NULL);
}

/* The caller holds the table's definitions_lock, as for all changes. */
void
watch_store(const pg_uuid_t *monitor, const Watch *watch)
{
	const char *predicate = stored_filter_sql(watch->predicate);

	catalog_query(
		"INSERT INTO cod3.watch AS w VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
		" ON CONFLICT (id) DO UPDATE SET rule = $4, filter = $5, owner = $8,"
		" predicate = $9, predicate_owner = $10, baseline = coalesce($11, w.baseline)",
		uuid_parameter(&watch->id), uuid_parameter(monitor), text_parameter(watch->name),
		text_parameter(predicate != NULL ? check_rule_text(predicate) : watch->rule),
		text_parameter(stored_filter_sql(watch->filter)),
		text_parameter(nulls_readings[watch->nulls]), float_parameter(watch->max_error),
		approver_parameter(watch->filter), text_parameter(predicate),
		approver_parameter(watch->predicate),
		null_unless(watch->baseline != NIL, names_parameter(watch->baseline)),
		text_parameter(severity_names[watch->severity]));
	binding_store(&watch->id, InvalidOid, watch->filter, watch->predicate);
}

void
watch_delete(const Watch *watch)
{
	catalog_query("WITH verdict AS (DELETE FROM cod3.verdict WHERE watch = $1)"
				  " DELETE FROM cod3.watch WHERE id = $1",
				  uuid_parameter(&watch->id));
	incidents_delete(&watch->id);
	binding_delete(&watch->id);
}

/* Returns NULL if the watch has never been checked. */
Verdict *
watch_read_verdict(const Watch *watch)
{
	List *rows = catalog_query("SELECT holds, reason, error, evidence::text, since, attnums"
							   " FROM cod3.verdict WHERE watch = $1",
							   uuid_parameter(&watch->id));
	Verdict *verdict;
	CatalogRow *row;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	verdict = palloc0(sizeof(Verdict));
	verdict->holds = DatumGetBool(row_datum(row));
	verdict->known = !row->was_null;
	verdict->reason = row_text(row);
	verdict->error = DatumGetFloat8(row_datum(row));
	verdict->has_error = !row->was_null;
	verdict->evidence = row_text(row);
	verdict->since = DatumGetTimestampTz(row_datum(row));
	verdict->attnums = row_attnums(row);
	return verdict;
}

/*
 * Anyone may listen, so they must hear no value of a row.  The name that cod3_guard gives a rule
 * with a filter may begin with the value that picks its rows.
 */
static void
notify_listeners(const Watch *watch, const Verdict *verdict)
{
	catalog_query(
		"SELECT pg_notify('cod3', json_build_object('rel', format('%I.%I', m.schema_name, m.table_name),"
		"  'monitor', m.name, 'name', CASE WHEN g.filter IS NULL THEN w.name END, 'holds', $2,"
		"  'severity', coalesce(severity, 'error'))::text)"
		" FROM cod3.watch w JOIN cod3.monitor m ON m.id = w.monitor"
		" LEFT JOIN cod3.guard_record g ON g.watch = w.id WHERE w.id = $1",
		uuid_parameter(&watch->id), null_unless(verdict->known, bool_parameter(verdict->holds)));
}

/*
 * Stores a verdict if it differs, unless the watch is gone, and notifies listeners if "holds" has
 * changed or its incident has worsened.
 */
static void
store_verdict(const Watch *watch, const Verdict *verdict)
{
	TimestampTz now = GetCurrentTimestamp();
	CatalogRow *row = linitial(catalog_query(
		"WITH old AS MATERIALIZED (SELECT * FROM cod3.verdict WHERE watch = $1),"
		" turned AS (SELECT (SELECT holds FROM old) IS DISTINCT FROM $2 AS yes),"
		" stored AS ("
		"  INSERT INTO cod3.verdict AS v SELECT id, $2, $3, $4, $5::jsonb, $6, $7 FROM cod3.watch"
		"  WHERE id = $1 AND NOT EXISTS (SELECT FROM old"
		"   WHERE (holds, reason, error, evidence, attnums) IS NOT DISTINCT FROM ($2, $3, $4, $5::jsonb, $7))"
		"  ON CONFLICT (watch) DO UPDATE SET holds = $2, reason = $3, error = $4, evidence = $5::jsonb,"
		"   since = CASE WHEN (TABLE turned) THEN $6 ELSE v.since END, attnums = $7)"
		" SELECT yes, EXISTS (SELECT FROM old WHERE holds),"
		"  EXISTS (SELECT FROM cod3.incident WHERE watch = $1 AND closed_at IS NULL) FROM turned",
		uuid_parameter(&watch->id), null_unless(verdict->known, bool_parameter(verdict->holds)),
		text_parameter(verdict->reason),
		null_unless(verdict->has_error, float_parameter(verdict->error)),
		text_parameter(verdict->evidence), time_parameter(now),
		attnums_parameter(verdict->attnums)));
	bool has_turned = DatumGetBool(row_datum(row));
	WatchState before;

	before.held = DatumGetBool(row_datum(row));
	before.had_open_incident = DatumGetBool(row_datum(row));
	if (incident_follow_verdict(&watch->id, verdict, before, now) || has_turned || verdict->is_news)
		notify_listeners(watch, verdict);
}

/* Takes a checker's verdict, or one that has only a reason why there is none. */
void
watch_publish_verdict(const Watch *watch, const Verdict *verdict)
{
	Verdict merged = *verdict;

	if (watch_is_cumulative(watch))
		rule_kind_of(watch->rule)->merge_verdict(&merged, watch_read_verdict(watch));
	store_verdict(watch, &merged);
}

/*
 * Makes a verdict that holds unknown.  This needs no lock on the definitions.  Returns false if
 * another transaction has the verdict locked.
 */
bool
watch_withdraw_verdict(const Watch *watch, const char *reason)
{
	const Verdict *stored = watch_read_verdict(watch);

	if (stored == NULL || !stored->known || !stored->holds)
		return true;
	if (catalog_query("SELECT FROM cod3.verdict WHERE watch = $1 AND holds FOR UPDATE SKIP LOCKED",
					  uuid_parameter(&watch->id)) == NIL)
		return false;
	watch_publish_verdict(watch, &(Verdict){.reason = pstrdup(reason)});
	return true;
}
