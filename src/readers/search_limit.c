/*
 * search_limit.c
 *	  Says how to get an answer, when a search of mixed rows has passed a limit.
 *
 * Several kinds of document together have hundreds of sparse fields, and so countless accidental
 * dependencies, where each kind alone has few.  The kinds are looked for only after a search has
 * failed, so one that succeeds pays nothing for this.  They are looked for in the caller's own
 * scan, so the error shows nothing that the caller may not read.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "readers/monitor_source.h"
#include "readers/search_limit.h"
#include "schema/kinds.h"
#include "support/subtransaction.h"

/* A refusal must come quickly, so only the first rows are read for it. */
#define ROWS_FOR_HINT 20000

/* Fewer columns cannot have countless dependencies, so their kinds are not worth reading for. */
#define MIN_COLUMNS_FOR_HINT 16

typedef struct Search
{
	void (*run)(void *arg);
	void *arg;
	MemoryContext context;
} Search;

typedef struct Advice
{
	ErrorData *error;
	Oid relid;
	const char *monitor;
	const ScopeOptions *scope; /* NULL until the monitor has given it */
	bool keys;
	Source *source;
} Advice;

static void
run_search(void *arg)
{
	const Search *search = arg;

	MemoryContextSwitchTo(search->context);
	search->run(search->arg);
}

/*
 * Runs a search that opens and closes its own source, and frees all that it allocates.  Returns its
 * error if that is a limit which a filter is a way out of, and raises any other.
 *
 * All limits have one code, and a worker's error arrives here as its code and texts alone.  So only
 * the hint can tell, in which hint_ways_out names the argument.
 */
ErrorData *
search_try(void (*search)(void *arg), void *arg)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 search", ALLOCSET_DEFAULT_SIZES);
	ErrorData *error =
		subtransaction_try(run_search, &(Search){search, arg, context}, CurrentMemoryContext);

	MemoryContextDelete(context);
	if (error != NULL && (error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
						  error->hint == NULL || strstr(error->hint, "filter") == NULL))
		ReThrowError(error);
	return error;
}

/* A search takes each key of a map for a field, so with one their number is not known. */
static int
count_searched_fields(const Kind *kind)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, kind->shape->fields)
	{
		const Field *field = lfirst(cell);
		const Field *outermost = field->group;

		while (outermost != NULL && outermost->outer_group != NULL)
			outermost = outermost->outer_group;
		if (outermost != NULL && outermost->base.path->step == STEP_ANY_KEY)
			return INT_MAX;
		count += outermost == NULL;
	}
	return count;
}

/*
 * No minimal left side contains another, so there are no more of them for a right side than there
 * are sets of the greatest size.  Returns a max_lhs that is sure to keep within the limit, or 0.
 */
static int
safe_max_lhs(int nfields, int max_results)
{
	double others = nfields - 1.0;

	if (nfields > MAX_FIELDS)
		return 0;
	if (nfields * Max(others, others * (others - 1) / 2) <= max_results)
		return 2;
	return nfields * others <= max_results ? 1 : 0;
}

/* Dollar quotes keep a filter readable, and do not depend on any setting. */
static char *
quote_filter(const char *filter)
{
	return strchr(filter, '$') == NULL ? psprintf("$$%s$$", filter) : quote_literal_cstr(filter);
}

static void
append_names_argument(StringInfo call, const char *argument, const List *names)
{
	List *literals = NIL;
	ListCell *cell;

	foreach(cell, names)
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	if (names != NIL)
		appendStringInfo(call, ", %s => ARRAY[%s]", argument, join_names(literals));
}

static char *
relation_literal(const Source *source)
{
	return quote_literal_cstr(
		DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(source->scope->relid))));
}

static char *
call_for_kind(const Advice *advice, const Kind *kind, int max_lhs)
{
	const ScopeOptions *scope = advice->scope;
	StringInfo call = makeStringInfo();

	appendStringInfo(call, "SELECT * FROM %s(%s",
					 advice->keys ? "cod3_discover_keys" : "cod3_discover",
					 relation_literal(advice->source));
	append_names_argument(call, "fields", scope->fields);
	append_names_argument(call, "exclude", scope->exclude);
	appendStringInfo(
		call, ", %s => %d, filter => %s)", advice->keys ? "max_size" : "max_lhs", max_lhs,
		quote_filter(scope->filter != NULL ? psprintf("(%s) AND %s", scope->filter, kind->filter)
										   : kind->filter));
	return call->data;
}

/* The call for the largest kind that is sure to have an answer, or NULL. */
static char *
example_call(const Advice *advice, const Kinds *kinds)
{
	ListCell *cell;

	foreach(cell, kinds->kinds)
	{
		int max_lhs =
			safe_max_lhs(count_searched_fields(lfirst(cell)), advice->source->budget->max_results);

		if (max_lhs > 0)
			return call_for_kind(advice, lfirst(cell), max_lhs);
	}
	return NULL;
}

/* A scan stops at its limit, and here that is no error. */
static void
accept_first_rows(const Source *source)
{
}

static void
name_kinds(const Advice *advice)
{
	Source *source = advice->source;
	ErrorData *error = advice->error;
	Shape *shape = shape_create(source, source->budget);
	MemoryContext caller;
	const Kinds *kinds;
	const char *call;

	source->limit = (RowLimit){ROWS_FOR_HINT, accept_first_rows};
	shape_learn(shape, NULL);
	kinds = find_kinds(shape, NULL, NULL);
	if (kinds == NULL)
		return;
	call = example_call(advice, kinds);

	caller = MemoryContextSwitchTo(GetMemoryChunkContext(error));
	error->hint = psprintf(
		"Field %s tells several kinds of row apart. Take one at a time, with the filters from cod3_kinds(%s)%s%s\n%s",
		kinds->discriminator->base.name, relation_literal(source),
		call != NULL ? ", as in:\n" : ".", call != NULL ? psprintf("%s;", call) : "", error->hint);
	MemoryContextSwitchTo(caller);
}

static const ScopeOptions *
scope_of_monitor(const Definition *definition)
{
	ScopeOptions *scope = palloc0(sizeof(ScopeOptions));

	if (definition != NULL)
		*scope =
			(ScopeOptions){.each = definition->each,
						   .fields = definition->fields,
						   .exclude = definition->exclude,
						   .filter = definition->filter != NULL ? definition->filter->sql : NULL};
	return scope;
}

static void
improve_hint(void *arg)
{
	Advice *advice = arg;
	const Scope *scope;

	if (advice->scope != NULL)
		advice->source = source_open_plain(advice->relid, advice->scope);
	else
	{
		Definition *definition;

		advice->source = source_open_monitor(advice->relid, advice->monitor, NULL, &definition);
		advice->scope = scope_of_monitor(definition);
	}

	/* The kinds are those of rows, and say nothing of the elements of an array. */
	scope = advice->source->scope;
	if (advice->scope->each == NULL &&
		(scope_has_documents(scope) || scope->ncolumns >= MIN_COLUMNS_FOR_HINT))
		name_kinds(advice);
	source_close(advice->source);
}

/*
 * Raises an error from search_try, for the rows that "scope" selects.  If looking for kinds fails,
 * the error stays as it was.
 */
void
search_refuse(ErrorData *error, Oid relid, const ScopeOptions *scope, bool keys)
{
	subtransaction_try_for_user(improve_hint, &(Advice){error, relid, NULL, scope, keys});
	ReThrowError(error);
}

/* The same for the rows of a monitor, or of a relation that has none. */
void
search_refuse_for_monitor(ErrorData *error, Oid relid, const char *monitor, bool keys)
{
	subtransaction_try_for_user(improve_hint, &(Advice){error, relid, monitor, NULL, keys});
	ReThrowError(error);
}
