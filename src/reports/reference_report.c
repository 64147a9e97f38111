/*
 * reference_report.c
 *	  The rows of cod3_references.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "references/reference_sql.h"
#include "reports/reference_report.h"

/*
 * Writes the column "features", which has these keys:
 *
 * name				How well the field's name refers to the key or its table, with 1 for a match.
 * syntactic		The similarity of the words in those names, by their spelling.
 * semantic			The best Wu-Palmer similarity of two different words, if they are synonyms.
 * embedding		The cosine of the two fields under node2vec.
 * key_quality		Near 1 for a table's best key, and lower for one that is unique by accident.
 * key_uniqueness	The key's distinct values, as a share of all its values.
 * values			The number of referring values.
 * containment		The share of the distinct ones that the key has.  It is an estimate for a
 *					composite key, with a from_filter, or past 1,000 distinct values.
 * coverage			The share of the key's values that are referred to.
 * surprise			How unlikely the matches are to be chance.
 * demoted			Why the score was lowered, if it was.
 */
static void
put_evidence(Results *results, const Reference *reference)
{
	const Evidence *evidence = &reference->evidence;
	StringInfo features = object_begin();

	object_add_share(features, "name", evidence->name.strength);
	object_add_share(features, "syntactic", evidence->name.syntactic);
	object_add_share(features, "semantic", evidence->name.semantic);
	object_add_share(features, "embedding", 1 - evidence->distance);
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
	Field *fields[INDEX_MAX_KEYS];

	for (int i = 0; i < count; i++)
		fields[i] = attributes[i]->field;
	results_put(results, ObjectIdGetDatum(attributes[0]->collection->source->scope->relid));
	results_put_field_names(results, fields, count);
}

const char *
reference_kind_name(const Reference *reference)
{
	static const char *const kinds[] = {[REFERENCE_PLAIN] = "reference",
										[REFERENCE_POLYMORPHIC] = "polymorphic",
										[REFERENCE_SIBLING] = "sibling"};

	return kinds[reference->kind];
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
	results_put_text(results, reference_kind_name(reference));
	results_put_text(results, reference_filter_sql(reference));
}

static const Oid column_types[] = {OIDOID,	  TEXTARRAYOID, OIDOID,	 TEXTARRAYOID, FLOAT8OID,
								   FLOAT8OID, INT8OID,		BOOLOID, JSONBOID,	   TEXTOID,
								   TEXTOID,	  TEXTOID,		TEXTOID};

const Report reference_report = {put_reference, column_types, lengthof(column_types)};
