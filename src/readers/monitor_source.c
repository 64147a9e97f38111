/*
 * monitor_source.c
 *	  Opens the source that a call names by a relation and a monitor or a watch.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "readers/monitor_source.h"
#include "rows/filter.h"
#include "rows/path_search.h"
#include "settings.h"
#include "store/catalog.h"
#include "store/definition_lookup.h"
#include "store/watch.h"
#include "window/range.h"

static Expr *
find_present_window(const Scope *scope, Budget *budget)
{
	const Bound top = {ABOVE_ALL};
	Bound floor = range_find_floor(scope, budget, top, 0, GetCurrentTimestamp());

	return range_condition(scope->window, floor, top);
}

/*
 * A monitor's definition with another "each", or with none.  The monitor's own arrays are then
 * taken whole, whatever it names inside them.
 */
static Definition
with_each(const Definition *definition, const char *each)
{
	Definition changed = *definition;
	ListCell *cell;

	changed.each = unconstify(char *, each);
	if (definition->each == NULL || (each != NULL && strcmp(each, definition->each) == 0))
		return changed;
	changed.fields = changed.exclude = NIL;
	foreach(cell, field_names_parse(definition->fields))
		changed.fields =
			lappend(changed.fields, field_name_format(field_outside_arrays(lfirst(cell))));
	foreach(cell, field_names_parse(definition->exclude))
		if (field_element(lfirst(cell)) == NULL)
			changed.exclude = lappend(changed.exclude, field_name_format(lfirst(cell)));
	return changed;
}

static Definition
as_requested(const Definition *definition, const SourceRequest *request, Relation rel)
{
	if (request->each != NULL)
		return with_each(definition, field_name_format(scope_resolve_each(rel, request->each)));
	return with_each(definition, request->takes_elements ? definition->each : NULL);
}

static Source *
follow_definition(Source *source, const SourceRequest *request, Definition **definition)
{
	*definition = definition_find(request->relid, request->monitor);
	if (*definition == NULL)
		source->scope = scope_create(source->rel, &(ScopeOptions){.each = request->each});
	else
	{
		Definition requested = as_requested(*definition, request, source->rel);

		source->scope = definition_scope(&requested, source->rel);
		source->options = definition_options(*definition);
		source->filter_is_owners = true;
	}
	if (source->scope->window != NULL)
		source->find_window = find_present_window;
	if (request->filter != NULL)
		source->condition = filter_parse(source->rel, request->filter);
	return source_finish_open(source);
}

static Source *
open_definition(const SourceRequest *request, Definition **definition)
{
	return follow_definition(source_begin_open(request->relid), request, definition);
}

/*
 * Opens the table's rows that a monitor is about, narrowed by a further filter if there is one. See
 * definition_find for which monitor.  A relation that has none gives all its rows, and a NULL
 * *definition.
 */
Source *
source_open_monitor(Oid relid, const char *monitor, const char *filter, Definition **definition)
{
	return open_definition(&(SourceRequest){relid, monitor, .filter = filter}, definition);
}

/* The same for the rows as the monitor's stages get them, which with "each" are elements. */
Source *
source_open_monitored_rows(Oid relid, const char *monitor, Definition **definition)
{
	return open_definition(&(SourceRequest){relid, monitor, .takes_elements = true}, definition);
}

/* The same for a reader whom the monitor may spare the rows; see source_begin_open_unread. */
Source *
source_open_monitored_unread(Oid relid, const char *monitor, Definition **definition)
{
	return follow_definition(source_begin_open_unread(relid),
							 &(SourceRequest){relid, monitor, .takes_elements = true}, definition);
}

static void
refuse_fallback(const Source *source)
{
	const Definition *definition = source->limit.arg;

	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg(
			"monitor \"%s\" cannot answer this call, and table \"%s\" has too many rows to read instead",
			definition->name, definition->table_name),
		errdetail(
			"A monitor cannot answer a transaction that has changed the table or is above READ COMMITTED, nor while its worker is missing or blocked, nor with fds => false."),
		errhint("Ask in a new transaction, %sor raise \"cod3.max_fallback_rows\" above %d.",
				hint_can_name(source->budget->function, "wait")
					? "take the last published answer with wait => false, "
					: "",
				cod3_max_fallback_rows));
}

/* Limits a source whose rows are read because its monitor cannot answer the call. */
void
source_limit_fallback(Source *source, const Definition *definition)
{
	source->limit = (RowLimit){cod3_max_fallback_rows, refuse_fallback, definition};
}

/* The FieldNames that the request narrows a scope to, or NIL if it does not. */
static List *
fields_of_rules(const SourceRequest *request, const Scope *scope)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, request->rules)
		names = list_concat(names, rule_fields_in(lfirst(cell), scope));
	return names;
}

/* The scope has these paths anyway, but one that it names is never taken for the key of a map. */
static void
name_paths(Scope *scope, const List *names)
{
	ListCell *cell;

	foreach(cell, names)
	{
		const FieldName *name = lfirst(cell);
		ScopeColumn *column = &scope->columns[scope_find_field(scope, name)->position];

		if (name->steps != NIL)
			column->kept = lappend(column->kept, name->steps);
	}
}

static Source *
open_monitor(const SourceRequest *request)
{
	Definition *definition;
	Source *source = open_definition(request, &definition);
	Definition narrowed =
		as_requested(definition != NULL ? definition : &(Definition){0}, request, source->rel);
	List *fields;
	ListCell *cell;

	foreach(cell, request->exclude)
		scope_resolve_name(source->rel, lfirst(cell), false, &(FieldName){0});
	narrowed.exclude = list_concat_copy(narrowed.exclude, request->exclude);
	source->scope = definition_scope(&narrowed, source->rel);
	fields = fields_of_rules(request, source->scope);
	if (request->all_fields)
		name_paths(source->scope, fields);
	else if (fields != NIL)
		source->scope = definition_scope_of(&narrowed, source->rel, fields);
	if (request->each != NULL)
		require_some_array(source->scope, source->budget, ALL_TABLE_ROWS);
	return source;
}

static const Watch *
require_watch(const SourceRequest *request, const char **monitor)
{
	Catalog catalog = catalog_open(NULL);
	const Watch *watch = definitions_find_watch(request->relid, request->watch, monitor);

	catalog_close(&catalog);
	if (watch == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("relation \"%s\" has no watch \"%s\"", get_rel_name(request->relid),
					   request->watch),
				errhint("The view cod3_watches lists the watches."));
	return watch;
}

/*
 * Returns the rule of the watch that a request names, if "text" is that rule or NULL.  Otherwise it
 * returns NULL.  See watch_bind_rule for whose code is in it.
 */
Rule *
find_watched_rule(const SourceRequest *request, const char *text)
{
	Relation rel = open_readable_relation(request->relid);
	const Watch *watch = require_watch(request, NULL);
	Rule *rule = NULL;

	if (text == NULL || strcmp(text, watch->rule) == 0)
	{
		if (!watch_is_readable(watch, request->relid))
			require_readable_columns(request->relid, NULL);
		rule = rule_parse(NULL, watch->rule);
		watch_bind_rule(watch, rule, rel);
	}
	relation_close(rel, NoLock);
	return rule;
}

/* The rows that a watch checks, as far as the caller's filter and row security leave them. */
static Source *
open_watch(SourceRequest request)
{
	const char *monitor;
	const Watch *watch = require_watch(&request, &monitor);
	Source *source;

	if (request.monitor != NULL && strcmp(request.monitor, monitor) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("watch \"%s\" does not belong to monitor \"%s\"", request.watch,
					   request.monitor),
				errhint("Leave out \"monitor\", since the watch has its own."));
	request.monitor = monitor;
	source = open_monitor(&request);
	if (watch->filter != NULL)
		source_add_owner_filter(source, stored_filter_parse(source->rel, watch->filter));
	return source;
}

/* Without a monitor, the caller needs no privilege on the columns that the request leaves out. */
static Source *
open_plain(const SourceRequest *request, Relation rel)
{
	ScopeOptions options = {
		.exclude = request->exclude, .filter = request->filter, .each = request->each};
	List *fields = fields_of_rules(request, scope_create(rel, &options));
	Source *source;

	options.resolved = request->all_fields ? NIL : fields;
	options.may_be_empty = request->rules != NIL && !request->all_fields;
	source = source_open_plain(request->relid, &options);
	if (request->all_fields)
		name_paths(source->scope, fields);
	return source;
}

/* Opens the rows of the watch or monitor that a request means, or else those of its relation. */
Source *
source_open_request(const SourceRequest *request)
{
	Relation rel = open_readable_relation(request->relid);
	Source *source;

	if (request->watch != NULL)
		source = open_watch(*request);
	else if (definition_find(request->relid, request->monitor) != NULL)
		source = open_monitor(request);
	else
		source = open_plain(request, rel);
	relation_close(rel, NoLock);
	return source;
}
