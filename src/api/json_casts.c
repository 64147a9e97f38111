/*
 * json_casts.c
 *	  cod3_jsonb and cod3_json.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "fields/odd_json.h"

SQL_FUNCTION(cod3_jsonb);
SQL_FUNCTION(cod3_json);

Datum
cod3_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(odd_json_to_jsonb(varlena_image(PG_GETARG_TEXT_PP(0))));
}

Datum
cod3_json(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(odd_json_from_jsonb(PG_GETARG_JSONB_P(0))));
}
