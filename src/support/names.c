/*
 * names.c
 *	  Lists of C strings, which mostly name fields.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "support/names.h"

List *
copy_names(const List *names)
{
	List *copy = NIL;
	ListCell *cell;

	foreach(cell, names)
		copy = lappend(copy, pstrdup(lfirst(cell)));
	return copy;
}

bool
names_include(const List *names, const char *name)
{
	ListCell *cell;

	foreach(cell, names)
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	return false;
}

bool
same_names(const List *a, const List *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a, right, b)
		if (strcmp(lfirst(left), lfirst(right)) != 0)
			return false;
	return list_length(a) == list_length(b);
}

/* Frees a buffer, which takes at least a kilobyte, and returns its text in a block that fits it. */
char *
finish_name(StringInfo buffer)
{
	char *name = pnstrdup(buffer->data, buffer->len);

	pfree(buffer->data);
	return name;
}

/* With commas between them. */
char *
join_names(const List *names)
{
	StringInfoData joined;
	ListCell *cell;

	initStringInfo(&joined);
	foreach(cell, names)
		appendStringInfo(&joined, "%s%s", foreach_current_index(cell) > 0 ? ", " : "",
						 (const char *) lfirst(cell));
	return finish_name(&joined);
}

/* "a, b -> c", or without a right side "unique(a, b)". */
char *
rule_text(const List *lhs, const char *rhs)
{
	if (rhs == NULL)
		return psprintf("unique(%s)", join_names(lhs));
	return psprintf("%s%s-> %s", join_names(lhs), lhs != NIL ? " " : "", rhs);
}

Datum
names_array(const List *names)
{
	int count = list_length(names);
	Datum *elements = palloc((count + 1) * sizeof(Datum));
	bool *nulls = palloc(count + 1);

	for (int i = 0; i < count; i++)
	{
		nulls[i] = list_nth(names, i) == NULL;
		elements[i] = nulls[i] ? (Datum) 0 : CStringGetTextDatum(list_nth(names, i));
	}
	return PointerGetDatum(construct_md_array(elements, nulls, 1, &count, &(int){1}, TEXTOID, -1,
											  false, TYPALIGN_INT));
}

List *
array_names(Datum array)
{
	List *names = NIL;
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &elements,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
		names = lappend(names, nulls[i] ? NULL : TextDatumGetCString(elements[i]));
	return names;
}
