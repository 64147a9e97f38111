/*
 * field.c
 *	  A field of a schema, with what has been learned about its values.
 */
#include "compat.h"

#include "mb/pg_wchar.h"

#include "schema/field.h"

/* The nearest step at or above a path that has a name of its own. */
const PathNode *
path_named_step(const PathNode *path)
{
	path = path_unwrapped(path);
	return path->group == path ? path_named_step(path->parent) : path;
}

/* In characters, up to LONG_STRING. */
int
string_length(Image text)
{
	if (text.length >= (Size) LONG_STRING * MAX_MULTIBYTE_CHAR_LEN)
		return LONG_STRING;
	return Min(pg_mbstrlen_with_len(text.bytes, (int) text.length), LONG_STRING);
}

/* The number of steps below the column, less those of extended JSON. */
int
field_depth(const Field *field)
{
	return path_unwrapped(field->base.path)->nsteps;
}

bool
field_is_object_id(const Field *field)
{
	return path_wrapper(field->base.path) == WRAPPER_OBJECT_ID;
}

int64
field_count_scalars(const Field *field)
{
	int64 count = 0;

	for (int kind = 0; kind < VALUE_ARRAY; kind++)
		count += field->base.kinds[kind];
	return count;
}

/*
 * The most frequent kind of value, where numbers are VALUE_INTEGER only if all are whole.
 * Objects count only where there is no value.
 */
ValueKind
field_usual_kind(const Field *field)
{
	const int64 *kinds = field->base.kinds;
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

/* What the last two keys of a path say of its values. */
static FieldHints
hints_of_wrappers(TypeWrapper outer, TypeWrapper inner)
{
	if (inner == WRAPPER_DATE || (inner == WRAPPER_LONG && outer == WRAPPER_DATE))
		return (FieldHints){.declared = HIDDEN_TIMESTAMP};
	if (inner == WRAPPER_DOUBLE || inner == WRAPPER_DECIMAL)
		return (FieldHints){.declared = HIDDEN_FLOAT};
	return (FieldHints){.is_opaque = inner == WRAPPER_OBJECT_ID};
}

/* The format of the values at a path, given their spellings. */
FieldFormat
choose_path_format(const PathNode *path, const SpellingTally *spellings)
{
	FieldHints hints = hints_of_wrappers(path_wrapper(path->parent), path_wrapper(path));

	hints.name = path_step_name(path_named_step(path));
	return choose_format(spellings, hints);
}

/* It is chosen anew on each call, so a caller that reads many values keeps it. */
FieldFormat
field_format(const Field *field)
{
	return choose_path_format(field->base.path, &field->tally.spellings);
}

/* HIDDEN_NONE also where the values are stored as the type that they are read as. */
HiddenType
field_hidden_type(const Field *field)
{
	FieldFormat format = field_format(field);

	return format.is_hidden ? format.type : HIDDEN_NONE;
}
