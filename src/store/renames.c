/*
 * renames.c
 *	  Brings the names in definitions up to date with the server's catalogs.
 *
 * A definition is stored by names, for dumps, and bound to OIDs; see binding.c.  This compares the
 * stored names with those that the OIDs now have, and so needs no account of what has happened.
 * Event triggers call it in the transaction of the DDL.  Workers call it now and then, for what no
 * event trigger saw.  It runs no user's code.
 *
 * A table's definitions are first compared without their lock, so that DDL which changes none waits
 * for nobody.  If one must change, they are read and compared again under the lock.
 *
 * A command waits for the definitions of the tables that it renames.  Any role can write a filter
 * that uses another's objects, so a command must neither fail for a filter nor wait long for one.
 * What it passes over means the same meanwhile, and is left to a worker.
 *
 * A user's transaction locks a table before its definitions, and keeps both locks.  Otherwise DDL
 * on the table could wait for the definitions while it keeps their holder from using the table.
 */
#include "compat.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/timestamp.h"

#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/guard_record.h"
#include "store/renames.h"
#include "store/stored_definition.h"
#include "store/watch.h"
#include "support/flat_copy.h"
#include "support/subtransaction.h"

/* One command tries for the locks of filters so long, which outlasts a worker's publishing. */
#define LOCK_PATIENCE_MS 1000
#define LOCK_RETRY_US 10000

/* Selects the tables of filters and predicates by a condition on their SQL, or on their tree. */
#define TABLES_WITH_FILTERS \
	"SELECT DISTINCT t.relid FROM (SELECT id AS monitor, m.filter AS sql, b.filter AS tree" \
	"  FROM cod3.monitor m JOIN cod3.binding b USING (id)" \
	"  UNION ALL SELECT monitor, concat(w.filter, w.predicate), concat(b.filter, b.predicate)" \
	"  FROM cod3.watch w JOIN cod3.binding b USING (id)) f" \
	" JOIN cod3.binding t ON t.id = f.monitor WHERE "

/* Selects the tables of the monitors that have another name, or meet a condition that follows. */
#define RENAMED_TABLES \
	"SELECT DISTINCT t.relid FROM cod3.monitor m JOIN cod3.monitored_tables() t USING (id)" \
	" LEFT JOIN cod3.binding b USING (id) WHERE (t.schema_name, t.table_name) <> (m.schema_name, m.table_name)"

/* What a monitor's table and its columns are now called, and how that differs from the stored. */
typedef struct PresentNames
{
	char *schema_name;
	char *table_name;
	List *columns;		 /* by number, with NULL for a dropped one */
	List *bound_columns; /* as the definition knows them */
	bool has_other_name;
	bool has_other_columns;
} PresentNames;

static void
rename_in_watch(Watch *watch, const ColumnRename *rename)
{
	Rule *rule = rule_parse(NULL, watch->rule);

	if (rule_has_baseline(rule))
		rule->baseline = watch->baseline != NIL ? watch->baseline : watch_read_baseline(watch);
	rule_rename_column(rule, rename->from, rename->to);
	watch->baseline = rule->baseline;
	watch->rule = rule_format(rule);
	stored_filter_rename_column(watch->filter, rename);
	stored_filter_rename_column(watch->predicate, rename);
}

static void
rename_column(Definition *definition, const ColumnRename *rename)
{
	ListCell *cell;

	foreach_setting(setting)
		setting_rename_column(setting, definition, rename);
	foreach(cell, definition->watches)
		rename_in_watch(lfirst(cell), rename);
}

/* "known" is NULL, or a rename that counts even if the column is newer than the binding. */
static List *
find_renames(const PresentNames *names, const ColumnRename *known)
{
	List *renames = NIL;
	ListCell *before;
	ListCell *after;

	forboth(before, names->bound_columns, after, names->columns)
	{
		ColumnRename rename = {lfirst(before), lfirst(after)};

		if (rename.from == NULL || rename.to == NULL || strcmp(rename.from, rename.to) == 0)
			continue;
		renames = lappend(renames, flat_copy(&rename));
		if (known != NULL && strcmp(rename.to, known->to) == 0)
			known = NULL;
	}
	return known != NULL ? lappend(renames, unconstify(ColumnRename *, known)) : renames;
}

static char *
interim_name(int number)
{
	return psprintf("cod3 renames column %d", number);
}

/* Columns may have swapped names, so each takes a name of its own first. */
static List *
steps_of(const List *renames)
{
	List *first = NIL;
	List *second = NIL;

	for (int i = 0; i < list_length(renames); i++)
	{
		const ColumnRename *rename = list_nth(renames, i);
		ColumnRename away = {rename->from, interim_name(i)};
		ColumnRename back = {away.to, rename->to};

		first = lappend(first, flat_copy(&away));
		second = lappend(second, flat_copy(&back));
	}
	return list_concat(first, second);
}

static void
rename_columns(Definition *definition, const List *renames)
{
	ListCell *cell;

	foreach(cell, steps_of(renames))
		rename_column(definition, lfirst(cell));
	if (renames != NIL)
		definition->revision++;
}

typedef struct FilterUpdate
{
	Relation rel;
	StoredFilter filter;
	bool changed;
} FilterUpdate;

static void
update_filter(void *arg)
{
	FilterUpdate *update = arg;

	update->changed = stored_filter_follow(update->rel, &update->filter);
}

/*
 * A filter that cannot be printed stays as it is.  If that lasts, its monitor fails and says why.
 */
static bool
follow_in_filter(Relation rel, StoredFilter *filter)
{
	FilterUpdate update = {rel};

	if (filter == NULL)
		return false;
	update.filter = *filter;
	if (subtransaction_try_for_user(update_filter, &update) != NULL)
		return false;
	*filter = update.filter;
	return update.changed;
}

/*
 * Printing a filter needs a lock on its table, for which it is not worth waiting: the filter means
 * the same meanwhile, and a worker comes back to it.
 */
static bool
follow_in_filters(Definition *definition)
{
	bool changed = false;
	Relation rel;
	ListCell *cell;

	if (!ConditionalLockRelationOid(definition->relid, AccessShareLock))
		return false;
	rel = try_relation_open(definition->relid, NoLock);
	if (rel != NULL)
	{
		changed = follow_in_filter(rel, definition->filter);
		if (changed)
			definition->owner = definition->filter->approver;
		foreach(cell, definition->watches)
		{
			changed |= follow_in_filter(rel, ((Watch *) lfirst(cell))->filter);
			changed |= follow_in_filter(rel, ((Watch *) lfirst(cell))->predicate);
		}
		relation_close(rel, NoLock);
	}
	UnlockRelationOid(definition->relid, AccessShareLock);
	return changed;
}

static PresentNames
read_present_names(const Definition *definition)
{
	CatalogRow *row = linitial(catalog_query(
		"SELECT t.schema_name::text, t.table_name::text, t.columns, b.columns,"
		" (t.schema_name, t.table_name) IS DISTINCT FROM (m.schema_name, m.table_name),"
		" t.columns IS DISTINCT FROM b.columns FROM cod3.monitor m"
		" JOIN cod3.monitored_tables() t USING (id) LEFT JOIN cod3.binding b USING (id) WHERE id = $1",
		uuid_parameter(&definition->id)));
	PresentNames names;

	names.schema_name = row_text(row);
	names.table_name = row_text(row);
	names.columns = row_names(row);
	names.bound_columns = row_names(row);
	names.has_other_name = DatumGetBool(row_datum(row));
	names.has_other_columns = DatumGetBool(row_datum(row));
	return names;
}

/*
 * Returns those of a table's definitions that must change, with the changes made in memory.  Only
 * with "with_columns" must one change merely because columns were added or dropped.
 */
static List *
updated_definitions(Oid relid, const ColumnRename *rename, bool with_columns)
{
	Catalog catalog = catalog_open(NULL);
	List *updated = NIL;
	ListCell *cell;

	foreach(cell, definitions_of_table(relid))
	{
		Definition *definition = lfirst(cell);
		PresentNames names = read_present_names(definition);

		definition->watches = watches_of(&definition->id);
		definition->schema_name = names.schema_name;
		definition->table_name = names.table_name;
		rename_columns(definition, find_renames(&names, rename));
		if (follow_in_filters(definition) || names.has_other_name ||
			(with_columns && names.has_other_columns) || rename != NULL)
			updated = lappend(updated, definition);
	}
	catalog_close(&catalog);
	return updated;
}

/* This must come before the definition is stored, which forgets the former names. */
static void
rename_in_guard_records(const Definition *definition, const ColumnRename *rename)
{
	PresentNames names = read_present_names(definition);
	List *renames = find_renames(&names, rename);

	if (renames != NIL)
		guard_records_rename(&definition->id, steps_of(renames));
}

static List *
store_updates(Oid relid, const ColumnRename *rename)
{
	List *definitions = updated_definitions(relid, rename, true);
	Catalog catalog = catalog_open(NULL);
	ListCell *cell;

	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);

		if (definition->is_guard)
			rename_in_guard_records(definition, rename);
		definition_store(definition);
	}
	catalog_close(&catalog);
	return definitions;
}

/* "rename" is NULL, or what has just been done to one of the table's columns. */
List *
follow_renames_of_table(Oid relid, const ColumnRename *rename)
{
	if (updated_definitions(relid, rename, true) == NIL)
		return NIL;
	definitions_lock(relid);
	return store_updates(relid, rename);
}

/* Runs a query of OIDs, and returns them in the order in which to lock their tables. */
static List *
select_tables(const char *sql, const Parameter *parameter)
{
	Catalog catalog = catalog_open(NULL);
	List *relids = NIL;
	ListCell *cell;

	foreach(cell, catalog_execute(sql, parameter, parameter != NULL ? 1 : 0))
		relids = lappend_oid(relids, DatumGetObjectId(row_datum(lfirst(cell))));
	catalog_close(&catalog);
	list_sort(relids, list_oid_cmp);
	return relids;
}

static bool
lock_definitions_by(Oid relid, TimestampTz deadline)
{
	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return false;
	while (!definitions_try_to_lock(relid, ExclusiveLock))
	{
		if (GetCurrentTimestamp() >= deadline)
		{
			UnlockRelationOid(relid, AccessShareLock);
			return false;
		}
		pg_usleep(LOCK_RETRY_US);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

/*
 * Follows renames in the filters of these tables.  A table is not locked merely because it has
 * gained or lost a column, which a worker will see to.
 */
static List *
follow_in_filters_of(const List *relids)
{
	List *changed = NIL;
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LOCK_PATIENCE_MS);
	ListCell *cell;

	foreach(cell, relids)
		if (updated_definitions(lfirst_oid(cell), NULL, false) != NIL &&
			lock_definitions_by(lfirst_oid(cell), deadline))
			changed = list_concat(changed, store_updates(lfirst_oid(cell), NULL));
	return changed;
}

/*
 * For the transaction that has changed a name, or has moved something out of a schema that has this
 * name.
 */
List *
follow_rename_of(const char *old_name)
{
	/* Quoting and escaping leave this much of the name as it is. */
	Parameter stem = text_parameter(pnstrdup(old_name, strcspn(old_name, "\"'\\")));
	List *changed = NIL;
	List *filtered;
	ListCell *cell;

	foreach(cell, select_tables(RENAMED_TABLES, NULL))
	{
		/* Renaming a schema locks none of its tables, and should not begin to wait for them. */
		(void) ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock);
		changed = list_concat(changed, follow_renames_of_table(lfirst_oid(cell), NULL));
	}
	filtered = select_tables(TABLES_WITH_FILTERS "strpos(f.sql, $1) > 0", &stem);
	return list_concat(changed, follow_in_filters_of(filtered));
}

/* For the transaction that has dropped some objects, whose OIDs are given as C strings. */
List *
follow_drop_of(const List *objects)
{
	return follow_in_filters_of(select_tables(
		TABLES_WITH_FILTERS "EXISTS (SELECT FROM unnest($1) o WHERE strpos(f.tree, o) > 0)",
		&names_parameter(objects)));
}

/* Removes the monitors whose tables were dropped unseen, as by the end of a temporary type. */
static List *
remove_orphans(void)
{
	List *removed = NIL;
	ListCell *cell;

	foreach(cell, select_tables("SELECT DISTINCT relid FROM cod3.binding b WHERE relid IS NOT NULL"
								" AND NOT EXISTS (SELECT FROM pg_class WHERE oid = b.relid)",
								NULL))
		if (definitions_try_to_lock(lfirst_oid(cell), ExclusiveLock))
			removed = list_concat(removed, definitions_delete_bound(lfirst_oid(cell)));
	return removed;
}

/*
 * For a worker, which passes over a table whose monitors someone is changing.  Whatever a filter
 * uses from outside pg_catalog has a dot in its name.
 */
List *
follow_renames_in_database(void)
{
	List *changed = remove_orphans();
	ListCell *cell;

	foreach(cell, select_tables(RENAMED_TABLES
								" OR t.relid IS NOT NULL AND t.columns IS DISTINCT FROM b.columns"
								" UNION " TABLES_WITH_FILTERS "f.sql LIKE '%.%'",
								NULL))
		if (updated_definitions(lfirst_oid(cell), NULL, true) != NIL &&
			definitions_try_to_lock(lfirst_oid(cell), ExclusiveLock))
			changed = list_concat(changed, store_updates(lfirst_oid(cell), NULL));
	return changed;
}
