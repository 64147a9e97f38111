/*
 * identifier_report.c
 *	  The rows of cod3_identifiers.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "reports/identifier_report.h"

static void
put_identifier(Results *results, const void *item, const void *arg)
{
	static const char *const trait_names[NUM_TRAITS] = {"cardinality", "name", "depth", "type",
														"length"};
	const Identifier *identifier = item;
	StringInfo features = object_begin();

	for (Trait trait = 0; trait < NUM_TRAITS; trait++)
		object_add_share(features, trait_names[trait], identifier->traits[trait]);
	object_add_count(features, "rows", identifier->rows);
	object_add_count(features, "duplicates", identifier->duplicates);
	if (identifier->repeats != REPEATS_STRAY)
		object_add_string(features, "repeats",
						  identifier->repeats == REPEATS_COPIES ? "copies" : "versions");
	if (identifier->declared != NOT_DECLARED)
		object_add_string(features, "declared",
						  identifier->declared == DECLARED_PRIMARY ? "primary key" : "unique");
	if (identifier->group != NULL)
		object_add_string(features, "identifies", path_format(identifier->group->base.path));

	results_put_field_names(results, identifier->fields, identifier->size);
	results_put(results, Float8GetDatum(identifier->score));
	results_put(results, BoolGetDatum(identifier->selected));
	results_put_object(results, features);
}

static const Oid column_types[] = {TEXTARRAYOID, FLOAT8OID, BOOLOID, JSONBOID};

const Report identifier_report = {put_identifier, column_types, lengthof(column_types)};
