/*
 * gather.c
 *	  Gathers the model of some tables.
 *
 * The tables are opened as a search for references opens them.  So the same ones are found, less
 * the columns that the user may not read, and one that the user did not name runs nobody's code
 * with the user's privileges.  They stay locked until the transaction ends.
 */
#include "compat.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "export/gather.h"
#include "export/gather_declared.h"
#include "export/gather_profiles.h"
#include "export/gather_rules.h"
#include "export/unique_word.h"
#include "references/open_collections.h"
#include "references/reference_search.h"
#include "references/reference_sql.h"
#include "reports/report.h"
#include "rows/filter.h"
#include "support/pinned_settings.h"

static LogicalType
logical_type_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return LOGICAL_INTEGER;
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return LOGICAL_NUMBER;
		case BOOLOID:
			return LOGICAL_BOOLEAN;
		case DATEOID:
			return LOGICAL_DATE;
		case TIMEOID:
		case TIMETZOID:
			return LOGICAL_TIME;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return LOGICAL_TIMESTAMP;
		case JSONOID:
		case JSONBOID:
			return LOGICAL_OBJECT;
		default:
			return type_is_array(type)	   ? LOGICAL_ARRAY
				   : type_is_rowtype(type) ? LOGICAL_OBJECT
										   : LOGICAL_STRING;
	}
}

static ModelField *
describe_column(Relation rel, const ScopeColumn *column)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), column->attnum - 1);
	ModelField field = {
		.name = field_name_format(&(FieldName){column->name, NIL}),
		.step = STEP_COLUMN,
		.key = pstrdup(column->name),
		.comment = GetComment(RelationGetRelid(rel), RelationRelationId, column->attnum),
		.type = format_type_with_typemod(attribute->atttypid, attribute->atttypmod),
		.logical_type = logical_type_of(column->type),
		.base_type = column->type,
	};

	return flat_copy(&field);
}

static ModelTable *
describe_table(const Source *source)
{
	Relation rel = source->rel;
	int level = pin_expression_settings();
	ModelTable table = {
		.relid = RelationGetRelid(rel),
		.schema = get_namespace_name(RelationGetNamespace(rel)),
		.name = pstrdup(RelationGetRelationName(rel)),
		.sql = relation_sql(rel),
		.comment = GetComment(RelationGetRelid(rel), RelationRelationId, 0),
		.is_view = rel->rd_rel->relkind == RELKIND_VIEW || rel->rd_rel->relkind == RELKIND_MATVIEW,
		.rows = -1,
	};

	for (int i = 0; i < source->scope->ncolumns; i++)
		table.columns = lappend(table.columns, describe_column(rel, &source->scope->columns[i]));
	table.fields = list_copy(table.columns);
	AtEOXact_GUC(true, level);
	return flat_copy(&table);
}

static int
compare_tables(const ListCell *a, const ListCell *b)
{
	const ModelTable *left = lfirst(a);
	const ModelTable *right = lfirst(b);
	int order = strcmp(left->schema, right->schema);

	return order != 0 ? order : strcmp(left->name, right->name);
}

/* Columns get their words first, so that none of those depends on the paths that rows have. */
static void
name_fields(const ModelTable *table)
{
	NameSet *words = name_set_create();
	ListCell *cell;

	foreach(cell, list_concat_copy(table->columns, table->fields))
	{
		ModelField *field = lfirst(cell);

		if (field->word == NULL)
			field->word = unique_word(words, field->step == STEP_COLUMN ? field->key : field->name);
	}
}

static void
name_tables(const Model *model)
{
	const ModelTable *first = linitial(model->tables);
	const ModelTable *last = llast(model->tables);
	NameSet *words = name_set_create();
	ListCell *cell;

	foreach(cell, model->tables)
	{
		ModelTable *table = lfirst(cell);

		table->label = strcmp(first->schema, last->schema) == 0 ? table->name : table->sql;
		table->word = unique_word(words, table->label);
		name_fields(table);
	}
}

static List *
names_of(Attribute *const *attributes, int count)
{
	List *names = NIL;

	for (int i = 0; i < count; i++)
		names = lappend(names, pstrdup(attributes[i]->field->base.name));
	return names;
}

static void
add_found_reference(const Model *model, const Reference *reference)
{
	int size = reference->key->size;

	model_add_reference((ModelReference){
		.origin = reference->declared ? ORIGIN_DECLARED : ORIGIN_FOUND,
		.child = model_find_table(model, referring_collection(reference)->source->scope->relid),
		.parent = model_find_table(model, reference->key->collection->source->scope->relid),
		.from = names_of(reference->from, size),
		.to = names_of(reference->key->parts, size),
		.filter = reference_filter_sql(reference),
		.is_plain = reference_suits_constraint(reference),
		.is_multiple = attributes_group(reference->from, size) != NULL,
		.orphans = reference->orphans,
	});
}

static void
gather_references(const Model *model, const ReferenceOptions *options)
{
	ReferenceSearch *search = find_references(options);
	ListCell *cell;

	foreach(cell, search->references)
		if (((Reference *) lfirst(cell))->kind != REFERENCE_SIBLING)
			add_found_reference(model, lfirst(cell));
	reference_search_end(search);
}

/* By name rather than by score, so that a few more rows do not reorder a committed file. */
static int
compare_references_by_name(const ListCell *a, const ListCell *b)
{
	const ModelReference *left = lfirst(a);
	const ModelReference *right = lfirst(b);
	int order = strcmp(join_names(left->from), join_names(right->from));

	if (order == 0)
		order = strcmp(left->parent->sql, right->parent->sql);
	return order != 0 ? order : strcmp(join_names(left->to), join_names(right->to));
}

/*
 * "relids" is NIL for the tables on the search path, and "parts" has the MODEL_ flags.  The
 * budget's context must be the current one.
 */
Model *
gather_model(List *relids, int parts, Budget *budget)
{
	Model *model = flat_copy(&((Model){budget, get_database_name(MyDatabaseId)}));
	ReferenceOptions among = {.compare_values = true,
							  .min_score = DEFAULT_MIN_SCORE,
							  .min_support = DEFAULT_MIN_SUPPORT,
							  .within = budget,
							  .rels_are_found = relids == NIL};
	List *sources = NIL;
	ListCell *cell;

	open_collections(&(ReferenceContext){{.rels = relids}, budget}, &sources);
	if (sources == NIL)
		return model;
	foreach(cell, sources)
	{
		ModelTable *table = describe_table(lfirst(cell));

		if (parts & MODEL_PROFILES)
			gather_profiles(table, lfirst(cell), budget);
		model->tables = lappend(model->tables, table);
		among.rels = lappend_oid(among.rels, table->relid);
		budget_check(budget, 0);
	}
	list_sort(model->tables, compare_tables);
	name_tables(model);
	gather_declared_rules(model);
	gather_watches(model);
	if (parts & MODEL_SUGGESTIONS)
		gather_suggestions(model, relids);
	if (parts & MODEL_PROFILES)
		gather_references(model, &among);
	foreach(cell, model->tables)
		list_sort(((ModelTable *) lfirst(cell))->references, compare_references_by_name);
	foreach(cell, sources)
		source_close(lfirst(cell));
	return model;
}
