/*
 * open_collections.c
 *	  Opens the tables of a search for references, and reads each for its statistics and keys.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "extension.h"
#include "references/field_statistics.h"
#include "references/open_collections.h"
#include "references/target_keys.h"
#include "support/storage.h"
#include "support/subtransaction.h"

static bool
may_read_part_of(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) == ACLCHECK_OK ||
		   (!missing &&
			pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK);
}

/* These are nobody's data, even when their schema is on the search path. */
static bool
is_system_table(Form_pg_class form)
{
	return form->oid < FirstNormalObjectId || extension_has_table(form->oid);
}

/*
 * The tables that the user may read part of, or else the others, less partitions, shards and
 * chunks.
 */
List *
tables_in_schemas(const List *schemas, bool readable)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *relids = NIL;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		if ((form->relkind == RELKIND_RELATION || form->relkind == RELKIND_PARTITIONED_TABLE) &&
			!form->relispartition && list_member_oid(schemas, form->relnamespace) &&
			!is_system_table(form) && !relation_is_shard(form->oid) &&
			!relation_is_timescaledb_storage(form->oid) && may_read_part_of(form->oid) == readable)
			relids = lappend_oid(relids, form->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

/* The names of the columns that the user may not read. */
static List *
forbidden_columns(Oid relid)
{
	Relation rel = table_open(relid, NoLock);
	List *names = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), i);

		if (!column->attisdropped &&
			!columns_are_readable(relid, bms_make_singleton(column->attnum)))
			names = lappend(names, field_name_format(&(FieldName){NameStr(column->attname), NIL}));
	}
	table_close(rel, NoLock);
	return names;
}

static bool
is_named(const ReferenceOptions *options, Oid relid)
{
	return (list_member_oid(options->rels, relid) && !options->rels_are_found) ||
		   list_member_oid(options->from_rels, relid);
}

/* Returns false, with a notice, if reading a table that was only found could run another's code. */
static bool
confine_or_skip(Source *source)
{
	const char *obstacle = source_confine_owner(source);

	if (obstacle == NULL)
		return true;
	ereport(
		NOTICE,
		errmsg("skipping table \"%s\", which could run another role's code with your privileges",
			   RelationGetRelationName(source->rel)),
		errdetail_internal("%s", obstacle),
		hint_can_name(source->budget->function, "rels")
			? errhint("If you trust its owner, name it in \"rels\".")
			: errhint("If you trust its owner, name it in a call of cod3_references()."));
	return false;
}

/* Returns NULL if a table that was found on the search path has been dropped, or is skipped. */
static Collection *
open_collection(const ReferenceContext *context, Oid relid)
{
	const ReferenceOptions *options = &context->options;
	ScopeOptions scope = options->scope;
	Source *source;
	Collection *collection;

	if (!is_named(options, relid))
	{
		LockRelationOid(relid, AccessShareLock);
		if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
			return NULL;
		scope.exclude = forbidden_columns(relid);
	}
	source = source_open_plain(relid, &scope);
	source_renew_budget(source, context->budget);
	if (!is_named(options, relid) && !confine_or_skip(source))
	{
		source_close(source);
		return NULL;
	}
	collection = palloc0(sizeof(Collection));
	collection->source = source;
	collection->refers = options->from_rels == NIL || list_member_oid(options->from_rels, relid);
	return collection;
}

/* Is it the table's data that is at fault, by its size or as json that jsonb cannot hold? */
bool
is_fault_of_data(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_DATA_EXCEPTION;
}

typedef struct StatisticsRequest
{
	Collection *collection;
	ByteFile *spool_file;
	RowSample sample; /* the result */
} StatisticsRequest;

static void
collect_statistics(void *arg)
{
	StatisticsRequest *request = arg;

	request->sample = collect_field_statistics(request->collection, request->spool_file);
}

/* Returns false, with a warning, if the table's data keeps its statistics from being collected. */
static bool
collect_or_skip(StatisticsRequest *request)
{
	const Collection *collection = request->collection;
	ErrorData *error = subtransaction_try(collect_statistics, request, CurrentMemoryContext);

	if (error == NULL)
		return true;
	if (!is_fault_of_data(error->sqlerrcode))
		ReThrowError(error);
	ereport(
		WARNING, errcode(error->sqlerrcode),
		errmsg("skipping table \"%s\": %s", RelationGetRelationName(collection->source->rel),
			   error->message),
		hint_can_name(collection->budget->function, "rels")
			? errhint("To include it, pass in \"rels\" a view that leaves out the offending part.")
			: errhint("cod3_references() can take a view that leaves out the offending part."));
	return false;
}

static void
name_relation_in_error(void *arg)
{
	errcontext("looking for references in relation \"%s\"",
			   RelationGetRelationName((Relation) arg));
}

/* Returns false if the table is skipped. */
static bool
describe_collection(const ReferenceContext *context, Collection *collection)
{
	StatisticsRequest request = {collection,
								 context->options.compare_values ? context->spool_file : NULL};
	Relation rel = collection->source->rel;

	collection->budget = budget_within(context->budget);
	if (is_named(&context->options, RelationGetRelid(rel)))
	{
		ErrorContextCallback callback = {error_context_stack, name_relation_in_error, rel};

		error_context_stack = &callback;
		collect_statistics(&request);
		error_context_stack = callback.previous;
	}
	else if (!collect_or_skip(&request))
	{
		budget_release(collection->budget);
		source_renew_budget(collection->source, context->budget);
		return false;
	}

	collection_set_names(collection, context->vocabulary);
	choose_target_keys(collection, context->vocabulary, &request.sample,
					   context->options.min_support);
	budget_release(request.sample.budget);
	budget_check(context->budget, 0);
	return true;
}

static List *
schemas_of_search(const ReferenceOptions *options)
{
	List *schemas = fetch_search_path(false);
	ListCell *cell;

	foreach(cell, options->searches_own_schemas ? options->from_rels : NIL)
	{
		Oid schema = get_rel_namespace(lfirst_oid(cell));

		if (OidIsValid(schema) && !IsCatalogNamespace(schema) &&
			may_use_schema(schema, GetUserId()))
			schemas = list_append_unique_oid(schemas, schema);
	}
	return schemas;
}

/* The OIDs of the tables that a search is among, in ascending order. */
List *
tables_of_search(const ReferenceOptions *options)
{
	List *relids = list_concat_copy(
		options->rels != NIL ? options->rels : tables_in_schemas(schemas_of_search(options), true),
		options->from_rels);

	list_sort(relids, list_oid_cmp);
	list_deduplicate_oid(relids);
	return relids;
}

/*
 * Returns empty Collections in order of name, and adds to *sources all that the caller must close,
 * the last first.  All tables are opened before any is read, so that every scan has the last
 * source's snapshot, and a row written meanwhile cannot look like an orphan.
 */
List *
open_collections(const ReferenceContext *context, List **sources)
{
	List *opened = NIL;
	ListCell *cell;

	foreach(cell, tables_of_search(&context->options))
	{
		Collection *collection = open_collection(context, lfirst_oid(cell));

		if (collection != NULL)
		{
			opened = lappend(opened, collection);
			*sources = lcons(collection->source, *sources);
		}
		budget_poll(context->budget);
	}
	list_sort(opened, compare_collections);
	return opened;
}

/* Reads each of those, and returns the ones that are not skipped. */
List *
describe_collections(const ReferenceContext *context, const List *opened)
{
	List *collections = NIL;
	ListCell *cell;

	foreach(cell, opened)
	{
		Collection *collection = lfirst(cell);

		collection->number = list_length(collections);
		if (describe_collection(context, collection))
			collections = lappend(collections, collection);
	}
	return collections;
}
