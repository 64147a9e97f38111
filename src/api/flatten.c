/*
 * flatten.c
 *	  cod3_flatten.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/json.h"

#include "api/arguments.h"
#include "api/results.h"
#include "flatten/flat_plan.h"
#include "flatten/flat_sql.h"

SQL_FUNCTION(cod3_flatten);

static void
map_column(StringInfo json, const char *name, const PathNode *path)
{
	appendStringInfoString(json, json->len > 1 ? ", " : "");
	escape_json(json, name);
	appendStringInfoString(json, ": ");
	escape_json(json, path_format(path));
}

/* The field of each column that is no link. */
static char *
columns_json(const FlatPlan *plan, const FlatRelation *relation)
{
	const PathTree *tree = plan->shape->table->tree;
	StringInfoData json;
	ListCell *cell;
	ListCell *inner;

	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	for (int i = 0; relation->parent == NULL && i < tree->ncolumns; i++)
	{
		const ScopeColumn *column = tree->roots[i]->column;

		if (!column->is_document && !is_linked_by(relation, column))
			map_column(&json, column->name, tree->roots[i]);
	}
	foreach(cell, relation->documents)
	{
		const FlatDocument *document = lfirst(cell);

		foreach(inner, document->columns)
		{
			const FlatColumn *column = lfirst(inner);

			budget_check(plan->source->budget, 0);
			map_column(&json, column->name, column->field);
			if (column->has_misfits)
				map_column(&json, column->misfits_name, column->field);
		}
		map_column(&json, document->remainder_name, document->root);
	}
	appendStringInfoChar(&json, '}');
	return json.data;
}

static void
put_relation(Results *results, const FlatPlan *plan, const FlatRelation *relation)
{
	Budget *budget = budget_within(plan->source->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	const FlatRelation *parent = relation->parent;
	const char *statement = flat_statement_sql(plan, relation);

	results_put_text(results, flat_name_sql(plan, relation));
	results_put_text(results, parent != NULL ? "child" : relation->kind != NULL ? "kind" : "root");
	results_put_text(results, parent != NULL ? flat_name_sql(plan, parent) : NULL);
	results_put_json(results, columns_json(plan, relation));
	MemoryContextSwitchTo(caller);
	results_put_text(results, statement);
	budget_release(budget);
}

Datum
cod3_flatten(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 5);
	Oid relid = relation_argument(fcinfo, 0);
	FlattenOptions options = {
		.target = new_name_argument(fcinfo, 1, NULL),
		.materialize = bool_argument(fcinfo, 2, false),
		.latest_by = text_argument(fcinfo, 3, NULL),
		.filter = text_argument(fcinfo, 4, NULL),
		.key = fields_argument(fcinfo, 5),
		.by_kind = bool_argument(fcinfo, 6, true),
	};
	const char *create_schema = create_schema_sql(options.target);
	Source *source;
	FlatPlan *plan;
	ListCell *cell;

	if (options.key != NIL && options.latest_by == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"key\" needs argument \"latest_by\""),
				errhint("Pass as latest_by the field that orders the rows of each key."));
	source = source_open_plain(relid, &(ScopeOptions){.filter = options.filter});
	source->budget->ways_out = "filter";
	plan = flat_plan_create(source, &options);

	results_put_text(results, quote_identifier(options.target));
	results_put_text(results, "schema");
	results_put_text(results, NULL);
	results_put_json(results, NULL);
	results_put_text(results, create_schema);
	foreach(cell, plan->relations)
		put_relation(results, plan, lfirst(cell));
	source_close(source);
	return (Datum) 0;
}
