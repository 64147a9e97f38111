/*
 * spec.c
 *	  What a window is: the key that orders rows, and how far back it reaches.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "extension.h"
#include "fields/document.h"
#include "fields/field_format.h"
#include "fields/field_sql.h"
#include "window/spec.h"

#define MAX_YEARS 1000

static int
compare_intervals(const Interval *a, const Interval *b)
{
	return DatumGetInt32(DirectFunctionCall2(interval_cmp, PointerGetDatum(a), PointerGetDatum(b)));
}

static void
refuse(const char *message, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg_internal("%s", message),
			errhint("%s", hint));
}

/* Is it positive, and of up to MAX_YEARS? */
bool
window_size_is_valid(const Interval *size)
{
	return size->month >= 0 && (size->month == 0 || (size->day >= 0 && size->time >= 0)) &&
		   compare_intervals(size, &(Interval){0}) > 0 &&
		   compare_intervals(size, &(Interval){.month = MAX_YEARS * MONTHS_PER_YEAR}) <= 0 &&
		   abs(size->day) <= MAX_YEARS * 366 &&
		   llabs(size->time / USECS_PER_DAY) <= MAX_YEARS * 366LL;
}

/* Checks what needs no relation.  A key with neither size nor count is left to the caller. */
void
window_options_check(const WindowOptions *options)
{
	if (options->by == NULL &&
		(options->has_size || options->rows > 0 || options->latest || options->format != NULL))
		refuse("a window needs \"window_by\"",
			   "Name the field that orders the rows, such as a time.");
	if (options->format != NULL)
		format_from_argument(HIDDEN_TIMESTAMP, options->format);
	if (options->has_size && options->rows > 0)
		refuse("a window cannot have both \"window_size\" and \"window_rows\"",
			   "Choose one. For both views of a table, attach two monitors.");
	if (options->has_size && !window_size_is_valid(&options->size))
		refuse("\"window_size\" is out of range", "Give a positive interval of up to 1000 years.");
}

bool
window_has_times(const WindowSpec *spec)
{
	return spec->key_type == TIMESTAMPTZOID || spec->key_type == TIMESTAMPOID ||
		   spec->key_type == DATEOID;
}

static void
require_usable_key(const WindowSpec *spec)
{
	Oid type = spec->key_type;
	bool is_time = window_has_times(spec);

	if (spec->options.has_size && !is_time)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot measure \"window_size\" on field %s of type %s", spec->options.by,
				   format_type_be(type)),
			errhint(
				"Use a column of times, also as text or numbers, a path in a document, or else \"window_rows\"."));

	/* A monitor goes on when its column of text is converted to a type of times. */
	if (spec->options.format != NULL && spec->key == spec->value && !is_time)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot apply \"window_format\" to field %s of type %s", spec->options.by,
					   format_type_be(type)),
				errhint("Leave it out, or reset it. Only text, numbers and paths have a format."));
	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot order rows by field %s of type %s", spec->options.by,
					   format_type_be(type)),
				errhint("Choose a field that ORDER BY accepts."));
}

/* Text, varchar, char, and such as citext. */
bool
is_text_type(Oid type)
{
	return type == BPCHAROID || IsBinaryCoercible(type, TEXTOID);
}

/* A real has too few digits for a time, and a smallint too. */
static bool
may_hold_digit_times(Oid type)
{
	return type == INT4OID || type == INT8OID || type == NUMERICOID || type == FLOAT8OID;
}

static Node *
cast_to(Node *value, Oid type)
{
	return coerce_to_target_type(NULL, value, exprType(value), type, -1, COERCION_EXPLICIT,
								 COERCE_EXPLICIT_CAST, -1);
}

static Expr *
call_of(const char *name, Oid result_type, List *arguments)
{
	Oid types[] = {exprType(linitial(arguments)), TEXTOID};
	Expr *call =
		(Expr *) makeFuncExpr(extension_function(name, types, list_length(arguments)), result_type,
							  arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);

	assign_expr_collations(NULL, (Node *) call);
	return call;
}

/* Any key but the value itself calls a public function, so that users can index the same call. */
static Expr *
key_of(Expr *stored, const WindowOptions *options)
{
	Node *value = copyObjectImpl(stored);
	Oid type = exprType(value);
	const char *format = options->format != NULL ? options->format : time_format_names[TIME_ANY];

	if (type == JSONBOID && options->format == NULL)
		return options->has_size ? call_of("cod3_time", TIMESTAMPTZOID, list_make1(value))
								 : call_of("cod3_ordinal", JSONBOID, list_make1(value));
	if (type != JSONBOID)
	{
		if ((!options->has_size && options->format == NULL) ||
			(!is_text_type(type) && !may_hold_digit_times(type)))
			return stored;

		/* The text of a float follows extra_float_digits. */
		value = cast_to(type == FLOAT8OID ? cast_to(value, NUMERICOID) : value, TEXTOID);
	}
	return call_of("cod3_to_timestamptz", TIMESTAMPTZOID,
				   list_make2(value, makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
											   CStringGetTextDatum(format), false, false)));
}

/* The field stands for options->by.  Its key is in no row yet, and may be of no use. */
WindowSpec *
window_spec_create(Relation rel, const FieldName *field, const WindowOptions *options)
{
	WindowSpec *spec = palloc0(sizeof(WindowSpec));

	spec->field = *field;
	spec->options = *options;
	spec->options.by = field_name_format(&spec->field);
	if (options->format != NULL)
		spec->options.format = pstrdup(options->format);
	spec->value = field_expression(rel, &spec->field);
	spec->key = key_of(spec->value, options);
	spec->key_type = exprType((Node *) spec->key);
	return spec;
}

/* Gives a scope its window, and its rows the key. */
void
window_spec_add(Scope *scope, Relation rel, const WindowOptions *options)
{
	FieldName field;
	WindowSpec *spec;

	scope_resolve_value(rel, options->by, &field);
	spec = window_spec_create(rel, &field, options);
	require_usable_key(spec);
	spec->position = spec->value_position = scope_add_extra(scope, spec->key);
	if (spec->value != spec->key)
		spec->value_position = scope_add_extra(scope, spec->value);
	scope->window = spec;
}

/* A stored value of a path, or of a column of text or numbers.  The result may point into it. */
void
window_value_as_json(const WindowSpec *spec, Datum stored, JsonbValue *value)
{
	Oid type = exprType((Node *) spec->value);
	Image text;

	if (type == JSONBOID)
	{
		jsonb_as_value(DatumGetJsonbP(stored), value);
		return;
	}
	if (may_hold_digit_times(type))
	{
		if (type != NUMERICOID)
			stored = DirectFunctionCall1(type == INT4OID   ? int4_numeric
										 : type == INT8OID ? int8_numeric
														   : float8_numeric,
										 stored);
		*value = (JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(stored)};
		return;
	}
	text = varlena_image(PG_DETOAST_DATUM_PACKED(stored));
	*value = (JsonbValue){.type = jbvString,
						  .val.string = {.len = (int) text.length, .val = (char *) text.bytes}};
}

/* A time key in microseconds.  Dates beyond the last timestamp count as infinity. */
int64
window_time_of(const WindowSpec *spec, Datum key)
{
	DateADT date = DatumGetDateADT(key);

	if (spec->key_type != DATEOID)
		return DatumGetInt64(key);
	if (DATE_IS_NOBEGIN(date))
		return DT_NOBEGIN;
	return date >= END_TIMESTAMP / USECS_PER_DAY ? DT_NOEND : date * USECS_PER_DAY;
}

/* The earliest time in a window with this end, which is finite.  Days and months are UTC's. */
int64
window_time_floor(const WindowSpec *spec, int64 end)
{
	const int64 margin = USECS_PER_DAY * 366 * MAX_YEARS * 3;

	/* So near the start of the calendar, the server's arithmetic could overflow. */
	if (end < MIN_TIMESTAMP + margin)
		return LOWEST_TIME;
	return DatumGetTimestamp(DirectFunctionCall2(timestamp_mi_interval, TimestampGetDatum(end),
												 PointerGetDatum(&spec->options.size))) +
		   1;
}

/* A row dated later than this is in a window, but cannot be its latest and so empty it. */
int64
window_horizon(TimestampTz now)
{
	return now + USECS_PER_DAY;
}

void
key_order_init(KeyOrder *order, const WindowSpec *spec, MemoryContext context)
{
	TypeCacheEntry *type =
		lookup_type_cache(spec->options.has_size ? INT8OID : spec->key_type, TYPECACHE_LT_OPR);

	*order = (KeyOrder){
		.typlen = type->typlen,
		.typbyval = type->typbyval,
		.support = {.ssup_cxt = context, .ssup_collation = exprCollation((Node *) spec->key)},
	};
	PrepareSortSupportFromOrderingOp(type->lt_opr, &order->support);
}
