/*
 * shape.c
 *	  A relation's global schema: every path of every row, and a walk over their values.
 *
 * One scan is enough unless the documents hold maps.  Which objects are maps shows only after
 * many rows, and what was counted under their separate keys cannot be added up, so a second scan
 * then counts anew.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "fields/path_tree.h"
#include "schema/maps.h"
#include "schema/shape.h"

typedef enum Pass
{
	PASS_LEARN,	  /* counts and visits, and watches for maps */
	PASS_OUTLINE, /* what is left of that pass after a map has shown; visits nothing */
	PASS_RECOUNT, /* counts and visits, with the maps known */
	PASS_REVISIT  /* visits the wanted fields */
} Pass;

typedef struct Walk
{
	Shape *shape;
	const Visitor *visitor;
	Pass pass;
	FieldTree *tree;
	bool stuck; /* the document has a path for which the tree has no room */
} Walk;

/* The source must outlast the shape, which is freed with the budget. */
Shape *
shape_create(Source *source, Budget *budget)
{
	const Scope *scope = source->scope;
	Shape *shape = budget_resize(budget, NULL, sizeof(Shape));

	*shape = (Shape){source, budget,
					 budget_resize(budget, NULL, (scope->ncolumns + 1) * sizeof(FieldTree))};
	for (int i = 0; i < scope->ncolumns; i++)
		shape->trees[i] = field_tree_create(budget, &scope->columns[i]);
	return shape;
}

/* Makes a field of the elements of each column of SQL arrays, such as tag_ids[*]. */
void
shape_open_array_columns(Shape *shape)
{
	for (int i = 0; i < shape->source->scope->ncolumns; i++)
	{
		Field *root = shape->trees[i].root;
		Oid element = get_element_type(root->column->type);

		if (OidIsValid(element))
			field_elements(&shape->trees[i], root)->type =
				column_type(element, root->column->collation);
	}
}

static inline bool
is_wordy(Image text)
{
	return text.length > 1 && ((text.bytes[0] >= 'A' && text.bytes[0] <= 'Z' &&
								text.bytes[1] >= 'a' && text.bytes[1] <= 'z') ||
							   memchr(text.bytes, ' ', Min(text.length, LONG_STRING)) != NULL);
}

static void
tally_string(Tally *tally, Image text)
{
	tally->wordy_strings += is_wordy(text);
	spelling_tally_add(&tally->strings, text);

	if (text.length > (Size) tally->longest && tally->longest < LONG_STRING)
	{
		int length = text.length > LONG_STRING * MAX_MULTIBYTE_CHAR_LEN
						 ? LONG_STRING
						 : pg_mbstrlen_with_len(text.bytes, (int) text.length);

		tally->longest = Max(tally->longest, length);
	}
}

/* The integer must have been counted. */
static inline void
tally_integer(Tally *tally, int64 integer)
{
	bool first = tally->kinds[VALUE_INTEGER] == 1;

	tally->least = first ? integer : Min(tally->least, integer);
	tally->greatest = first ? integer : Max(tally->greatest, integer);
}

static inline void
visit(Walk *walk, Field *field, const Value *value)
{
	Tally *tally = &field->tally;

	tally->visits++;
	if (walk->pass != PASS_REVISIT)
		tally->kinds[value->kind]++;
	if (value->kind >= VALUE_OBJECT || field->verdict != PATH_KEPT || walk->pass == PASS_OUTLINE)
		return;

	if (walk->pass != PASS_REVISIT)
	{
		tally->rows += tally->last_row != walk->shape->nrows;
		tally->last_row = walk->shape->nrows;
		if (value->kind == VALUE_STRING)
			tally_string(tally, value->text);
		else if (value->kind == VALUE_INTEGER)
			tally_integer(tally, value->integer);
	}
	walk->visitor->value(walk->visitor->arg, field, value);
}

static inline bool
is_passed_over(const Walk *walk, const Field *field)
{
	return field == NULL || field->verdict == PATH_DROPPED ||
		   (walk->pass == PASS_REVISIT && !field->wanted);
}

static bool
may_add_below(Walk *walk, const Field *parent)
{
	if (walk->pass == PASS_REVISIT || parent->verdict != PATH_KEPT)
		return false;
	walk->stuck |= walk->tree->nfields > MAX_PATHS ||
				   (parent->nmembers >= MAX_MEMBERS && parent->any_key == NULL);
	return !walk->stuck;
}

/* The field of an object's next key, or NULL if it is to have none. */
static inline Field *
next_member(Walk *walk, Field *object, const JsonbValue *json, int *position)
{
	Image key = {json->val.string.val, json->val.string.len};
	Field *member = field_find_member(object, key, position);

	if (member == NULL && object->any_key == NULL && may_add_below(walk, object))
		member = field_add_member(walk->tree, object, key, *position);
	if (member == NULL)
		return object->any_key;
	(*position)++;
	return member;
}

static void
walk_json(Walk *walk, Field *field, const JsonbValue *json)
{
	Field *child = NULL;
	int position = 0;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue inner;
	Value value;

	value_of_json(&value, json);
	visit(walk, field, &value);
	if (json->type != jbvBinary || JsonContainerSize(json->val.binary.data) == 0)
		return;
	if (value.kind == VALUE_ARRAY && (field->elements != NULL || may_add_below(walk, field)))
		child = field_elements(walk->tree, field);

	iterator = JsonbIteratorInit(json->val.binary.data);
	while (!walk->stuck && (token = JsonbIteratorNext(&iterator, &inner, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			child = next_member(walk, field, &inner, &position);
		else if ((token == WJB_VALUE || token == WJB_ELEM) && !is_passed_over(walk, child))
			walk_json(walk, child, &inner);
	}
}

static void
make_room(Walk *walk)
{
	bool crowded = walk->tree->nfields > MAX_PATHS;

	if (walk->pass == PASS_RECOUNT ||
		!(fold_maps(walk->tree, false) || (crowded && fold_maps(walk->tree, true))))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("documents in column \"%s\" have more than %d paths",
					   walk->tree->root->column->name, MAX_PATHS),
				hint_ways_out(walk->shape->budget->function, "Take",
							  "one kind of document at a time with filter", NULL));
	walk->pass = PASS_OUTLINE;
	walk->stuck = false;
}

static void
walk_document(Walk *walk, Field *root, Datum datum)
{
	JsonbValue json;

	jsonb_as_value(document_jsonb(root->column, datum), &json);
	for (walk_json(walk, root, &json); walk->stuck; walk_json(walk, root, &json))
		make_room(walk);
}

static void
walk_array_column(Walk *walk, Field *elements, Datum datum)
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
		visit(walk, elements, &value);
	}
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Walk *walk = arg;
	Shape *shape = walk->shape;
	int ncolumns = shape->source->scope->ncolumns;

	shape->nrows++;
	for (int i = 0; i < ncolumns; i++)
	{
		Field *root = shape->trees[i].root;
		Value value;

		if (row->nulls[i] || is_passed_over(walk, root))
			continue;
		walk->tree = &shape->trees[i];
		if (field_in_document(root))
			walk_document(walk, root, row->values[i]);
		else if (root->elements != NULL)
			walk_array_column(walk, root->elements, row->values[i]);
		else
		{
			value_of_datum(&value, &root->type, row->values[i]);
			visit(walk, root, &value);
		}
	}
	if (walk->visitor->end_row != NULL && walk->pass != PASS_OUTLINE)
		walk->visitor->end_row(walk->visitor->arg);
}

static void
scan(Walk *walk)
{
	walk->shape->nrows = 0;
	source_scan(walk->shape->source, (RowSink){accept_row, walk});
}

/* Appends a field and all below it. */
static List *
append_subtree(List *fields, Field *field)
{
	List *children = field_children(field);
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	fields = lappend(fields, field);
	foreach(cell, children)
		fields = append_subtree(fields, lfirst(cell));
	list_free(children);
	return fields;
}

static void
forget_tallies(FieldTree *tree)
{
	ListCell *cell;

	foreach(cell, append_subtree(NIL, tree->root))
	{
		Field *field = lfirst(cell);

		field->tally = (Tally){0};
		field->state = NULL;
	}
}

/* A path that holds only nulls and empty objects is listed too, since nothing else shows it. */
static bool
is_listed(const Field *field)
{
	if (field->verdict != PATH_KEPT)
		return false;
	if (field->tally.rows > 0)
		return true;
	if (!field_in_document(field))
		return field->elements == NULL;
	return field->nmembers == 0 && field->any_key == NULL &&
		   (field->tally.visits > 0 || field->parent == NULL);
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((const Field *) lfirst(a))->name, ((const Field *) lfirst(b))->name);
}

static List *
list_fields(FieldTree *tree)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, append_subtree(NIL, tree->root))
	{
		Field *field = lfirst(cell);

		if (!is_listed(field))
			continue;
		field->name = field_format_name(field);
		fields = lappend(fields, field);
		budget_poll(tree->budget);
	}
	list_sort(fields, compare_names);
	return fields;
}

/* Finds the fields and their tallies, and shows the visitor every value. */
void
shape_learn(Shape *shape, const Visitor *visitor)
{
	MemoryContext caller = MemoryContextSwitchTo(shape->budget->context);
	int ncolumns = shape->source->scope->ncolumns;
	Walk walk = {shape, visitor, PASS_LEARN};

	scan(&walk);
	for (int i = 0; i < ncolumns; i++)
		if (fold_maps(&shape->trees[i], false))
			walk.pass = PASS_OUTLINE;

	if (walk.pass == PASS_OUTLINE)
	{
		for (int i = 0; i < ncolumns; i++)
			forget_tallies(&shape->trees[i]);
		if (visitor->restart != NULL)
			visitor->restart(visitor->arg);
		walk.pass = PASS_RECOUNT;
		scan(&walk);
	}
	for (int i = 0; i < ncolumns; i++)
		shape->fields = list_concat(shape->fields, list_fields(&shape->trees[i]));
	MemoryContextSwitchTo(caller);
}

void
shape_want(Field *field)
{
	for (; field != NULL; field = field->parent)
		field->wanted = true;
}

/* Shows the visitor the values of the wanted fields, and of those above them. */
void
shape_revisit(Shape *shape, const Visitor *visitor)
{
	scan(&(Walk){shape, visitor, PASS_REVISIT});
}

/* The share of rows that have a value. */
double
shape_support(const Shape *shape, const Field *field)
{
	return shape->nrows > 0 ? (double) field->tally.rows / (double) shape->nrows : 0;
}
