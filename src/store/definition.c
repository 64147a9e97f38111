/*
 * definition.c
 *	  What users have said about their monitors: the rows of cod3.monitor.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "store/binding.h"
#include "store/catalog.h"
#include "store/definition.h"
#include "store/published.h"
#include "store/watch.h"

#define SELECT_DEFINITIONS \
	"SELECT id, revision, m.schema_name::text, m.table_name::text, name, t.relid, owner::text," \
	" fields, exclude, max_lhs, nulls = 'distinct', m.filter, b.filter, capture = 'logical'," \
	" window_by, window_size, coalesce(window_rows, 0), window_end IS NOT DISTINCT FROM 'latest'," \
	" fds, clean, clean_rules, slide, group_size, alpha, state_capacity, time_budget, mandatory," \
	" hidden FROM cod3.monitor m JOIN cod3.monitored_tables() t USING (id)" \
	" LEFT JOIN cod3.binding b USING (id)"

/* Returns false, and leaves *interval alone, for a null. */
static bool
read_interval(CatalogRow *row, Interval *interval)
{
	Datum value = row_datum(row);

	if (!row->was_null)
		*interval = *DatumGetIntervalP(value);
	return !row->was_null;
}

static Datum
read_or_default(CatalogRow *row, Datum if_null)
{
	Datum value = row_datum(row);

	return row->was_null ? if_null : value;
}

static void
read_window(CatalogRow *row, WindowOptions *window)
{
	window->by = row_text(row);
	window->has_size = read_interval(row, &window->size);
	window->rows = DatumGetInt64(row_datum(row));
	window->latest = DatumGetBool(row_datum(row));
}

static void
read_overseer(CatalogRow *row, OverseerOptions *options)
{
	*options = OVERSEER_DEFAULTS;
	options->has_slide = read_interval(row, &options->slide);
	options->group_size = DatumGetInt32(read_or_default(row, Int32GetDatum(options->group_size)));
	options->alpha = DatumGetFloat8(read_or_default(row, Float8GetDatum(options->alpha)));
	options->state_capacity =
		DatumGetFloat8(read_or_default(row, Float8GetDatum(options->state_capacity)));
	read_interval(row, &options->time_budget);
	options->mandatory = row_names(row);
	options->hidden = row_names(row);
}

static List *
read_definitions(const List *rows)
{
	List *definitions = NIL;
	ListCell *cell;

	foreach(cell, rows)
	{
		CatalogRow *row = lfirst(cell);
		Definition *definition = palloc0(sizeof(Definition));
		char *filter;

		definition->id = *DatumGetUUIDP(row_datum(row));
		definition->revision = DatumGetInt32(row_datum(row));
		definition->schema_name = row_text(row);
		definition->table_name = row_text(row);
		definition->name = row_text(row);
		definition->relid = DatumGetObjectId(read_or_default(row, ObjectIdGetDatum(InvalidOid)));
		definition->owner = row_text(row);
		definition->fields = row_names(row);
		definition->exclude = row_names(row);
		definition->max_lhs = DatumGetInt32(read_or_default(row, Int32GetDatum(NO_MAX_LHS)));
		definition->distinct_nulls = DatumGetBool(row_datum(row));
		filter = row_text(row);
		definition->filter = stored_filter_make(filter, row_text(row), definition->owner);
		definition->logical = DatumGetBool(row_datum(row));
		read_window(row, &definition->window);
		definition->fds = DatumGetBool(row_datum(row));
		definition->clean = DatumGetBool(row_datum(row));
		definition->clean_rules = row_names(row);
		read_overseer(row, &definition->overseer);
		definitions = lappend(definitions, definition);
	}
	return definitions;
}

/* In order of name.  The candidates come from indexes, since every round asks this. */
List *
definitions_of_table(Oid relid)
{
	return read_definitions(catalog_query(
		SELECT_DEFINITIONS
		" WHERE t.relid = $1 AND id = ANY (ARRAY(SELECT id FROM cod3.binding WHERE relid = $1"
		"  UNION SELECT id FROM cod3.monitor WHERE (schema_name, table_name) = ("
		"   SELECT n.nspname, c.relname FROM pg_class c"
		"   JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = $1))) ORDER BY name",
		oid_parameter(relid)));
}

List *
definitions_in_database(void)
{
	return read_definitions(
		catalog_execute(SELECT_DEFINITIONS " ORDER BY m.schema_name, m.table_name, name", NULL, 0));
}

/* The latest definitions of a table, or with InvalidOid of the whole database. */
List *
definitions_at_present(Oid relid)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = OidIsValid(relid) ? definitions_of_table(relid) : definitions_in_database();

	catalog_close(&catalog);
	return definitions;
}

/* False if the monitor has been altered or detached. */
bool
definition_is_current(const Definition *definition)
{
	Catalog catalog = catalog_open(NULL);
	List *rows =
		catalog_query("SELECT FROM cod3.monitor WHERE id = $1 AND revision = $2",
					  uuid_parameter(&definition->id), int_parameter(definition->revision));

	catalog_close(&catalog);
	return rows != NIL;
}

static Parameter
names_or_null(const List *names)
{
	return null_unless(names != NIL, names_parameter(names));
}

const char *
definition_capture(const Definition *definition)
{
	return definition->logical ? "logical" : "trigger";
}

/* Deletes a monitor of the same names that is waiting for a table, or whose table is gone. */
static void
evict_namesake(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, read_definitions(catalog_query(
					  SELECT_DEFINITIONS
					  " WHERE (m.schema_name, m.table_name, name) = ($2::name, $3::name, $4)"
					  " AND id <> $1 AND t.relid IS NULL",
					  uuid_parameter(&definition->id), text_parameter(definition->schema_name),
					  text_parameter(definition->table_name), text_parameter(definition->name))))
		definition_delete(lfirst(cell));
}

/*
 * Stores a definition, and any watches that are loaded.  They must use the present names of the
 * columns.  The caller holds the table's definitions_lock, as for all changes.
 */
void
definition_store(const Definition *definition)
{
	const WindowOptions *window = &definition->window;
	const OverseerOptions *overseer = &definition->overseer;
	const OverseerOptions *usual = &OVERSEER_DEFAULTS;
	const char *end = window->latest ? "latest" : "now";
	ListCell *cell;

	evict_namesake(definition);
	catalog_query("DELETE FROM cod3.monitor WHERE id = $1", uuid_parameter(&definition->id));
	catalog_query(
		"INSERT INTO cod3.monitor VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,"
		" $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26)",
		uuid_parameter(&definition->id), int_parameter(definition->revision),
		text_parameter(definition->schema_name), text_parameter(definition->table_name),
		text_parameter(definition->name), names_or_null(definition->fields),
		names_or_null(definition->exclude),
		null_unless(definition->max_lhs != NO_MAX_LHS, int_parameter(definition->max_lhs)),
		text_parameter(definition->distinct_nulls ? "distinct" : "equal"),
		text_parameter(stored_filter_sql(definition->filter)),
		text_parameter(definition_capture(definition)), text_parameter(window->by),
		null_unless(window->has_size, interval_parameter(&window->size)),
		null_unless(window->rows > 0, bigint_parameter(window->rows)),
		null_unless(window->by != NULL, text_parameter(end)),
		null_unless(overseer->has_slide, interval_parameter(&overseer->slide)),
		bool_parameter(definition->fds), bool_parameter(definition->clean),
		names_or_null(definition->clean_rules),
		null_unless(overseer->group_size != usual->group_size, int_parameter(overseer->group_size)),
		null_unless(overseer->alpha != usual->alpha, float_parameter(overseer->alpha)),
		null_unless(overseer->state_capacity != usual->state_capacity,
					float_parameter(overseer->state_capacity)),
		null_unless(memcmp(&overseer->time_budget, &usual->time_budget, sizeof(Interval)) != 0,
					interval_parameter(&overseer->time_budget)),
		names_or_null(overseer->mandatory), names_or_null(overseer->hidden),
		text_parameter(definition->owner));
	binding_store(&definition->id, definition->relid, definition->filter);
	binding_note_columns(&definition->id);
	foreach(cell, definition->watches)
		watch_store(&definition->id, lfirst(cell));
}

/* Removes a monitor, its watches and all that it published. */
void
definition_delete(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, watches_of(&definition->id))
		watch_delete(lfirst(cell));
	published_forget(definition);
	binding_delete(&definition->id);
	catalog_query("DELETE FROM cod3.monitor WHERE id = $1", uuid_parameter(&definition->id));
}

/* Removes the monitors of a table that has been dropped.  This opens the catalog itself. */
void
definitions_delete_bound(Oid relid)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = read_definitions(
		catalog_query(SELECT_DEFINITIONS " WHERE b.relid = $1", oid_parameter(relid)));
	ListCell *cell;

	foreach(cell, definitions)
		definition_delete(lfirst(cell));
	catalog_close(&catalog);
	definitions_announce(relid, definitions);
}

/* Makes a monitor and its watches, which this loads, those of the table's present owner. */
void
definition_approve(Definition *definition, Relation rel)
{
	Catalog catalog = catalog_open(NULL);
	ListCell *cell;

	definition->watches = watches_of(&definition->id);
	catalog_close(&catalog);
	definition->owner = GetUserNameFromId(rel->rd_rel->relowner, false);
	stored_filter_approve(rel, definition->filter);
	foreach(cell, definition->watches)
		stored_filter_approve(rel, ((Watch *) lfirst(cell))->filter);
}

/* A jsonb object of the settings that have a value. */
Datum
definition_settings(const Definition *definition)
{
	List *rows = catalog_query("SELECT jsonb_strip_nulls(to_jsonb(m))"
							   " - '{id, revision, schema_name, table_name, name, owner}'::text[]"
							   " FROM cod3.monitor m WHERE id = $1",
							   uuid_parameter(&definition->id));

	return PointerGetDatum(PG_DETOAST_DATUM_COPY(row_datum(linitial(rows))));
}

/* A new monitor with the default settings, not yet stored. */
Definition *
definition_create(Oid relid, const char *name)
{
	Definition *definition = palloc(sizeof(Definition));

	*definition = (Definition){
		.id = *DatumGetUUIDP(DirectFunctionCall1(gen_random_uuid, 0)),
		.revision = 1,
		.schema_name = get_namespace_name(get_rel_namespace(relid)),
		.table_name = get_rel_name(relid),
		.name = pstrdup(name),
		.relid = relid,
		.max_lhs = NO_MAX_LHS,
		.fds = true,
		.overseer = OVERSEER_DEFAULTS,
	};
	return definition;
}

static char *
copy_text(const char *text)
{
	return text != NULL ? pstrdup(text) : NULL;
}

Definition *
definition_copy(const Definition *definition)
{
	Definition *copy = palloc(sizeof(Definition));
	ListCell *cell;

	*copy = *definition;
	copy->schema_name = pstrdup(definition->schema_name);
	copy->table_name = pstrdup(definition->table_name);
	copy->name = pstrdup(definition->name);
	copy->owner = copy_text(definition->owner);
	copy->fields = copy_names(definition->fields);
	copy->exclude = copy_names(definition->exclude);
	copy->filter = stored_filter_copy(definition->filter);
	copy->window.by = copy_text(definition->window.by);
	copy->clean_rules = copy_names(definition->clean_rules);
	copy->overseer.mandatory = copy_names(definition->overseer.mandatory);
	copy->overseer.hidden = copy_names(definition->overseer.hidden);
	copy->watches = NIL;
	foreach(cell, definition->watches)
	{
		Watch *watch = memcpy(palloc(sizeof(Watch)), lfirst(cell), sizeof(Watch));

		watch->name = pstrdup(watch->name);
		watch->rule = pstrdup(watch->rule);
		watch->filter = stored_filter_copy(watch->filter);
		copy->watches = lappend(copy->watches, watch);
	}
	return copy;
}

/* Are two readings of one monitor the same in settings and in watches? */
bool
definitions_are_alike(const Definition *a, const Definition *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a->watches, right, b->watches)
	{
		const Watch *one = lfirst(left);
		const Watch *other = lfirst(right);

		if (memcmp(&one->id, &other->id, sizeof(pg_uuid_t)) != 0 ||
			!stored_filters_are_alike(one->filter, other->filter))
			return false;
	}
	return a->revision == b->revision && stored_filters_are_alike(a->filter, b->filter) &&
		   list_length(a->watches) == list_length(b->watches);
}

static int
hint_monitor_names(const List *definitions)
{
	StringInfoData names;
	ListCell *cell;

	if (definitions == NIL)
		return errhint("The relation has no monitor. Create one with cod3_attach().");
	initStringInfo(&names);
	foreach(cell, definitions)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 quote_literal_cstr(((Definition *) lfirst(cell))->name));
	return errhint("Pass one of these as \"monitor\": %s.", names.data);
}

/*
 * The monitor that a call means.  A NULL name means the default monitor, or else the only one,
 * and returns NULL if the table has none.
 */
Definition *
definition_find(Oid relid, const char *name)
{
	List *definitions = definitions_at_present(relid);
	ListCell *cell;

	foreach(cell, definitions)
		if (strcmp(((Definition *) lfirst(cell))->name, name != NULL ? name : DEFAULT_MONITOR) == 0)
			return lfirst(cell);

	if (name != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("relation \"%s\" has no monitor \"%s\"", get_rel_name(relid), name),
				hint_monitor_names(definitions));
	if (list_length(definitions) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("relation \"%s\" has several monitors, and none is the default",
					   get_rel_name(relid)),
				hint_monitor_names(definitions));
	return definitions != NIL ? linitial(definitions) : NULL;
}

Definition *
definition_require(Oid relid, const char *name)
{
	Definition *definition = definition_find(relid, name);

	if (definition == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("relation \"%s\" has no monitor", get_rel_name(relid)),
				errhint("Create one with cod3_attach()."));
	return definition;
}

/* InvalidOid if there is no such table, as after a restore that left it out. */
Oid
definition_relid(const Definition *definition)
{
	return definition->relid;
}

Channel
definition_channel(const Definition *definition)
{
	return (Channel){definition_relid(definition), definition->logical};
}

/* Dropped columns are passed over.  What is looked up for a window is looked up as the owner. */
Scope *
definition_scope(const Definition *definition, Relation rel)
{
	Identity identity = identity_assume(rel->rd_rel->relowner);
	Scope *scope = scope_create(rel, &(ScopeOptions){.fields = definition->fields,
													 .exclude = definition->exclude,
													 .missing_ok = true});

	scope->filter = stored_filter_parse(rel, definition->filter);
	if (definition->window.by != NULL)
		window_spec_add(scope, rel, &definition->window);
	identity_restore(&identity);
	return scope;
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
	List *keys = definition->window.by != NULL ? list_make1(definition->window.by) : NIL;
	List *filtered;
	Bitmapset *attnums = NULL;
	HeapTuple column;

	if (!OidIsValid(relid) || columns_are_readable(relid, NULL))
		return OidIsValid(relid);
	filtered = stored_filter_columns(relid, definition->filter);

	for (AttrNumber attnum = 1;
		 (column = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(attnum))) != NULL;
		 attnum++)
	{
		Form_pg_attribute form = (Form_pg_attribute) GETSTRUCT(column);
		char *name = NameStr(form->attname);
		bool kept = definition->fields == NIL || mentions_column(definition->fields, name, true);

		if (!form->attisdropped &&
			((kept && !mentions_column(definition->exclude, name, false)) ||
			 list_member(filtered, makeString(name)) || mentions_column(keys, name, true)))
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
	options.distinct_nulls = definition->distinct_nulls;
	return options;
}
