/*
 * repairs.c
 *	  cod3_repairs, cod3_cleaned and cod3_repair_log.
 */
#include "compat.h"

#include "access/relation.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "pool/pool.h"
#include "readers/monitor_source.h"
#include "repairs/cleaned_rows.h"
#include "rows/filter.h"
#include "rules/verifier.h"
#include "store/catalog.h"
#include "store/repair_log.h"
#include "store/stored_definition.h"
#include "support/storage.h"

SQL_FUNCTION(cod3_repairs_0_2);
FORMER_SQL_FUNCTION(cod3_repairs, cod3_repairs_0_2);
SQL_FUNCTION(cod3_cleaned_0_2);
FORMER_SQL_FUNCTION(cod3_cleaned, cod3_cleaned_0_2);
SQL_FUNCTION(cod3_repair_log);

/* The first four are those of cod3_cleaned too. */
enum
{
	ARG_REL,
	ARG_MONITOR,
	ARG_RULES,
	ARG_MIN_CONFIDENCE,
	ARG_EXCLUDE,
	ARG_FILTER,
	ARG_WATCH,
	ARG_KINDS,
	ARG_CLEANED_KINDS = ARG_MIN_CONFIDENCE + 1
};

typedef struct RepairListing
{
	Results *results;
	Source *source;
	RowLocator *locator;
	char *table; /* as SQL, or NULL if it cannot be updated */
} RepairListing;

/* Opens the source, and leaves the rest of the examination to the caller. */
static RepairScan
begin_repair_scan(FunctionCallInfo fcinfo, int kinds_position, SourceRequest request)
{
	Relation rel = open_readable_relation(request.relid);
	RepairScan scan = {
		.choice = rule_choice_parse(rel, fields_argument(fcinfo, ARG_RULES)),
		.min_confidence = share_argument(fcinfo, ARG_MIN_CONFIDENCE, DEFAULT_MIN_CONFIDENCE),
		.kinds = choices_argument(fcinfo, kinds_position, repair_kind_names),
	};

	relation_close(rel, NoLock);
	request.monitor = text_argument(fcinfo, ARG_MONITOR, NULL);
	request.rules = scan.choice.rules;
	request.all_fields = scan.choice.relevance || !wants_only_rules(&scan.choice, scan.kinds);
	scan.source = source_open_request(&request);
	scan.first_kept = scope_width(scan.source->scope);
	return scan;
}

static void
put_repair(Results *results, const Repair *repair, const char *table)
{
	results_put_json(results, repair->row_key);
	results_put_text(results, repair->field);
	results_put_text(results, repair->found);
	results_put_text(results, repair->suggested);
	results_put(results, Float8GetDatum(repair->confidence));
	results_put_text(results, repair->rule);
	results_put_text(results, repair_statement(repair, table));
	results_put_text(results, repair->kind);
}

static void
put_repairs(void *arg, const SuggestedRow *target, const bool *nulls)
{
	const RepairListing *listing = arg;
	const Source *source = listing->source;
	RowLocator locator;
	ListCell *cell;

	if (target->suggestions == NIL)
		return;

	/* Where a window begins is known only once the rows have been read. */
	locator = *listing->locator;
	if (locator_matches_values(&locator))
		locator.conditions = scope_conditions(source->rel, source->scope, source_condition(source));
	foreach(cell, describe_repairs(source->budget, &locator, target))
		put_repair(listing->results, lfirst(cell), listing->table);
}

static bool
can_be_updated(Relation rel)
{
	return (relation_is_updatable(RelationGetRelid(rel), NIL, true, NULL) & 1 << CMD_UPDATE) != 0 &&
		   !relation_is_columnar(rel);
}

Datum
cod3_repairs_0_2(PG_FUNCTION_ARGS)
{
	RepairListing listing = {results_begin(fcinfo, 8)};
	RepairScan scan =
		begin_repair_scan(fcinfo, ARG_KINDS,
						  (SourceRequest){.relid = relation_argument(fcinfo, ARG_REL),
										  .exclude = names_argument(fcinfo, ARG_EXCLUDE),
										  .filter = text_argument(fcinfo, ARG_FILTER, NULL),
										  .watch = text_argument(fcinfo, ARG_WATCH, NULL)});
	Source *source = scan.source;

	listing.source = source;
	listing.locator = locator_create(source->scope, source->rel, true);
	if (can_be_updated(source->rel))
		listing.table = relation_sql(source->rel);
	scan.visit = put_repairs;
	scan.arg = &listing;
	run_repair_scan(&scan);
	source_close(source);
	return (Datum) 0;
}

static void
put_cleaned_row(void *arg, Row *row, int64 copies)
{
	Results *results = arg;
	TupleDesc descriptor = results->set->setDesc;

	if (descriptor->natts == 0)
		tuplestore_putvalues(results->set->setResult, descriptor, NULL, NULL);
	for (int i = 0; i < descriptor->natts; i++)
		results_put_nullable(results, row->values[i], row->nulls[i]);
}

static Oid
relation_of_rowtype(FunctionCallInfo fcinfo)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, ARG_REL);
	Oid relid = get_typ_typrelid(type);

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("type %s is not the row type of a relation", format_type_be(type)),
				errhint("For a table t, write cod3_cleaned(NULL::t)."));
	return relid;
}

/*
 * The type of the result was looked up before the relation was locked.  The executor in turn
 * compares it with the type that the query expects.
 */
static void
require_row_type(Relation rel, TupleDesc result)
{
	TupleDesc actual = RelationGetDescr(rel);
	bool same = actual->natts == result->natts;

	for (int i = 0; same && i < actual->natts; i++)
		same = TupleDescAttr(actual, i)->atttypid == TupleDescAttr(result, i)->atttypid &&
			   TupleDescAttr(actual, i)->atttypmod == TupleDescAttr(result, i)->atttypmod &&
			   TupleDescAttr(actual, i)->attisdropped == TupleDescAttr(result, i)->attisdropped;
	if (!same)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not clean relation \"%s\", because its columns changed during the call",
				   RelationGetRelationName(rel)),
			errhint("Run the query again."));
}

Datum
cod3_cleaned_0_2(PG_FUNCTION_ARGS)
{
	Oid relid = relation_of_rowtype(fcinfo);
	Results *results = results_begin(fcinfo, AS_DECLARED);
	RepairScan scan = begin_repair_scan(fcinfo, ARG_CLEANED_KINDS, (SourceRequest){.relid = relid});

	require_row_type(scan.source->rel, results->set->setDesc);
	read_cleaned_rows(scan, (RowSink){put_cleaned_row, results});
	source_close(scan.source);
	return (Datum) 0;
}

/* Where one monitor's entries go. */
typedef struct LogListing
{
	Results *results;
	const Definition *definition;
	Oid relid;
} LogListing;

static void
put_log_entry(void *arg, const LogEntry *entry)
{
	const LogListing *listing = arg;
	const Definition *definition = listing->definition;

	results_put(listing->results, ObjectIdGetDatum(listing->relid));
	results_put_text(listing->results, definition->name);
	results_put(listing->results, TimestampTzGetDatum(entry->seen_at));
	put_repair(listing->results, &entry->repair,
			   quote_qualified_identifier(definition->schema_name, definition->table_name));
}

Datum
cod3_repair_log(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 11);
	Catalog catalog = catalog_open(NULL);
	List *definitions = definitions_in_database();
	ListCell *cell;

	catalog_close(&catalog);
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);
		Oid relid = definition->relid;

		if (!definition->clean || !definition_is_readable(definition, relid) ||
			row_security_applies(relid))
			continue;
		pool_ensure_served(definition_channel(definition));
		repair_log_visit(definition, put_log_entry, &(LogListing){results, definition, relid});
	}
	return (Datum) 0;
}
