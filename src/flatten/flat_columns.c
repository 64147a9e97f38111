/*
 * flat_columns.c
 *	  Chooses the paths that get a column or a child of their own.
 *
 * Every path that has scalars is a candidate for a column, and every array or map with scalars
 * somewhere in it for a child.  Rare ones are dropped, and then the rarest columns that the server
 * would have no room for.  What is dropped goes to the remainder.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "utils/lsyscache.h"

#include "flatten/flat_columns.h"
#include "flatten/path_column.h"
#include "support/flat_copy.h"

/* A path is rare if it has fewer values than this share of its relation's rows... */
#define RARE_SHARE 0.005

/* ...but sparse documents consist of rare paths, so those that go hold at most this share. */
#define MAX_RARE_VALUES 0.01

/* What the columns of a heap row may take, after its header and the largest bitmap of nulls. */
#define MAX_ROW_WIDTH \
	((int) (MaxHeapTupleSize - MAXALIGN(SizeofHeapTupleHeader + BITMAPLEN(MaxHeapAttributeNumber))))

static int64
count_scalars_within(const Shape *shape, const PathNode *path)
{
	const Field *field = path != NULL ? field_at(shape, path) : NULL;
	int64 count;

	if (field == NULL)
		return 0;
	count = field_count_scalars(field) + count_scalars_within(shape, path->elements) +
			count_scalars_within(shape, path->any_key);
	for (int i = 0; i < path->nmembers; i++)
		count += count_scalars_within(shape, path->members[i]);
	return count;
}

static List *
keys_between(const PathNode *root, const PathNode *path)
{
	List *keys = NIL;

	for (; path->nsteps > root->nsteps; path = path->parent)
		keys = lcons(unconstify(char *, path->key.bytes), keys);
	return keys;
}

static void
add_child(FlatRelation *relation, FlatDocument *document, const Shape *shape, const PathNode *group)
{
	int64 nvalues = count_scalars_within(shape, group);
	FlatRelation *child;

	if (nvalues == 0)
		return;
	child = palloc(sizeof(FlatRelation));
	*child = (FlatRelation){.parent = relation,
							.group = group,
							.keys = keys_between(document->root, group->parent),
							.nvalues = nvalues};
	document->children = lappend(document->children, child);
}

static void
add_candidates(FlatRelation *relation, FlatDocument *document, const Shape *shape,
			   const PathNode *path)
{
	FlatColumn *column = column_for_path(shape, path);

	budget_poll(shape->budget);
	if (column != NULL)
	{
		column->keys = keys_between(document->root, path);
		document->columns = lappend(document->columns, column);
	}
	add_child(relation, document, shape, path->elements);
	add_child(relation, document, shape, path->any_key);
	for (int i = 0; i < path->nmembers; i++)
		if (!is_wrapper(path->members[i]))
			add_candidates(relation, document, shape, path->members[i]);
}

/* The values of the candidates that each have fewer than so many. */
static double
count_values_below(const FlatDocument *document, double limit)
{
	double sum = 0;
	ListCell *cell;

	foreach(cell, document->columns)
		if ((double) ((FlatColumn *) lfirst(cell))->nvalues < limit)
			sum += (double) ((FlatColumn *) lfirst(cell))->nvalues;
	foreach(cell, document->children)
		if ((double) ((FlatRelation *) lfirst(cell))->nvalues < limit)
			sum += (double) ((FlatRelation *) lfirst(cell))->nvalues;
	return sum;
}

static void
drop_rare_candidates(FlatDocument *document, const Shape *shape)
{
	double allowed = MAX_RARE_VALUES * (double) count_scalars_within(shape, document->root);
	double fewest =
		RARE_SHARE * (double) field_count_occurrences(&field_at(shape, document->root)->base);
	ListCell *cell;

	while (count_values_below(document, fewest) > allowed)
		fewest /= 2;
	foreach(cell, document->columns)
		if ((double) ((FlatColumn *) lfirst(cell))->nvalues < fewest)
			document->columns = foreach_delete_current(document->columns, cell);
	foreach(cell, document->children)
		if ((double) ((FlatRelation *) lfirst(cell))->nvalues < fewest)
			document->children = foreach_delete_current(document->children, cell);
}

/* jsonb forgets the order of keys.  So an object's id comes first, its objects last. */
static int
compare_keys(const List *a, const List *b)
{
	for (int i = 0; i < list_length(a) && i < list_length(b); i++)
	{
		const char *left = list_nth(a, i);
		const char *right = list_nth(b, i);
		int order = (i + 1 < list_length(a)) - (i + 1 < list_length(b));

		if (order == 0)
			order = is_id_key(right) - is_id_key(left);
		if (order == 0)
			order = pg_strcasecmp(left, right);
		if (order == 0)
			order = strcmp(right, left);
		if (order != 0)
			return order;
	}
	return list_length(a) - list_length(b);
}

static int
compare_columns(const ListCell *a, const ListCell *b)
{
	return compare_keys(((FlatColumn *) lfirst(a))->keys, ((FlatColumn *) lfirst(b))->keys);
}

static int
compare_children(const ListCell *a, const ListCell *b)
{
	const FlatRelation *left = lfirst(a);
	const FlatRelation *right = lfirst(b);
	int order = compare_keys(left->keys, right->keys);

	return order != 0 ? order : left->group->step - right->group->step;
}

static int
compare_by_values(const ListCell *a, const ListCell *b)
{
	const FlatColumn *left = lfirst(a);
	const FlatColumn *right = lfirst(b);

	if (left->nvalues != right->nvalues)
		return left->nvalues > right->nvalues ? -1 : 1;
	if (left->path->column != right->path->column)
		return left->path->column->position - right->path->column->position;
	return compare_columns(a, b);
}

typedef struct Room
{
	int columns;
	int64 bytes;
} Room;

/* What is left after the links, the remainders and the source's ordinary columns. */
static Room
room_for_paths(const FlatPlan *plan, const FlatRelation *relation)
{
	const Scope *scope = plan->source->scope;
	int nothers = list_length(relation->links) + list_length(relation->documents);
	Room room = {MaxHeapAttributeNumber - nothers, MAX_ROW_WIDTH - nothers * ANY_VALUE_WIDTH};

	for (int i = 0; relation->parent == NULL && i < scope->ncolumns; i++)
		if (!scope->columns[i].is_document && !is_linked_by(relation, &scope->columns[i]))
		{
			int length = get_typlen(scope->columns[i].type);

			room.columns--;
			room.bytes -= length > 0 ? length + Min(length, MAXIMUM_ALIGNOF) - 1 : ANY_VALUE_WIDTH;
		}
	if (room.columns < 0)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("relation \"%s\" leaves no room for a column that identifies its rows",
					   RelationGetRelationName(plan->source->rel)),
				errhint("Give it a primary key, or flatten a view with fewer columns."));
	return room;
}

/* A view's rows are not stored, and a null takes no room. */
static bool
always_fits(const FlatPlan *plan, const FlatRelation *relation, Room room)
{
	return !plan->options.materialize ||
		   (relation->parent == NULL && plan->most_values * ANY_VALUE_WIDTH <= room.bytes);
}

/* Keeps the columns with the most values. */
static void
drop_excess_columns(const FlatPlan *plan, FlatRelation *relation)
{
	Room room = room_for_paths(plan, relation);
	bool fits = always_fits(plan, relation, room);
	List *candidates = NIL;
	ListCell *cell;
	ListCell *document;

	foreach(document, relation->documents)
	{
		candidates = list_concat(candidates, ((FlatDocument *) lfirst(document))->columns);
		((FlatDocument *) lfirst(document))->columns = NIL;
	}
	list_sort(candidates, compare_by_values);
	foreach(cell, candidates)
	{
		FlatColumn *column = lfirst(cell);

		room.columns -= 1 + column->has_misfits;
		room.bytes -= column->width;
		if (room.columns < 0 || (room.bytes < 0 && !fits))
			break;
		foreach(document, relation->documents)
		{
			FlatDocument *holder = lfirst(document);

			if (holder->root->column == column->path->column)
				holder->columns = lappend(holder->columns, column);
		}
	}
	relation->spare_columns = (int) Max(0, Min(room.columns, room.bytes / ANY_VALUE_WIDTH));
}

/* The root shows the kind of each row that arrives with a new one. */
static void
add_discriminator(const FlatPlan *plan, FlatDocument *document)
{
	const Field *discriminator = plan->kinds->discriminator;
	const PathNode *path = path_outside_wrappers(discriminator->base.path);
	FlatColumn column = {.path = path,
						 .field = discriminator->base.path,
						 .keys = keys_between(document->root, path),
						 .nvalues = PG_INT64_MAX,
						 .width = ANY_VALUE_WIDTH};
	ListCell *cell;

	if (path->column != document->root->column || field_count_scalars(discriminator) == 0)
		return;
	foreach(cell, document->columns)
		if (same_names(((FlatColumn *) lfirst(cell))->keys, column.keys))
			return;
	document->columns = lappend(document->columns, flat_copy(&column));
}

static void
add_document(const FlatPlan *plan, FlatRelation *relation, const Shape *shape, const PathNode *root)
{
	FlatDocument *document = palloc0(sizeof(FlatDocument));

	document->root = root;
	relation->documents = lappend(relation->documents, document);
	if (shape != NULL)
	{
		add_candidates(relation, document, shape, root);
		drop_rare_candidates(document, shape);
	}
	if (plan->kinds != NULL && relation->parent == NULL && relation->kind == NULL)
		add_discriminator(plan, document);
}

/* Gives a relation that has its links its documents.  The shape is NULL if it has no rows. */
void
choose_columns(const FlatPlan *plan, FlatRelation *relation, const Shape *shape)
{
	const PathTree *tree = (shape != NULL ? shape : plan->shape)->table->tree;
	ListCell *cell;

	if (relation->parent != NULL)
		add_document(plan, relation, shape, relation->group);
	else
		for (int i = 0; i < tree->ncolumns; i++)
			if (tree->roots[i]->column->is_document)
				add_document(plan, relation, shape, tree->roots[i]);
	drop_excess_columns(plan, relation);
	foreach(cell, relation->documents)
	{
		list_sort(((FlatDocument *) lfirst(cell))->columns, compare_columns);
		list_sort(((FlatDocument *) lfirst(cell))->children, compare_children);
	}
}
