/*
 * publish_schema.c
 *	  Stores a monitor's fields and their types, and tells history and watches what is new.
 */
#include "compat.h"

#include "utils/json.h"

#include "store/format.h"
#include "worker/publish.h"

/* Of the pairs of a field and a type that a monitor has seen, it remembers this many. */
#define MAX_REMEMBERED 50000

/* The pairs that are gone are in no budget, so their text has a limit of its own. */
#define MAX_GONE_BYTES ((Size) 4 << 20)

static Code
number_text(Dictionary *dictionary, const char *text)
{
	return dictionary_code_bytes(dictionary, (Image){text, strlen(text) + 1});
}

static Dictionary *
number_all(Budget *budget, const List *texts)
{
	Dictionary *dictionary = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	ListCell *cell;

	foreach(cell, texts)
		number_text(dictionary, lfirst(cell));
	return dictionary;
}

/* A row of cod3.schema. */
typedef struct Schema
{
	List *fields;
	List *types; /* for each field, its types in one string */
	List *seen;	 /* "field type", the most recently present last */
} Schema;

static void
note_differences(Budget *budget, const Schema *before, const Schema *after, Draft *draft)
{
	Dictionary *numbers = number_all(budget, before->fields);
	int count = list_length(before->fields);
	bool *stays = palloc0(count + 1);
	ListCell *field;
	ListCell *type;

	forboth(field, after->fields, type, after->types)
	{
		int index = (int) number_text(numbers, lfirst(field)) - 1;
		const char *old_type = index < count ? list_nth(before->types, index) : NULL;

		stays[Min(index, count)] = true;
		if (old_type == NULL || strcmp(old_type, lfirst(type)) != 0)
			draft_add_schema_change(draft, lfirst(field), old_type, lfirst(type));
	}
	for (int index = 0; index < count; index++)
		if (!stays[index])
			draft_add_schema_change(draft, list_nth(before->fields, index),
									list_nth(before->types, index), NULL);
}

/* Describes the census, and lists in "novelty" the pairs that are not among those seen. */
static Schema
take_census(Budget *budget, const Census *census, const List *seen_before, StringInfo novelty)
{
	Dictionary *seen = number_all(budget, seen_before);
	Code nseen = dictionary_size(seen);
	Schema schema = {0};
	ListCell *cell;
	ListCell *type;

	foreach(cell, census_fields(census))
	{
		const CensusField *field = lfirst(cell);

		schema.fields = lappend(schema.fields, field->name);
		schema.types = lappend(schema.types, join_names(field->types));
		foreach(type, field->types)
		{
			schema.seen =
				lappend(schema.seen, psprintf("%s %s", field->name, (const char *) lfirst(type)));
			if (number_text(seen, llast(schema.seen)) <= nseen)
				continue;
			appendStringInfo(novelty, "%s{\"field\": ", novelty->len > 0 ? ", " : "");
			escape_json(novelty, field->name);
			appendStringInfoString(novelty, ", \"type\": ");
			escape_json(novelty, lfirst(type));
			appendStringInfoChar(novelty, '}');
		}
	}
	return schema;
}

/* The pairs that are gone, and then those that are present; the oldest may be forgotten. */
static List *
remember(Budget *budget, const List *seen_before, const List *present)
{
	Dictionary *numbers = number_all(budget, present);
	List *seen = NIL;
	Size bytes = 0;
	int first;
	ListCell *cell;

	foreach(cell, seen_before)
		if (number_text(numbers, lfirst(cell)) > (Code) list_length(present))
			seen = lappend(seen, lfirst(cell));
	for (first = list_length(seen); first > 0; first--)
	{
		bytes += strlen(list_nth(seen, first - 1));
		if (bytes > MAX_GONE_BYTES)
			break;
	}
	seen = list_concat(list_copy_tail(seen, first), present);
	return list_copy_tail(seen, list_length(seen) - MAX_REMEMBERED);
}

/*
 * Returns the fields and types that the monitor has never seen before, as a JSON array, or NULL
 * if there are none.  To a new monitor nothing is news.
 */
char *
publish_schema(const Definition *definition, const Census *census, Draft *draft)
{
	List *rows =
		catalog_query("SELECT format, fields, types, seen FROM cod3.schema WHERE monitor = $1",
					  uuid_parameter(&definition->id));
	Budget *budget = budget_unlimited();
	StringInfoData novelty;
	Schema before = {0};
	Schema after;

	if (rows != NIL)
	{
		row_require_format(linitial(rows));
		before.fields = row_names(linitial(rows));
		before.types = row_names(linitial(rows));
		before.seen = row_names(linitial(rows));
	}
	initStringInfo(&novelty);
	after = take_census(budget, census, before.seen, &novelty);
	note_differences(budget, &before, &after, draft);

	if (rows == NIL || draft->schema_changes != NIL)
		catalog_query("INSERT INTO cod3.schema VALUES ($1, $2, $3, $4)"
					  " ON CONFLICT (monitor) DO UPDATE SET fields = $2, types = $3, seen = $4",
					  uuid_parameter(&definition->id), names_parameter(after.fields),
					  names_parameter(after.types),
					  names_parameter(remember(budget, before.seen, after.seen)));
	budget_release(budget);
	return rows != NIL && novelty.len > 0 ? psprintf("[%s]", novelty.data) : NULL;
}
