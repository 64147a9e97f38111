/*
 * field.c
 *	  The tree of a column's paths, with what has been counted at each.
 */
#include "compat.h"

#include "fields/extended_json.h"
#include "fields/path_tree.h"
#include "schema/field.h"
#include "support/names.h"

static Field *
add_field(FieldTree *tree, Field *parent, PathStep step, Image key)
{
	Field *field;
	char *copy;

	if (parent->nsteps == MAX_PATH_DEPTH)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("documents in column \"%s\" nest more than %d levels deep", parent->column->name,
				   MAX_PATH_DEPTH),
			hint_ways_out(tree->budget->function, "Leave out", "the deep rows with filter", NULL));

	field = budget_resize(tree->budget, NULL, sizeof(Field) + key.length + 1);
	copy = memcpy(field + 1, key.bytes, key.length);
	copy[key.length] = '\0';
	*field = (Field){
		.parent = parent,
		.group = step == STEP_KEY ? parent->group : field,
		.column = parent->column,
		.step = step,
		.key = {copy, key.length},
		.nsteps = parent->nsteps + 1,
		.verdict = parent->verdict == PATH_KEPT ? PATH_KEPT : PATH_DROPPED,
	};
	tree->nfields++;
	return field;
}

/* Adds the paths that a scope names.  Every other path then has its parent's verdict. */
static void
pin_paths(FieldTree *tree, const List *paths)
{
	ListCell *path;
	ListCell *step;

	foreach(path, paths)
	{
		Field *field = tree->root;
		List *steps = NIL;

		foreach(step, (List *) lfirst(path))
		{
			Image key = cstring_image(lfirst(step));
			int position = 0;
			Field *member = field_find_member(field, key, &position);

			field = member != NULL ? member : field_add_member(tree, field, key, position);
			steps = lappend(steps, lfirst(step));
			field->verdict = column_judge_path(field->column, steps);
			field->pinned = true;
		}
	}
}

/* The column must outlast the tree. */
FieldTree
field_tree_create(Budget *budget, const ScopeColumn *column)
{
	FieldTree tree = {budget, budget_resize(budget, NULL, sizeof(Field)), 1};

	*tree.root = (Field){.column = column, .verdict = column_judge_path(column, NIL)};
	if (!column->is_document)
		tree.root->type = column_type(column->type, column->collation);
	pin_paths(&tree, column->kept);
	pin_paths(&tree, column->dropped);
	return tree;
}

/* jsonb's order of keys. */
static inline int
compare_keys(Image a, Image b)
{
	if (a.length != b.length)
		return a.length < b.length ? -1 : 1;
	return memcmp(a.bytes, b.bytes, a.length);
}

/*
 * Looks for a member at or after *position, and leaves there the place that it has or would
 * have.  An object's keys come in the members' order, so the first place tried is mostly right.
 */
Field *
field_find_member(const Field *parent, Image key, int *position)
{
	int high = parent->nmembers;

	for (int probe = *position; *position < high; probe = (*position + high) / 2)
	{
		int order = compare_keys(key, parent->members[probe]->key);

		if (order == 0)
			return parent->members[*position = probe];
		if (order < 0)
			high = probe;
		else
			*position = probe + 1;
	}
	return NULL;
}

Field *
field_add_member(FieldTree *tree, Field *parent, Image key, int position)
{
	Field *member = add_field(tree, parent, STEP_KEY, key);

	parent->members = budget_reserve(tree->budget, parent->members, &parent->capacity,
									 parent->nmembers + 1, sizeof(Field *));
	memmove(&parent->members[position + 1], &parent->members[position],
			(parent->nmembers++ - position) * sizeof(Field *));
	return parent->members[position] = member;
}

Field *
field_elements(FieldTree *tree, Field *parent)
{
	if (parent->elements == NULL)
		parent->elements = add_field(tree, parent, STEP_ELEMENTS, cstring_image(""));
	return parent->elements;
}

Field *
field_any_key(FieldTree *tree, Field *parent)
{
	if (parent->any_key == NULL)
		parent->any_key = add_field(tree, parent, STEP_ANY_KEY, cstring_image(""));
	return parent->any_key;
}

/* Frees a field that has been taken out of the tree, and whose children are gone. */
void
field_free(FieldTree *tree, Field *field)
{
	budget_resize(tree->budget, field->members, 0);
	pfree(field);
	tree->nfields--;
}

List *
field_children(const Field *field)
{
	List *children = NIL;

	for (int i = 0; i < field->nmembers; i++)
		children = lappend(children, field->members[i]);
	if (field->elements != NULL)
		children = lappend(children, field->elements);
	if (field->any_key != NULL)
		children = lappend(children, field->any_key);
	return children;
}

static void
append_steps(StringInfo name, const Field *field)
{
	if (field->parent != NULL)
		append_steps(name, field->parent);
	if (field->step == STEP_ANY_KEY)
		appendStringInfoString(name, ".*");
	else
		field_name_append_step(name, field->step == STEP_ELEMENTS ? NULL : field_step_name(field));
}

char *
field_format_name(const Field *field)
{
	StringInfoData buffer;

	initStringInfo(&buffer);
	append_steps(&buffer, field);
	return finish_name(&buffer);
}

static JsonWrapper
wrapper_of(const Field *field)
{
	return field != NULL && field->step == STEP_KEY ? json_wrapper_of(field->key.bytes)
													: NO_WRAPPER;
}

/* The field whose value this one is in MongoDB's extended JSON, or else the field itself. */
const Field *
field_unwrapped(const Field *field)
{
	return wrapper_of(field) != NO_WRAPPER ? field_unwrapped(field->parent) : field;
}

/* The nearest step at or above a field that has a name of its own. */
const Field *
field_named_step(const Field *field)
{
	field = field_unwrapped(field);
	return field->group == field ? field_named_step(field->parent) : field;
}

const char *
field_step_name(const Field *step)
{
	return step->step == STEP_COLUMN ? step->column->name : step->key.bytes;
}

/* The number of steps below the column, less those of extended JSON. */
int
field_depth(const Field *field)
{
	return field_unwrapped(field)->nsteps;
}

bool
field_is_object_id(const Field *field)
{
	return wrapper_of(field) == WRAPPER_OBJECT_ID;
}

int64
field_count_scalars(const Field *field)
{
	int64 count = 0;

	for (int kind = 0; kind < VALUE_ARRAY; kind++)
		count += field->tally.kinds[kind];
	return count;
}

/*
 * The most frequent kind of value, where numbers are VALUE_INTEGER only if all are whole.
 * Objects count only where there is no value.
 */
ValueKind
field_usual_kind(const Field *field)
{
	const int64 *kinds = field->tally.kinds;
	ValueKind usual = kinds[VALUE_OBJECT] > 0 ? VALUE_OBJECT : VALUE_NULL;
	int64 most = 0;

	for (ValueKind kind = 0; kind < VALUE_OBJECT; kind++)
	{
		int64 count = kinds[kind];

		if ((kind == VALUE_DECIMAL || kind == VALUE_OTHER) && count > 0)
			count += kinds[VALUE_INTEGER];
		if (count > most)
		{
			most = count;
			usual = kind;
		}
	}
	return usual;
}

/* The narrowest type that all of the field's strings spell, empty ones aside. */
HiddenType
field_string_type(const Field *field)
{
	return spelling_tally_type(&field->tally.strings);
}

/* The same, except that extended JSON has the last word. */
HiddenType
field_hidden_type(const Field *field)
{
	if (field_count_scalars(field) == 0)
		return HIDDEN_NONE;
	return json_wrapped_type(wrapper_of(field->parent), wrapper_of(field),
							 field_string_type(field));
}
