/*
 * spec.h
 *	  What a window is: the key that orders rows, and how far back it reaches.
 *
 * A window holds the rows whose key is at or above a floor.  Rows with a NULL key are outside.
 */
#ifndef COD3_SPEC_H
#define COD3_SPEC_H

#include "datatype/timestamp.h"
#include "utils/jsonb.h"
#include "utils/sortsupport.h"

#include "rows/scope.h"

typedef struct WindowOptions
{
	char *by;	  /* a field's name; NULL for no window */
	char *format; /* of its times, as cod3_to_timestamptz takes it; or NULL */
	bool has_size;
	Interval size;
	int64 rows;	 /* 0 if the window is not by count */
	bool latest; /* does it end at the latest row, rather than now? */
} WindowOptions;

typedef struct WindowSpec
{
	WindowOptions options;
	FieldName field; /* what options.by names */
	Expr *value;	 /* the field as it is stored */
	Expr *key;
	Oid key_type;
	int position; /* of the key in a row */
	int value_position;
} WindowSpec;

/* With a size, keys are compared as microseconds in UTC, and this floor admits every time. */
#define LOWEST_TIME MIN_TIMESTAMP

extern void window_options_check(const WindowOptions *options);
extern bool window_size_is_valid(const Interval *size);
extern WindowSpec *window_spec_create(Relation rel, const FieldName *field,
									  const WindowOptions *options);
extern bool window_has_times(const WindowSpec *spec);
extern void window_spec_add(Scope *scope, Relation rel, const WindowOptions *options);
extern bool is_text_type(Oid type);
extern void window_value_as_json(const WindowSpec *spec, Datum stored, JsonbValue *value);
extern int64 window_time_of(const WindowSpec *spec, Datum key);
extern int64 window_time_floor(const WindowSpec *spec, int64 end);
extern int64 window_horizon(TimestampTz now);

/* A row's key in the form in which it is compared. */
static inline Datum
window_key(const WindowSpec *spec, Datum key)
{
	return spec->options.has_size ? Int64GetDatum(window_time_of(spec, key)) : key;
}

/* The type of such keys, and their order. */
typedef struct KeyOrder
{
	int16 typlen;
	bool typbyval;
	SortSupportData support;
} KeyOrder;

extern void key_order_init(KeyOrder *order, const WindowSpec *spec, MemoryContext context);

static inline int
key_order_compare(KeyOrder *order, Datum a, Datum b)
{
	return order->support.comparator(a, b, &order->support);
}

#endif
