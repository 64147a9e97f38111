/*
 * adviser.c
 *	  Collects advice, and the names of the objects that it creates.
 */
#include "compat.h"

#include "design/adviser.h"
#include "design/declared_keys.h"

void
add_advice(Adviser *adviser, const char *kind, double score, char *reason, char *statement)
{
	Advice *advice = palloc(sizeof(Advice));

	*advice = (Advice){kind, score, reason, statement};
	adviser->advice = lappend(adviser->advice, advice);
}

/* Do just these columns refer to some table, once the advice so far is followed? */
bool
will_have_foreign_key(const Adviser *adviser, const Bitmapset *attnums)
{
	ListCell *cell;

	foreach(cell, adviser->references)
		if (bms_equal(lfirst(cell), attnums))
			return true;
	return has_foreign_key(adviser->rel, attnums);
}

/* Makes the middle of a name like orders_zip_city_key from FieldNames. */
char *
name_stem(const List *names)
{
	StringInfo middle = makeStringInfo();
	ListCell *step;
	ListCell *cell;

	foreach(cell, names)
	{
		const FieldName *name = lfirst(cell);

		foreach(step, name->steps != NIL ? name->steps : list_make1(name->column))
			appendStringInfo(middle, "%s%s", middle->len > 0 ? "_" : "", (char *) lfirst(step));
	}
	return middle->data;
}
