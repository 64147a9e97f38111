/*
 * document_parts.c
 *	  The SQL functions with which flat views take documents apart.
 *
 * Unlike a chain of arrows they copy nothing on the way down a path, and unlike the server's
 * jsonb_array_elements and jsonb_each they raise no error for any document.  None needs the
 * extension's tables, so the views work while an update is due.
 */
#include "compat.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "fields/document.h"
#include "flatten/remainder.h"
#include "support/names.h"

SQL_FUNCTION(cod3_scalar);
SQL_FUNCTION(cod3_elements);
SQL_FUNCTION(cod3_entries);
SQL_FUNCTION(cod3_remainder);

/* The second argument of one call in a query, which seldom changes from row to row. */
typedef struct ParsedArgument
{
	bool is_valid; /* false after an error in parsing it */
	Image bytes;
	void *parsed;
	MemoryContext context; /* once it has changed */
} ParsedArgument;

static void *
parsed_argument(FunctionCallInfo fcinfo, void *(*parse)(Datum argument))
{
	ParsedArgument *last = fcinfo->flinfo->fn_extra;
	Image bytes = varlena_image(PG_DETOAST_DATUM_PACKED(PG_GETARG_DATUM(1)));
	MemoryContext caller;
	void *copy;

	if (likely(last != NULL && last->is_valid && compare_images(last->bytes, bytes) == 0))
		return last->parsed;
	caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	if (last == NULL)
		last = fcinfo->flinfo->fn_extra = palloc0(sizeof(ParsedArgument));
	else if (last->context == NULL)
		last->context = AllocSetContextCreate(CurrentMemoryContext, "cod3 parsed argument",
											  ALLOCSET_SMALL_SIZES);
	last->is_valid = false;
	if (last->context != NULL)
	{
		MemoryContextReset(last->context);
		MemoryContextSwitchTo(last->context);
	}
	copy = image_varlena(bytes);
	last->bytes = varlena_image(copy);
	last->parsed = parse(PointerGetDatum(copy));
	last->is_valid = true;
	MemoryContextSwitchTo(caller);
	return last->parsed;
}

static void *
parse_path(Datum argument)
{
	return json_path_parse(TextDatumGetCString(argument));
}

static void *
parse_takings(Datum argument)
{
	return takings_parse(array_names(argument));
}

static inline bool
find_value(FunctionCallInfo fcinfo, JsonbValue *value)
{
	const List *keys = parsed_argument(fcinfo, parse_path);

	jsonb_as_value(PG_GETARG_JSONB_P(0), value);
	return json_follow_keys(value, keys, 0, list_length(keys));
}

Datum
cod3_scalar(PG_FUNCTION_ARGS)
{
	JsonbValue value;
	Image text;

	if (!find_value(fcinfo, &value) || !json_scalar_text(&value, &text))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(image_varlena(text));
}

/* Frees the copy of the member, since a container can have millions. */
static void
put_member(FunctionCallInfo fcinfo, Datum label, JsonbValue *member)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Jsonb *copy = JsonbValueToJsonb(member);

	tuplestore_putvalues(set->setResult, set->setDesc, (Datum[]){label, JsonbPGetDatum(copy)},
						 (bool[]){false, false});
	pfree(copy);
}

Datum
cod3_elements(PG_FUNCTION_ARGS)
{
	JsonbValue array;
	JsonbValue element;
	Members elements;
	int position = 0;

	begin_materialized_result(fcinfo, true);
	if (!find_value(fcinfo, &array))
		return (Datum) 0;
	elements = members_open(&array, false, NIL);
	while (members_next(&elements, &element))
		put_member(fcinfo, Int32GetDatum(++position), &element);
	return (Datum) 0;
}

Datum
cod3_entries(PG_FUNCTION_ARGS)
{
	List *except_keys = array_names(PG_GETARG_DATUM(2));
	JsonbValue object;
	JsonbValue member;
	Members entries;

	begin_materialized_result(fcinfo, true);
	if (!find_value(fcinfo, &object))
		return (Datum) 0;
	entries = members_open(&object, true, except_keys);
	while (members_next(&entries, &member))
		put_member(fcinfo, PointerGetDatum(image_varlena(entries.key)), &member);
	return (Datum) 0;
}

Datum
cod3_remainder(PG_FUNCTION_ARGS)
{
	Jsonb *rest = document_remainder(PG_GETARG_JSONB_P(0), parsed_argument(fcinfo, parse_takings));

	if (rest == NULL)
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(rest);
}
