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
has_shared_prefix(const Shape *shape, const Field *step)
{
	const char *name = field_step_name(step);
	size_t length = strcspn(name, "_") + 1;
	int count = step->parent != NULL ? step->parent->nmembers : shape->source->scope->ncolumns;
	int sharing = 0;

	if (length == 1 || length > MAX_PREFIX_LENGTH + 1 || name[length - 1] == '\0')
		return false;
	count = Min(count, NEIGHBOURS_CONSULTED);
	for (int i = 0; i < count; i++)
	{
		const Field *other = step->parent != NULL ? step->parent->members[i] : shape->trees[i].root;

		sharing += pg_strncasecmp(name, field_step_name(other), length) == 0;
	}
	return sharing >= 2 && sharing * 3 >= count * 2;
}

Naming
name_field(Vocabulary *vocabulary, const Shape *shape, const Field *field, const Words *table)
{
	const Field *step = field_named_step(field);
	const Field *outer = step->parent != NULL ? field_named_step(step->parent) : NULL;
	NameInContext name = {
		.name = field_step_name(step),
		.is_member = field_unwrapped(field) != step,
		.is_object_id = field_is_object_id(field),
		.has_shared_prefix = has_shared_prefix(shape, step),
	};

	/* The name of a document's column says what the elements of its array are, if anything. */
	if (outer != NULL && (outer->step != STEP_COLUMN || field->group != NULL))
		name.outer_name = field_step_name(outer);
	return name_interpret(vocabulary, &name, table);
}
