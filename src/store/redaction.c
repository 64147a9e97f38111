/*
 * redaction.c
 *	  Keeps from a reader what a stored record holds of columns that have since been dropped.
 *
 * A record speaks of fields by name, and names pass from column to column.  So it is stored with
 * the numbers of its columns, and the names that they then had.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_attribute.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "fields/field_name.h"
#include "store/redaction.h"

struct Redaction
{
	List *survivors; /* String nodes: what the record calls the columns that are still there */
};

/* Returns the names to store with a record, in the order of the columns' numbers. */
List *
column_names(Oid relid, const Bitmapset *attnums)
{
	List *names = NIL;

	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
	{
		char *name = get_attname(relid, (AttrNumber) attnum, true);

		/* The table may have been dropped since it was read. */
		names = lappend(names, name != NULL ? name : "");
	}
	return names;
}

static bool
column_was_dropped(Oid relid, int attnum)
{
	HeapTuple column = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(attnum));
	bool dropped = column != NULL && ((Form_pg_attribute) GETSTRUCT(column))->attisdropped;

	if (column != NULL)
		ReleaseSysCache(column);
	return dropped;
}

/* Was any of these columns dropped? */
bool
columns_were_dropped(Oid relid, const Bitmapset *attnums)
{
	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		if (column_was_dropped(relid, attnum))
			return true;
	return false;
}

/* Must a record be kept from the user altogether, if it cannot be taken apart by field? */
bool
record_is_withheld(Oid relid, const Bitmapset *attnums)
{
	return columns_were_dropped(relid, attnums) && !superuser();
}

/* "names" are from column_names.  If they were not stored, no column is known to have survived. */
Redaction *
redaction_create(Oid relid, const Bitmapset *attnums, const List *names)
{
	Redaction *redaction;
	ListCell *cell;
	int attnum = -1;

	if (!record_is_withheld(relid, attnums))
		return NULL;
	redaction = palloc0(sizeof(Redaction));
	foreach(cell, list_length(names) == bms_num_members(attnums) ? names : NIL)
	{
		attnum = bms_next_member(attnums, attnum);
		if (!column_was_dropped(relid, attnum))
			redaction->survivors = lappend(redaction->survivors, makeString(lfirst(cell)));
	}
	return redaction;
}

/* Tells the user that something is withheld from an answer. */
void
redaction_mention(const char *what)
{
	ereport(
		NOTICE, errmsg("leaving out %s", what),
		errdetail("Only superusers can see what was stored of a column that has been dropped."));
}

bool
redaction_hides_values(const Redaction *redaction, const char *field)
{
	FieldName name;

	return redaction != NULL && !(field_name_parse(field, &name) &&
								  list_member(redaction->survivors, makeString(name.column)));
}

bool
redaction_hides_name(const Redaction *redaction, const char *field)
{
	FieldName name;

	return redaction_hides_values(redaction, field) &&
		   !(field_name_parse(field, &name) && name.steps == NIL);
}

/* Fills a FieldSet with the fields whose names are withheld. */
void
redaction_hidden_fields(const Redaction *redaction, const Answer *answer, FieldWord *hidden)
{
	set_clear(SET_WORDS(answer->nfields), hidden);
	for (int field = 0; field < answer->nfields; field++)
		if (redaction_hides_name(redaction, answer->fields[field]))
			set_add(hidden, field);
}

/* Removes what names a withheld field.  What is left is exactly the answer for the other fields. */
void
redact_answer(const Redaction *redaction, Answer *answer)
{
	int words = SET_WORDS(answer->nfields);
	FieldSet hidden = {0};

	if (redaction == NULL)
		return;
	redaction_hidden_fields(redaction, answer, hidden);
	for (int rhs = 0; rhs <= answer->nfields; rhs++)
	{
		SetList *list = &answer->left_sides[rhs];
		size_t count = rhs < answer->nfields && set_has(hidden, rhs) ? 0 : list->count;

		CHECK_FOR_INTERRUPTS();
		list->count = 0;
		for (size_t i = 0; i < count; i++)
			if (!set_overlaps(words, set_list_at(list, i), hidden))
				memmove(set_list_at(list, list->count++), set_list_at(list, i),
						words * sizeof(FieldWord));
	}
}

static JsonbValue *
push_redacted_object(const Redaction *redaction, JsonbParseState **state, JsonbContainer *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	JsonbValue key;
	JsonbValue value;

	pushJsonbValue(state, JsonbIteratorNext(&iterator, &key, true), NULL);
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		JsonbIteratorNext(&iterator, &value, true);
		if (redaction_hides_values(redaction, pnstrdup(key.val.string.val, key.val.string.len)))
			continue;
		pushJsonbValue(state, WJB_KEY, &key);
		pushJsonbValue(state, WJB_VALUE, &value);
	}
	return pushJsonbValue(state, WJB_END_OBJECT, NULL);
}

/* Returns an object whose keys are fields without the members that are withheld. */
Jsonb *
redact_object(const Redaction *redaction, Jsonb *object)
{
	JsonbParseState *state = NULL;

	Assert(JB_ROOT_IS_OBJECT(object));
	return JsonbValueToJsonb(push_redacted_object(redaction, &state, &object->root));
}

/* The same for an array that has such objects at these positions. */
Jsonb *
redact_objects(const Redaction *redaction, Jsonb *array, const Bitmapset *positions)
{
	JsonbParseState *state = NULL;

	if (redaction == NULL)
		return array;
	pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; JB_ROOT_IS_ARRAY(array) && i < (int) JB_ROOT_COUNT(array); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(&array->root, i);

		if (bms_is_member(i, positions) && element->type == jbvBinary &&
			JsonContainerIsObject(element->val.binary.data))
			push_redacted_object(redaction, &state, element->val.binary.data);
		else
			pushJsonbValue(&state, WJB_ELEM, element);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_ARRAY, NULL));
}
