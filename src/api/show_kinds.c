/*
 * show_kinds.c
 *	  cod3_kinds.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "reports/report.h"
#include "schema/kinds.h"
#include "support/names.h"

SQL_FUNCTION(cod3_kinds);

static void
put_kind(Results *results, const void *item, const void *discriminator)
{
	const Kind *kind = item;
	List *fields = kind_fields(kind);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names = lappend(names, ((const Field *) lfirst(cell))->base.name);
	results_put_text(results, ((const Field *) discriminator)->base.name);
	results_put_json(results, kind->value);
	results_put(results, Int64GetDatum(kind->shape->nrows));
	results_put_text(results, kind->filter);
	results_put(results, names_array(names));
}

static const Report kind_report = {put_kind, .width = 5};

Datum
cod3_kinds(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, kind_report.width);
	Source *source = source_open_plain(relation_argument(fcinfo, 0),
									   &(ScopeOptions){.filter = text_argument(fcinfo, 1, NULL)});
	Shape *shape = shape_create(source, source->budget);
	Kinds *kinds;

	source->budget->ways_out = "filter";
	shape_learn(shape, NULL);
	kinds = find_kinds(shape, NULL, NULL);
	if (kinds != NULL)
		results_put_report(results, &kind_report, kinds->kinds, kinds->discriminator);
	source_close(source);
	return (Datum) 0;
}
