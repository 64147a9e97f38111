/*
 * values.c
 *	  The SQL functions that read a string or a JSON value as a type.
 *
 * Each is declared for text and for jsonb.  None raises an error for any value, and none needs the
 * extension's tables, so they work in views and indexes while an update is due.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "fields/characters.h"
#include "fields/document.h"
#include "fields/lenient.h"
#include "fields/odd_json.h"

SQL_FUNCTION(cod3_to_bigint);
SQL_FUNCTION(cod3_to_numeric);
SQL_FUNCTION(cod3_to_boolean);
SQL_FUNCTION(cod3_to_date);
SQL_FUNCTION(cod3_to_timestamptz);
SQL_FUNCTION(cod3_to_uuid);
SQL_FUNCTION(cod3_to_jsonb);
SQL_FUNCTION(cod3_to_text);

/* What one call in a query keeps from row to row. */
typedef struct ValueCall
{
	bool takes_jsonb;
	bool has_format; /* which is then a constant */
	FieldFormat format;
	JsonbValue json; /* backs the present row's value */
} ValueCall;

static const ColumnType no_column = {0};

/*
 * A parameter will not do, since PL/pgSQL keeps an expression's state while its variables change.
 */
static bool
has_constant_format(FunctionCallInfo fcinfo)
{
	Node *call = fcinfo->flinfo->fn_expr;

	return call != NULL && IsA(call, FuncExpr) && IsA(lsecond(((FuncExpr *) call)->args), Const);
}

static ValueCall *
prepare_call(FunctionCallInfo fcinfo, HiddenType type)
{
	ValueCall *call = fcinfo->flinfo->fn_extra;

	if (likely(call != NULL && call->has_format))
		return call;
	if (call == NULL)
	{
		Oid *types;
		int count;

		get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
		call = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(ValueCall));
		call->takes_jsonb = types[0] == JSONBOID;
		fcinfo->flinfo->fn_extra = call;
	}
	call->format =
		format_from_argument(type, PG_NARGS() > 1 ? text_to_cstring(PG_GETARG_TEXT_PP(1)) : "");
	call->has_format = PG_NARGS() == 1 || has_constant_format(fcinfo);
	return call;
}

static inline bool
read_argument(FunctionCallInfo fcinfo, HiddenType type, TypedValue *typed)
{
	ValueCall *call = prepare_call(fcinfo, type);
	Value value;

	if (call->takes_jsonb)
	{
		jsonb_as_value(PG_GETARG_JSONB_P(0), &call->json);
		value_of_json(&value, &call->json);
	}
	else
		value = (Value){.kind = VALUE_STRING, .text = varlena_image(PG_GETARG_TEXT_PP(0))};
	return lenient_read(&call->format, &value, &no_column, typed) == READ_VALUE;
}

Datum
cod3_to_bigint(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_INTEGER, &typed))
		PG_RETURN_NULL();
	Assert(typed.value.kind == VALUE_INTEGER);
	PG_RETURN_INT64(typed.value.integer);
}

Datum
cod3_to_numeric(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_FLOAT, &typed))
		PG_RETURN_NULL();
	if (typed.value.is_numeric)
		return typed.value.datum;
	PG_RETURN_NUMERIC(int64_to_numeric(typed.value.integer));
}

Datum
cod3_to_boolean(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_BOOLEAN, &typed))
		PG_RETURN_NULL();
	return typed.value.datum;
}

Datum
cod3_to_date(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_DATE, &typed))
		PG_RETURN_NULL();
	PG_RETURN_DATEADT((DateADT) (typed.instant / USECS_PER_DAY));
}

Datum
cod3_to_timestamptz(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_TIMESTAMP, &typed))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(typed.instant);
}

Datum
cod3_to_uuid(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_UUID, &typed))
		PG_RETURN_NULL();
	return typed.value.datum;
}

Datum
cod3_to_jsonb(PG_FUNCTION_ARGS)
{
	TypedValue typed;
	Image json;

	if (!read_argument(fcinfo, HIDDEN_JSON, &typed))
		PG_RETURN_NULL();
	if (typed.value.kind != VALUE_STRING)
		return PG_GETARG_DATUM(0);
	json = cursor_image(without_spaces(typed.value.text));
	PG_RETURN_JSONB_P(odd_json_to_jsonb(json));
}

Datum
cod3_to_text(PG_FUNCTION_ARGS)
{
	TypedValue typed;

	if (!read_argument(fcinfo, HIDDEN_NONE, &typed) || typed.value.kind == VALUE_OBJECT)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(image_varlena(value_text(&typed.value, &no_column)));
}
