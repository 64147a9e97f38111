/*
 * show_references.c
 *	  cod3_references.
 */
#include "compat.h"

#include "utils/array.h"

#include "api/arguments.h"
#include "api/field_results.h"
#include "api/former.h"
#include "references/reference_search.h"
#include "references/reference_sql.h"

SQL_FUNCTION(cod3_references_0_2);
FORMER_SQL_FUNCTION(cod3_references, cod3_references_0_2);

static void
put_evidence(Results *results, const Reference *reference)
{
	const Evidence *evidence = &reference->evidence;
	StringInfo features = object_begin();

	object_add_share(features, "name", evidence->name.strength);
	object_add_share(features, "syntactic", evidence->name.syntactic);
	object_add_share(features, "semantic", evidence->name.semantic);
	object_add_share(features, "embedding", evidence->embedding);
	object_add_share(features, "key_quality", evidence->key_quality);
	object_add_share(features, "key_uniqueness", evidence->key_uniqueness);
	if (reference->measured)
	{
		object_add_count(features, "values", reference->nvalues);
		object_add_share(features, "containment", evidence->containment);
		object_add_share(features, "coverage", evidence->coverage);
		object_add_share(features, "surprise", evidence->surprise);
	}
	if (reference->demotion != NULL)
		object_add_string(features, "demoted", reference->demotion);
	results_put_object(results, features);
}

static void
put_side(Results *results, Attribute *const *attributes, int count)
{
	Field *fields[MAX_KEY_SIZE];

	for (int i = 0; i < count; i++)
		fields[i] = attributes[i]->field;
	results_put(results, ObjectIdGetDatum(attributes[0]->collection->source->scope->relid));
	results_put_field_names(results, fields, count);
}

static void
put_reference(Results *results, const void *item, const void *arg)
{
	static const char *const kinds[] = {[REFERENCE_PLAIN] = "reference",
										[REFERENCE_POLYMORPHIC] = "polymorphic",
										[REFERENCE_SIBLING] = "sibling"};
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
	results_put_text(results, kinds[reference->kind]);
	results_put_text(results, reference_filter_sql(reference));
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
cod3_references_0_2(PG_FUNCTION_ARGS)
{
	static const char *const kinds_of_evidence[] = {"all", "names", NULL};
	Results *results = results_begin(fcinfo, 13);
	ReferenceOptions options = {
		.rels = relations_argument(fcinfo, 0),
		.compare_values = choice_argument(fcinfo, 1, kinds_of_evidence, 0) == 0,
		.min_score = share_argument(fcinfo, 2, DEFAULT_MIN_SCORE),
		.from_rels = relations_argument(fcinfo, 3),
		.min_support = share_argument(fcinfo, 4, DEFAULT_MIN_SUPPORT),
	};
	ReferenceSearch *search = find_references(&options);

	results_put_rows(results, search->references, put_reference, NULL);
	reference_search_end(search);
	return (Datum) 0;
}
