/*
 * adviser.c
 *	  Collects advice, and the names of the objects that it creates.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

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

/* In how many ways is a stem made of the relation's columns?  It is shorter than NAMEDATALEN. */
static int64
count_column_lists(Oid relid, const char *stem)
{
	int64 ways[NAMEDATALEN + 1] = {1}; /* to spell what comes before each position */
	int length = (int) strlen(stem);

	for (int start = 0; start < length; start++)
		for (int end = start + 1; end <= length && ways[start] > 0; end++)
			if ((stem[end] == '_' || end == length) &&
				get_attnum(relid, pnstrdup(stem + start, end - start)) > 0)
				ways[end + 1] += ways[start];
	return ways[length + 1];
}

/* The name order_item_id may stand for order.item_id as well as for order_item.id. */
static int64
count_readings(Oid schema, const char *name)
{
	int64 readings = 0;

	for (const char *at = strchr(name, '_'); at != NULL; at = strchr(at + 1, '_'))
	{
		Oid relid = get_relname_relid(pnstrdup(name, at - name), schema);

		if (OidIsValid(relid))
			readings += count_column_lists(relid, at + 1);
	}
	return readings;
}

/* Puts a hash of the whole names of the relation and its FieldNames before the label. */
char *
hashed_label(Relation rel, const List *names, const char *label)
{
	char *whole = psprintf("%s (%s)", quote_literal_cstr(RelationGetRelationName(rel)),
						   join_names(field_names_format(names)));

	return psprintf("%08x_%s", hash_bytes((const unsigned char *) whole, (int) strlen(whole)),
					label);
}

/*
 * Makes the end of such a name.  The advice on other tables is not known, and its objects do not
 * exist yet.  So a name that will be cut, or that could stand for other columns, gets a hash.
 */
const char *
name_label(Relation rel, const List *names, const char *label)
{
	char *start = psprintf("%s_%s", RelationGetRelationName(rel), name_stem(names));

	if (strlen(start) + 1 + strlen(label) < NAMEDATALEN &&
		count_readings(RelationGetNamespace(rel), start) <= 1)
		return label;
	return hashed_label(rel, names, label);
}
