/*
 * shape.c
 *	  A relation's global schema: every path of every row, and a walk over their values.
 *
 * One scan is enough unless the documents hold maps.  Which objects are maps shows only after
 * many rows, and the rows that were counted under their separate keys cannot be added up, so a
 * second scan then counts anew.  Maps are looked for at the end of the first scan, and whenever a
 * document has a path for which the tree has no room.  That document is then walked again.
 *
 * A shape that has been learned can go on to follow rows as they come and go.  It then folds
 * nothing more, and the least, greatest and longest in its tallies are the visitor's to keep.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "fields/path_walk.h"
#include "schema/maps.h"
#include "schema/shape.h"

/* The most paths that a column may have, once its maps are folded.  Those of objects count too. */
#define MAX_COLUMN_PATHS 20000

typedef enum Pass
{
	PASS_LEARN,	  /* counts and visits, and watches for maps */
	PASS_OUTLINE, /* only watches for maps, as that pass does once one has shown */
	PASS_RECOUNT, /* counts and visits, with the maps known */
	PASS_REVISIT, /* visits the wanted fields */
	PASS_INSPECT, /* visits all, objects and nulls too, and changes nothing */
	PASS_FOLLOW	  /* counts changes, and visits them if there is a visitor */
} Pass;

typedef struct ShapeScan
{
	PathWalk walk; /* stops at a path for which the tree has no room */
	Shape *shape;
	const Visitor *visitor;
	Pass pass;
} ShapeScan;

/* A path is always entered after those above it. */
static void
begin_field(void *arg, FieldTable *table, TableField *base)
{
	Field *field = (Field *) base;
	const PathNode *group = base->path->group;
	const ScopeColumn *column = base->column;

	if (!column->is_document)
		field->type = column_type(group != NULL ? get_element_type(column->type) : column->type,
								  column->collation);
	if (group == NULL)
		return;
	field->group = group == base->path ? field : (Field *) field_table_find(table, group);
	Assert(field->group != NULL);
	if (group->parent->group != NULL)
		field->outer_group = (Field *) field_table_find(table, group->parent->group);
}

static void
scan_source(void *source, RowSink sink)
{
	source_scan_table(source, sink);
}

/* The source must outlast the shape, which is freed with the budget. */
Shape *
shape_create(Source *source, Budget *budget)
{
	const Scope *scope = source->scope;
	PathTree *tree = path_tree_create(budget, scope->columns, scope->ncolumns);
	Shape *shape = budget_resize(budget, NULL, sizeof(Shape));

	*shape = (Shape){source, budget,
					 field_table_create(budget, tree, (FieldOwner){sizeof(Field), begin_field}),
					 budget_resize(budget, NULL, tree->ncolumns * sizeof(Field *)),
					 .scanner = {scan_source, source}};
	for (int i = 0; i < tree->ncolumns; i++)
		shape->columns[i] = (Field *) field_table_enter(shape->table, tree->roots[i]);
	return shape;
}

/* Makes a field of the elements of each column of SQL arrays, such as tag_ids[*]. */
void
shape_open_array_columns(Shape *shape)
{
	PathTree *tree = shape->table->tree;

	for (int i = 0; i < tree->ncolumns; i++)
		if (type_is_array(tree->roots[i]->column->type))
			field_table_enter(shape->table, path_elements(tree, tree->roots[i]));
}

static inline bool
is_wordy(Image text)
{
	return text.length > 1 && ((text.bytes[0] >= 'A' && text.bytes[0] <= 'Z' &&
								text.bytes[1] >= 'a' && text.bytes[1] <= 'z') ||
							   memchr(text.bytes, ' ', Min(text.length, LONG_STRING)) != NULL);
}

/* This rules out most strings at little cost. */
static inline bool
may_be_point(Image text)
{
	return text.length >= strlen("(1,2)") && (text.bytes[0] <= '9' || text.bytes[0] == '[') &&
		   text.length <= MAX_POINT_LENGTH && memchr(text.bytes, ',', text.length) != NULL;
}

/* Two numbers with a comma between them.  Brackets or fractions set them apart from "1,500". */
static bool
is_point(Image text)
{
	bool bracketed = text.bytes[0] == '(' || text.bytes[0] == '[';
	int commas = 0;
	int fractions = 0;

	for (Size i = bracketed; i < text.length - bracketed; i++)
	{
		char c = text.bytes[i];

		if (c == ',')
			commas++;
		else if (c == '.')
			fractions++;
		else if (!(c >= '0' && c <= '9') && c != ' ' &&
				 (c != '-' || (i > 0 && isdigit((unsigned char) text.bytes[i - 1]))))
			return false;
	}
	return commas == 1 && (bracketed || fractions == 2);
}

/* For a value that the table has just counted. */
static pg_attribute_always_inline void
tally_value(const ShapeScan *scan, Field *field, const Value *value)
{
	FieldTally *tally = &field->tally;
	int64 copies = scan->shape->table->copies;
	int64 integer;

	if (!scan->visitor->tallies_spellings)
		spelling_tally_add(&tally->spellings, scan->shape->budget, value, &field->type, copies);
	if (value->kind == VALUE_STRING)
	{
		tally->wordy_strings += copies * is_wordy(value->text);
		if (may_be_point(value->text))
			tally->point_strings += copies * is_point(value->text);
		if (value->text.length > (Size) tally->longest && tally->longest < LONG_STRING)
			tally->longest = Max(tally->longest, string_length(value->text));
	}
	if (value_as_integer(value, &integer))
	{
		tally->least = tally->has_integers ? Min(tally->least, integer) : integer;
		tally->greatest = tally->has_integers ? Max(tally->greatest, integer) : integer;
		tally->has_integers = true;
	}
}

static inline bool
is_visited(const ShapeScan *scan, const Field *field)
{
	return scan->pass != PASS_REVISIT || field->wanted;
}

static inline void
visit_value(const ShapeScan *scan, Field *field, const Value *value)
{
	if (scan->pass == PASS_INSPECT)
	{
		scan->visitor->value(scan->visitor->arg, field, value);
		return;
	}
	field->visits++;
	if (scan->pass != PASS_REVISIT)
		field_table_count(scan->shape->table, &field->base, value->kind);
	if (value->kind >= VALUE_OBJECT || field->base.path->verdict != PATH_KEPT ||
		scan->pass == PASS_OUTLINE || scan->visitor == NULL)
		return;
	if (scan->pass != PASS_REVISIT)
		tally_value(scan, field, value);
	scan->visitor->value(scan->visitor->arg, field, value);
}

static bool
visit_json(PathWalk *walk, PathNode *path, const JsonbValue *json)
{
	const ShapeScan *scan = (ShapeScan *) walk;
	Field *field = (Field *) field_table_enter(scan->shape->table, path);
	Value value;

	if (!is_visited(scan, field))
		return false;
	value_of_json(&value, json);
	visit_value(scan, field, &value);
	return true;
}

static bool
is_crowded(const PathTree *tree, const ScopeColumn *column)
{
	return tree->sizes[column->position] > MAX_COLUMN_PATHS;
}

static bool
may_add_path(PathWalk *walk, const PathNode *parent, const JsonbValue *json)
{
	walk->stopped = is_crowded(walk->tree, parent->column) ||
					(parent->nmembers >= MAX_MEMBERS && parent->any_key == NULL);
	return !walk->stopped;
}

static void
make_room(ShapeScan *scan, PathNode *root)
{
	FieldTable *table = scan->shape->table;
	bool crowded = is_crowded(table->tree, root->column);

	if (scan->pass == PASS_RECOUNT ||
		!(fold_maps(table, root, false) || (crowded && fold_maps(table, root, true))))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("documents in column \"%s\" have more than %d paths", root->column->name,
					   MAX_COLUMN_PATHS),
				hint_ways_out(table->budget->function, "Take",
							  "one kind of document at a time with filter", NULL));
	scan->pass = PASS_OUTLINE;
}

static void
walk_document(ShapeScan *scan, PathNode *root, Jsonb *document)
{
	JsonbValue json;

	jsonb_as_value(document, &json);
	for (;;)
	{
		scan->walk.stopped = false;
		path_walk(&scan->walk, root, &json);
		if (!scan->walk.stopped)
			return;
		if (scan->pass == PASS_FOLLOW)
		{
			scan->shape->is_overfull = true;
			return;
		}
		make_room(scan, root);
	}
}

static void
walk_array_column(const ShapeScan *scan, Field *elements, Datum datum)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(datum), 0, NULL);
	Value value;
	bool is_null;

	while (array_iterate(iterator, &datum, &is_null))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_null)
			continue;
		value_of_datum(&value, &elements->type, datum);
		visit_value(scan, elements, &value);
	}
}

static pg_attribute_always_inline void
walk_row(ShapeScan *scan, Row *row)
{
	FieldTable *table = scan->shape->table;
	Field *const *columns = scan->shape->columns;
	int ncolumns = table->tree->ncolumns;

	for (int i = 0; i < ncolumns; i++)
	{
		Field *field = columns[i];
		PathNode *root = field->base.path;
		Value value;

		if (row->nulls[i] || !is_visited(scan, field))
			continue;
		if (field_in_document(field))
		{
			walk_document(scan, root, row_document(row, root->column));
			continue;
		}
		if (root->elements != NULL)
			walk_array_column(scan, (Field *) field_table_find(table, root->elements),
							  row->values[i]);
		if (root->elements == NULL || scan->shape->keeps_whole_arrays)
		{
			value_of_datum(&value, &field->type, row->values[i]);
			visit_value(scan, field, &value);
		}
	}
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	ShapeScan *scan = arg;

	/* Positions cannot be taken away. */
	Assert(copies > 0 || scan->pass == PASS_FOLLOW);
	if (scan->shape->is_overfull)
		return;
	scan->shape->nrows += copies;
	field_table_begin_row(scan->shape->table, copies);
	walk_row(scan, row);
	if (scan->pass != PASS_OUTLINE && scan->visitor != NULL && scan->visitor->end_row != NULL)
		scan->visitor->end_row(scan->visitor->arg);
}

static ShapeScan
begin_scan(Shape *shape, const Visitor *visitor, Pass pass)
{
	return (ShapeScan){
		{.tree = shape->table->tree,
		 .enters_arrays = pass != PASS_OUTLINE,
		 .enters_each = true,
		 .visit = visit_json,
		 .may_add = pass != PASS_REVISIT && pass != PASS_INSPECT ? may_add_path : NULL},
		shape,
		visitor,
		pass,
	};
}

static RowSink
create_sink(Shape *shape, const Visitor *visitor, Pass pass)
{
	ShapeScan *scan = budget_resize(shape->budget, NULL, sizeof(ShapeScan));

	*scan = begin_scan(shape, visitor, pass);
	return (RowSink){accept_row, scan};
}

static void
scan_shape(Shape *shape, const Visitor *visitor, Pass pass)
{
	ShapeScan scan = begin_scan(shape, visitor, pass);

	shape->nrows = 0;
	shape_scan_rows(shape, (RowSink){accept_row, &scan});
}

static void
forget_values(FieldTable *table)
{
	field_table_reset_counts(table);
	for (int number = 0; number < table->nfields; number++)
	{
		Field *field = (Field *) table->fields[number];

		field->tally = (FieldTally){0};
		field->visits = 0;
		field->state = NULL;
	}
}

/* A path that holds only nulls and empty objects is listed too, since nothing else shows it. */
static bool
is_listed(const TableField *field)
{
	const PathNode *path = field->path;

	if (path->verdict != PATH_KEPT)
		return false;
	if (field->rows > 0)
		return true;
	if (!field->column->is_document)
		return path->elements == NULL;
	return path->nmembers == 0 && path->any_key == NULL &&
		   (!field_is_absent(field) || path->parent == NULL);
}

static int
compare_fields(const ListCell *a, const ListCell *b)
{
	return field_compare(lfirst(a), lfirst(b));
}

/* Also sorts every object's members, so that nothing depends on the order of the rows. */
void
shape_list_fields(Shape *shape)
{
	MemoryContext caller = MemoryContextSwitchTo(shape->budget->context);
	const FieldTable *table = shape->table;
	List *fields = NIL;

	for (int number = 0; number < table->nfields; number++)
	{
		TableField *field = table->fields[number];

		path_sort_members(field->path);
		if (is_listed(field))
		{
			field_table_name(table, field);
			fields = lappend(fields, field);
		}
		budget_poll(table->budget);
	}
	list_sort(fields, compare_fields);
	list_free(shape->fields);
	shape->fields = fields;
	MemoryContextSwitchTo(caller);
}

static bool
fold_all_maps(FieldTable *table)
{
	bool folded = false;

	for (int i = 0; i < table->tree->ncolumns; i++)
		folded |= fold_maps(table, table->tree->roots[i], false);
	return folded;
}

/* In place of shape_learn, finds only the maps outside the arrays that the scope leaves closed. */
void
shape_find_maps(Shape *shape)
{
	MemoryContext caller = MemoryContextSwitchTo(shape->budget->context);

	scan_shape(shape, NULL, PASS_OUTLINE);
	fold_all_maps(shape->table);
	MemoryContextSwitchTo(caller);
}

/* The same for a stream, a row at a time.  Unless room runs out, folding is left to the caller. */
void
shape_outline_row(Shape *shape, Row *row)
{
	ShapeScan scan = begin_scan(shape, NULL, PASS_OUTLINE);

	accept_row(&scan, row, 1);
}

/* For a caller that feeds the rows itself.  The visitor must outlast the sink. */
RowSink
shape_begin_learning(Shape *shape, const Visitor *visitor)
{
	shape->nrows = 0;
	return create_sink(shape, visitor, PASS_LEARN);
}

/* Returns false if maps have shown, so that the sink must get all of the rows once more. */
bool
shape_finish_learning(RowSink sink)
{
	ShapeScan *scan = sink.arg;
	Shape *shape = scan->shape;
	const Visitor *visitor = scan->visitor;

	if (scan->pass == PASS_RECOUNT || (!fold_all_maps(shape->table) && scan->pass == PASS_LEARN))
	{
		shape_list_fields(shape);
		return true;
	}
	forget_values(shape->table);
	if (visitor != NULL && visitor->restart != NULL)
		visitor->restart(visitor->arg);
	shape->nrows = 0;
	*scan = begin_scan(shape, visitor, PASS_RECOUNT);
	return false;
}

/* Finds the fields.  If there is a visitor, it also tallies their values and shows it each. */
void
shape_learn(Shape *shape, const Visitor *visitor)
{
	MemoryContext caller = MemoryContextSwitchTo(shape->budget->context);
	RowSink sink = shape_begin_learning(shape, visitor);

	do
		shape_scan_rows(shape, sink);
	while (!shape_finish_learning(sink));
	MemoryContextSwitchTo(caller);
}

static void
accept_value(void *arg, int position, Datum datum, int64 copies)
{
	const ShapeScan *scan = arg;
	Field *field = scan->shape->columns[position];
	Value value;

	field_table_begin_row(scan->shape->table, copies);
	value_of_datum(&value, &field->type, datum);
	visit_value(scan, field, &value);
}

static void
count_rows(void *arg, int64 nrows)
{
	((ShapeScan *) arg)->shape->nrows += nrows;
}

/*
 * Like shape_learn, for a shape as it was created, and a visitor that only counts each field's
 * values.  Ordinary columns may come in any order, each value with its copies.
 */
void
shape_learn_counts(Shape *shape, const Visitor *visitor)
{
	ShapeScan scan = begin_scan(shape, visitor, PASS_LEARN);

	if (scope_has_documents(shape->source->scope))
	{
		shape_learn(shape, visitor);
		return;
	}
	source_scan_counted(shape->source, (RowSink){accept_row, &scan},
						&(ValueSink){accept_value, count_rows, &scan});
	shape_list_fields(shape);
}

void
shape_want(const Shape *shape, const Field *field)
{
	for (PathNode *path = field->base.path; path != NULL; path = path->parent)
		((Field *) field_table_enter(shape->table, path))->wanted = true;
}

/* Shows the visitor the values of the wanted fields, and of those above them. */
void
shape_revisit(Shape *shape, const Visitor *visitor)
{
	scan_shape(shape, visitor, PASS_REVISIT);
}

/*
 * Shows the visitor every value of one row of a shape that has been learned, each before those
 * inside it.  Objects and JSON nulls are shown too.  Nothing is counted.
 */
void
shape_inspect_row(Shape *shape, Row *row, const Visitor *visitor)
{
	ShapeScan scan = begin_scan(shape, visitor, PASS_INSPECT);

	walk_row(&scan, row);
}

/*
 * Returns a sink for changes.  The visitor must outlast it, and without one only paths are counted.
 */
RowSink
shape_follow(Shape *shape, const Visitor *visitor)
{
	return create_sink(shape, visitor, PASS_FOLLOW);
}

/* Is it a path that no row has any longer? */
bool
shape_can_drop(const Field *field)
{
	return field->base.path->parent != NULL && field_is_absent(&field->base);
}

/* Frees those Fields, after which the others must be listed again. */
void
shape_drop_absent(Shape *shape)
{
	FieldTable *table = shape->table;
	int nfields = table->nfields;

	for (int number = nfields - 1; number >= 0; number--)
	{
		Field *field = (Field *) table->fields[number];

		if (!shape_can_drop(field))
			continue;
		budget_resize(shape->budget, field->tally.spellings.entries, 0);
		field_table_drop(table, &field->base);
	}
	if (table->nfields < nfields)
		path_tree_prune_now(table->tree);
}

/* The share of rows that have a value. */
double
shape_support(const Shape *shape, const Field *field)
{
	int64 nrows = field->rows_apart != 0 ? field->rows_apart : shape->nrows;

	return nrows > 0 ? (double) field->base.rows / (double) nrows : 0;
}
