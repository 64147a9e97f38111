/*
 * spec.c
 *	  What a window is: the key that orders rows, and how far back it reaches.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "extension.h"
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

/* Checks what needs no relation.  A key with neither size nor count is left to the caller. */
void
window_options_check(const WindowOptions *options)
{
	const Interval *size = &options->size;

	if (options->by == NULL && (options->has_size || options->rows > 0 || options->latest))
		refuse("a window needs \"window_by\"",
			   "Name the field that orders the rows, such as a time.");
	if (options->has_size && options->rows > 0)
		refuse("a window cannot have both \"window_size\" and \"window_rows\"",
			   "Choose one. For both views of a table, attach two monitors.");
	if (options->has_size &&
		(size->month < 0 || (size->month > 0 && (size->day < 0 || size->time < 0)) ||
		 compare_intervals(size, &(Interval){0}) <= 0 ||
		 compare_intervals(size, &(Interval){.month = MAX_YEARS * MONTHS_PER_YEAR}) > 0 ||
		 abs(size->day) > MAX_YEARS * 366 || llabs(size->time / USECS_PER_DAY) > MAX_YEARS * 366LL))
		refuse("\"window_size\" is out of range", "Give a positive interval of up to 1000 years.");
}

static void
require_usable_key(const WindowSpec *spec)
{
	Oid type = spec->key_type;

	if (spec->options.has_size && type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot measure \"window_size\" on field %s of type %s", spec->options.by,
				   format_type_be(type)),
			errhint(
				"Use a timestamptz, timestamp or date column, a path in a document, or else \"window_rows\"."));
	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot order rows by field %s of type %s", spec->options.by,
					   format_type_be(type)),
				errhint("Choose a field that ORDER BY accepts."));
}

/*
 * Gives a scope its window, and its rows the key.  A path's key is a call of a public function,
 * so that users can index the very same expression.
 */
void
window_spec_add(Scope *scope, Relation rel, const WindowOptions *options)
{
	WindowSpec *spec = palloc0(sizeof(WindowSpec));

	scope_resolve_value(rel, options->by, &spec->field);
	spec->options = *options;
	spec->options.by = field_name_format(&spec->field);
	spec->key = spec->value = field_expression(rel, &spec->field);
	if (exprType((Node *) spec->value) == JSONBOID)
		spec->key = (Expr *) makeFuncExpr(
			extension_jsonb_function(options->has_size ? "cod3_time" : "cod3_ordinal"),
			options->has_size ? TIMESTAMPTZOID : JSONBOID, list_make1(spec->value), InvalidOid,
			InvalidOid, COERCE_EXPLICIT_CALL);
	spec->key_type = exprType((Node *) spec->key);
	require_usable_key(spec);
	spec->position = spec->value_position = scope_add_extra(scope, spec->key);
	if (spec->value != spec->key)
		spec->value_position = scope_add_extra(scope, spec->value);
	scope->window = spec;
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
