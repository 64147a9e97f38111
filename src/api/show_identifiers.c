/*
 * show_identifiers.c
 *	  cod3_identifiers.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/field_results.h"
#include "schema/identifiers.h"

SQL_FUNCTION(cod3_identifiers);

#define DEFAULT_MAX_SIZE 3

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

Datum
cod3_identifiers(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	IdentifierOptions options = {
		.min_support = share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT),
		.max_size = (int) count_argument(fcinfo, 3, 1, DEFAULT_MAX_SIZE),
	};
	Source *source = source_arguments(fcinfo, 4);

	results_put_rows(results, find_identifiers(source, &options), put_identifier, NULL);
	source_close(source);
	return (Datum) 0;
}
