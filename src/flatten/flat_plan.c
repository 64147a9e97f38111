/*
 * flat_plan.c
 *	  Plans the views or tables that hold the values of a relation's documents.
 *
 * Each kind of row gets a relation, and the root has all other rows, which without kinds are all
 * there are.  Each array or map gets a child.  Every relation ends in a remainder, which has what
 * its columns and children do not.  So the rows seen here decide only how convenient the result is.
 * That it loses nothing, of these rows or of later ones, is up to remainder.c.
 *
 * 1. The source is scanned for its shape, and for that of each kind.
 * 2. latest_rows.c finds the business keys, if only the latest rows are wanted.
 * 3. flat_columns.c chooses each relation's columns and children, and flat_names.c names them.
 * 4. flat_references.c adds the constraints between tables.
 *
 * flat_sql.c then writes the statements.
 */
#include "compat.h"

#include "flatten/flat_columns.h"
#include "flatten/flat_names.h"
#include "flatten/flat_plan.h"
#include "flatten/flat_references.h"
#include "flatten/flat_rows_sql.h"
#include "flatten/latest_rows.h"
#include "flatten/path_column.h"

/*
 * A view fetches a document once for all of its columns if this share of them is compressed or out
 * of line.  That takes a subquery, which costs a little for each row and rules out parallel scans.
 */
#define OFTEN_TOASTED 0.02

typedef struct ToastCount
{
	const Scope *scope;
	RowSink sink;
	int64 *toasted; /* by the position of a column */
} ToastCount;

static void
count_toasted(void *arg, Row *row, int64 copies)
{
	const ToastCount *count = arg;

	for (int i = 0; i < count->scope->ncolumns; i++)
		if (count->scope->columns[i].is_document && !row->nulls[i])
		{
			Pointer value = DatumGetPointer(row->values[i]);

			count->toasted[i] += VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
		}
	sink_accept(count->sink, row, copies);
}

static void
scan_counting_toasted(void *arg, RowSink sink)
{
	FlatPlan *plan = arg;
	const Scope *scope = plan->source->scope;
	ToastCount count = {scope, sink, palloc0(scope->ncolumns * sizeof(int64))};
	int64 nrows = source_scan(plan->source, (RowSink){count_toasted, &count});

	for (int i = 0; i < scope->ncolumns; i++)
		plan->is_often_toasted[i] = (double) count.toasted[i] > OFTEN_TOASTED * (double) nrows;
	pfree(count.toasted);
}

static Visitor
share_visitor(void *visitor, Shape *shape)
{
	return *(Visitor *) visitor;
}

static void
learn_shapes(FlatPlan *plan)
{
	Visitor visitor = path_column_visitor(plan);
	ShapeScanner scanner;

	plan->is_often_toasted = palloc0(plan->source->scope->ncolumns * sizeof(bool));
	plan->shape = shape_create(plan->source, plan->source->budget);
	scanner = plan->shape->scanner;
	plan->shape->scanner = (ShapeScanner){scan_counting_toasted, plan};
	shape_learn(plan->shape, &visitor);
	plan->shape->scanner = scanner;
	if (plan->options.by_kind)
		plan->kinds = find_kinds(plan->shape, share_visitor, &visitor);
}

static void
name_inner_columns(FlatPlan *plan)
{
	const Scope *scope = plan->source->scope;
	NameSet *names = source_column_names(plan);

	plan->row_links = choose_row_links(plan, names);
	plan->member_name = name_set_choose(names, "value", NULL, NULL);
	plan->rank_name = name_set_choose(names, "recency", NULL, NULL);
	plan->document_names = palloc0(scope->ncolumns * sizeof(char *));
	for (int i = 0; i < scope->ncolumns; i++)
		if (scope->columns[i].is_document)
			plan->document_names[i] = name_set_choose(names, "document", NULL, NULL);
}

static FlatRelation *
create_relation(const FlatPlan *plan, const Kind *kind)
{
	FlatRelation *relation = palloc0(sizeof(FlatRelation));

	relation->kind = kind;
	relation->links = plan->row_links;
	return relation;
}

/* The root comes first. */
static List *
create_topmost_relations(const FlatPlan *plan)
{
	List *relations = list_make1(create_relation(plan, NULL));
	ListCell *cell;

	if (plan->kinds != NULL)
		foreach(cell, plan->kinds->kinds)
			if (((const Kind *) lfirst(cell))->value != NULL)
				relations = lappend(relations, create_relation(plan, lfirst(cell)));
	return relations;
}

/* Returns NULL for a root that has no rows as yet. */
static const Shape *
shape_of_rows(const FlatPlan *plan, const FlatRelation *relation)
{
	ListCell *cell;

	if (plan->kinds == NULL)
		return plan->shape;
	if (relation->kind != NULL)
		return relation->kind->shape;
	foreach(cell, plan->kinds->kinds)
		if (((const Kind *) lfirst(cell))->value == NULL)
			return ((const Kind *) lfirst(cell))->shape;
	return NULL;
}

/* A view does without made-up links that nothing needs. */
static void
drop_needless_links(const FlatPlan *plan, FlatRelation *relation)
{
	ListCell *cell;

	if (plan->options.materialize || relation->parent != NULL || relation->business_key != NIL ||
		((const Link *) linitial(relation->links))->column != NULL)
		return;
	foreach(cell, relation->documents)
		if (((const FlatDocument *) lfirst(cell))->children != NIL)
			return;
	relation->links = NIL;
}

/* Recursion is bounded by MAX_PATH_DEPTH. */
static void
add_relation(FlatPlan *plan, FlatRelation *relation, const Shape *shape)
{
	ListCell *document;
	ListCell *child;

	budget_poll(plan->source->budget);
	budget_check(plan->source->budget, 0);
	plan->relations = lappend(plan->relations, relation);
	choose_columns(plan, relation, shape);
	drop_needless_links(plan, relation);
	name_columns(plan, relation);
	foreach(document, relation->documents)
		foreach(child, ((FlatDocument *) lfirst(document))->children)
		{
			name_relation(plan, lfirst(child));
			add_relation(plan, lfirst(child), shape);
		}
}

static void
check_source(const Source *source, const FlattenOptions *options)
{
	const char *name = RelationGetRelationName(source->rel);

	if (!options->materialize && RelationUsesLocalBuffers(source->rel))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("cannot make lasting views of temporary relation \"%s\"", name),
				errhint("Pass materialize => true to make tables."));
	for (int i = 0; options->materialize && i < source->scope->ncolumns; i++)
		if (!source->scope->columns[i].is_document)
			require_storable_column(source->scope->columns[i].name, source->scope->columns[i].type);
	for (int i = 0; i < source->scope->ncolumns; i++)
		if (source->scope->columns[i].is_document)
			return;
	ereport(NOTICE,
			errmsg("relation \"%s\" has no json or jsonb column, so its columns stay as they are",
				   name),
			errhint("If a text column holds documents, flatten a view that reads it with "
					"cod3_to_jsonb()."));
}

/* The source has all of the relation's columns.  The plan lasts as long as it does. */
FlatPlan *
flat_plan_create(Source *source, const FlattenOptions *options)
{
	MemoryContext caller = MemoryContextSwitchTo(source->budget->context);
	FlatPlan *plan = palloc(sizeof(FlatPlan));
	List *topmost;
	ListCell *cell;

	*plan = (FlatPlan){*options, source, .relation_names = name_set_create()};
	check_source(source, options);
	learn_shapes(plan);
	name_inner_columns(plan);
	topmost = create_topmost_relations(plan);
	if (options->latest_by != NULL)
		plan_latest_rows(plan, topmost);

	/* Kinds have the first choice of names. */
	foreach(cell, topmost)
		name_relation(plan, lfirst(cell));
	foreach(cell, topmost)
		add_relation(plan, lfirst(cell), shape_of_rows(plan, lfirst(cell)));
	if (options->materialize)
		add_references(plan);
	MemoryContextSwitchTo(caller);
	return plan;
}
