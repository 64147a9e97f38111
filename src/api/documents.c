/*
 * documents.c
 *	  cod3_schema, cod3_identifiers and cod3_references.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "api/results.h"
#include "readers/monitor_source.h"
#include "references/reference_search.h"
#include "references/reference_sql.h"
#include "schema/distinct_values.h"

SQL_FUNCTION(cod3_schema);
SQL_FUNCTION(cod3_identifiers);
SQL_FUNCTION(cod3_references);

#define DEFAULT_MIN_SUPPORT 0.8
#define DEFAULT_MAX_SIZE 3

/* Starts a member of the JSON object in a buffer, and the object if the buffer is empty. */
static void
add_key(StringInfo object, const char *key)
{
	appendStringInfoChar(object, object->len == 0 ? '{' : ',');
	escape_json(object, key);
	appendStringInfoChar(object, ':');
}

static void
add_count(StringInfo object, const char *key, int64 count)
{
	add_key(object, key);
	appendStringInfo(object, "%lld", (long long) count);
}

static void
add_share(StringInfo object, const char *key, double share)
{
	add_key(object, key);
	appendStringInfo(object, "%.4g", share);
}

static void
add_string(StringInfo object, const char *key, const char *string)
{
	add_key(object, key);
	escape_json(object, string);
}

static void
put_object(Results *results, StringInfo object)
{
	appendStringInfoString(object, object->len == 0 ? "{}" : "}");
	results_put(results, DirectFunctionCall1(jsonb_in, CStringGetDatum(object->data)));
}

static void
put_field_names(Results *results, Field *const *fields, int count)
{
	Datum names[MAX_KEY_SIZE];

	for (int i = 0; i < count; i++)
		names[i] = CStringGetTextDatum(fields[i]->base.name);
	results_put(results,
				PointerGetDatum(construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT)));
}

/* Puts a row for each item, and frees what that took. */
static void
put_rows(Results *results, const List *items,
		 void (*put_row)(Results *results, const void *item, const void *arg), const void *arg)
{
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 result", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);
	ListCell *cell;

	foreach(cell, items)
	{
		put_row(results, lfirst(cell), arg);
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_context);
}

/* The arguments begin with rel and monitor, and sample_rows follows the one at "filter". */
static Source *
open_source(FunctionCallInfo fcinfo, int filter)
{
	int64 sample_rows = count_argument(fcinfo, filter + 1, 1, 0);
	Definition *definition;
	Source *source =
		source_open_monitor(relation_argument(fcinfo, 0), text_argument(fcinfo, 1, NULL),
							text_argument(fcinfo, filter, NULL), &definition);

	source->sample_rows = sample_rows;
	return source;
}

static const char *const json_type_names[NUM_VALUE_KINDS] = {
	[VALUE_STRING] = "string",	 [VALUE_INTEGER] = "number", [VALUE_DECIMAL] = "number",
	[VALUE_BOOLEAN] = "boolean", [VALUE_ARRAY] = "array",	 [VALUE_OBJECT] = "object",
	[VALUE_NULL] = "null"};

static const char *
type_name(const Field *field)
{
	if (field_in_document(field) && field_count_occurrences(&field->base) > 0)
		return json_type_names[field_usual_kind(field)];
	return format_type_be(field->base.column->type);
}

static void
put_types(Results *results, const Field *field)
{
	const int64 *kinds = field->base.kinds;
	StringInfo types = makeStringInfo();

	if (!field_in_document(field) && field_count_occurrences(&field->base) > 0)
		add_count(types, type_name(field), field_count_occurrences(&field->base));
	for (ValueKind kind = 0; field_in_document(field) && kind < NUM_VALUE_KINDS; kind++)
	{
		int64 count = kinds[kind] + (kind == VALUE_DECIMAL ? kinds[VALUE_INTEGER] : 0);

		if (count > 0 && kind != VALUE_INTEGER)
			add_count(types, json_type_names[kind], count);
	}
	put_object(results, types);
}

typedef struct SchemaReport
{
	double min_support;
	const Shape *shape;
} SchemaReport;

static void
put_field(Results *results, const void *item, const void *arg)
{
	const Field *field = item;
	const SchemaReport *report = arg;
	double support = shape_support(report->shape, field);

	results_put_text(results, field->base.name);
	results_put_text(results, type_name(field));
	results_put_text(results, hidden_type_name(field_hidden_type(field)));
	put_types(results, field);
	results_put(results, Float8GetDatum(support));
	results_put(results, BoolGetDatum(support >= report->min_support));
	results_put(results, Int32GetDatum(field_depth(field)));
	results_put(results, Int64GetDatum(distinct_values_of(field)));
	results_put_text(results, distinct_values_example(field));
	results_put_text(results, field_select_sql(field));
}

Datum
cod3_schema(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 10);
	SchemaReport report = {share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT)};
	Source *source = open_source(fcinfo, 3);

	/* Its min_support only marks fields. */
	source->budget->ways_out = "sample_rows, filter";
	report.shape = distinct_values_count(source, false);
	put_rows(results, report.shape->fields, put_field, &report);
	source_close(source);
	return (Datum) 0;
}

static void
put_identifier(Results *results, const void *item, const void *arg)
{
	static const char *const trait_names[NUM_TRAITS] = {"cardinality", "name", "depth", "type",
														"length"};
	const Identifier *identifier = item;
	StringInfo features = makeStringInfo();

	for (Trait trait = 0; trait < NUM_TRAITS; trait++)
		add_share(features, trait_names[trait], identifier->traits[trait]);
	add_count(features, "rows", identifier->rows);
	add_count(features, "duplicates", identifier->duplicates);
	if (identifier->group != NULL)
		add_string(features, "identifies", path_format(identifier->group->base.path));

	put_field_names(results, identifier->fields, identifier->size);
	results_put(results, Float8GetDatum(identifier->score));
	results_put(results, BoolGetDatum(identifier->selected));
	put_object(results, features);
}

Datum
cod3_identifiers(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	IdentifierOptions options = {
		.min_support = share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT),
		.max_size = (int) count_argument(fcinfo, 3, 1, DEFAULT_MAX_SIZE),
	};
	Source *source = open_source(fcinfo, 4);

	put_rows(results, find_identifiers(source, &options), put_identifier, NULL);
	source_close(source);
	return (Datum) 0;
}

static void
put_evidence(Results *results, const Reference *reference)
{
	const Evidence *evidence = &reference->evidence;
	StringInfo features = makeStringInfo();

	add_share(features, "name", evidence->name.strength);
	add_share(features, "syntactic", evidence->name.syntactic);
	add_share(features, "semantic", evidence->name.semantic);
	add_share(features, "embedding", evidence->embedding);
	add_share(features, "key_quality", evidence->key_quality);
	add_share(features, "key_uniqueness", evidence->key_uniqueness);
	if (reference->measured)
	{
		add_count(features, "values", reference->nvalues);
		add_share(features, "containment", evidence->containment);
		add_share(features, "coverage", evidence->coverage);
		add_share(features, "surprise", evidence->surprise);
	}
	if (reference->demotion != NULL)
		add_string(features, "demoted", reference->demotion);
	put_object(results, features);
}

static void
put_side(Results *results, Attribute *const *attributes, int count)
{
	Field *fields[MAX_KEY_SIZE];

	for (int i = 0; i < count; i++)
		fields[i] = attributes[i]->field;
	results_put(results, ObjectIdGetDatum(attributes[0]->collection->source->scope->relid));
	put_field_names(results, fields, count);
}

static void
put_reference(Results *results, const void *item, const void *arg)
{
	const Reference *reference = item;
	double matches = (double) (reference->nvalues - reference->orphans);

	put_side(results, reference->from, reference->key->size);
	put_side(results, reference->key->parts, reference->key->size);
	results_put(results, Float8GetDatum(reference->score));
	results_put_nullable(results, Float8GetDatum(matches / (double) Max(reference->nvalues, 1)),
						 reference->nvalues == 0);
	results_put_nullable(results, Int64GetDatum(reference->orphans), !reference->measured);
	results_put(results, BoolGetDatum(reference->declared));
	put_evidence(results, reference);
	results_put_text(results, reference_join_sql(reference));
	results_put_text(results, reference_orphans_sql(reference));
}

/* A regclass[] as a list of OIDs, which is empty only for NULL. */
static List *
relations_argument(FunctionCallInfo fcinfo, int position)
{
	List *relids = NIL;
	ArrayType *array;
	int count;

	if (!has_argument(fcinfo, position))
		return NIL;
	array = PG_GETARG_ARRAYTYPE_P(position);
	count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (count == 0 || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be empty or contain nulls",
					   argument_name(fcinfo, position)),
				errhint("Name at least one table, or leave the argument out."));
	for (int i = 0; i < count; i++)
		relids = lappend_oid(relids, ((const Oid *) ARR_DATA_PTR(array))[i]);
	return relids;
}

Datum
cod3_references(PG_FUNCTION_ARGS)
{
	static const char *const kinds_of_evidence[] = {"all", "names", NULL};
	Results *results = results_begin(fcinfo, 11);
	ReferenceOptions options = {
		.rels = relations_argument(fcinfo, 0),
		.compare_values = choice_argument(fcinfo, 1, kinds_of_evidence, 0) == 0,
		.min_score = share_argument(fcinfo, 2, DEFAULT_MIN_SCORE),
		.from_rels = relations_argument(fcinfo, 3),
		.min_support = share_argument(fcinfo, 4, DEFAULT_MIN_SUPPORT),
	};
	ReferenceSearch *search = find_references(&options);

	put_rows(results, search->references, put_reference, NULL);
	reference_search_end(search);
	return (Datum) 0;
}
