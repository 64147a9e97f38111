/*
 * field_naming.c
 *	  Interprets a field's name in the light of its place in the schema.
 */
#include "compat.h"

#include "schema/field_naming.h"

#define MAX_PREFIX_LENGTH 8
#define NEIGHBOURS_CONSULTED 32

/* Do most of the steps beside this one begin as it does, up to its first underscore? */
static bool
has_shared_prefix(const Shape *shape, const PathNode *step)
{
	const char *name = path_step_name(step);
	size_t length = strcspn(name, "_") + 1;
	int count = step->parent != NULL ? step->parent->nmembers : shape->source->scope->ncolumns;
	int sharing = 0;

	if (length == 1 || length > MAX_PREFIX_LENGTH + 1 || name[length - 1] == '\0')
		return false;
	count = Min(count, NEIGHBOURS_CONSULTED);
	for (int i = 0; i < count; i++)
	{
		const PathNode *other =
			step->parent != NULL ? step->parent->members[i] : shape->table->tree->roots[i];

		sharing += pg_strncasecmp(name, path_step_name(other), length) == 0;
	}
	return sharing >= 2 && sharing * 3 >= count * 2;
}

Naming
name_field(Vocabulary *vocabulary, const Shape *shape, const Field *field, const Words *table)
{
	const PathNode *step = path_named_step(field->base.path);
	const PathNode *outer = step->parent != NULL ? path_named_step(step->parent) : NULL;
	NameInContext name = {
		.name = path_step_name(step),
		.is_member = path_unwrapped(field->base.path) != step,
		.is_object_id = field_is_object_id(field),
		.has_shared_prefix = has_shared_prefix(shape, step),
	};

	/* The name of a document's column says what the elements of its array are, if anything. */
	if (outer != NULL && (outer->step != STEP_COLUMN || field->group != NULL))
		name.outer_name = path_step_name(outer);
	return name_interpret(vocabulary, &name, table);
}
