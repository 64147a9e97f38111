/*
 * advice.c
 *	  cod3_advice and cod3_advice_all.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "design/advise.h"
#include "readers/monitor_source.h"

SQL_FUNCTION(cod3_advice_0_2);
FORMER_SQL_FUNCTION(cod3_advice, cod3_advice_0_2);
SQL_FUNCTION(cod3_advice_all);

static void
results_put_advice(Results *results, const Advice *advice)
{
	results_put_text(results, advice->kind);
	results_put_text(results, advice->reason);
	results_put_text(results, advice->statement);
	results_put(results, Float8GetDatum(advice->score));
}

Datum
cod3_advice_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	SourceRequest request = {
		.relid = relation_argument(fcinfo, 0),
		.monitor = text_argument(fcinfo, 1, NULL),
		.exclude = names_argument(fcinfo, 2),
		.filter = text_argument(fcinfo, 3, NULL),
	};
	int64 sample_rows = count_argument(fcinfo, 4, 1, 0);
	Source *source = source_open_request(&request);
	ListCell *cell;

	source->sample_rows = sample_rows;
	foreach(cell, advise(source, NULL))
		results_put_advice(results, lfirst(cell));
	source_close(source);
	return (Datum) 0;
}

static void
name_relation_in_error(void *arg)
{
	errcontext("advising on relation \"%s\"", RelationGetRelationName((Relation) arg));
}

/* The search and the relation's own rows are under one limit of memory. */
static void
put_advice_on(Results *results, Oid relid, ReferenceSearch *search)
{
	Source *source = source_open_plain(relid, &(ScopeOptions){0});
	ErrorContextCallback callback = {error_context_stack, name_relation_in_error, source->rel};
	ListCell *cell;

	if (search != NULL)
		source_renew_budget(source, search->budget);
	error_context_stack = &callback;
	foreach(cell, advise(source, search))
	{
		results_put(results, ObjectIdGetDatum(relid));
		results_put_advice(results, lfirst(cell));
	}
	error_context_stack = callback.previous;
	source_close(source);
}

Datum
cod3_advice_all(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 5);
	MemoryContext per_relation =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 advice", ALLOCSET_DEFAULT_SIZES);
	ReferenceSearch *search;
	List *rels;
	ListCell *cell;

	require_argument(fcinfo, 0);
	rels = list_concat_unique_oid(NIL, relations_argument(fcinfo, 0));
	search = begin_shared_search(rels);
	foreach(cell, rels)
	{
		MemoryContext caller = MemoryContextSwitchTo(per_relation);

		put_advice_on(results, lfirst_oid(cell), search);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_relation);
	}
	if (search != NULL)
		reference_search_end(search);
	return (Datum) 0;
}
