/*
 * field_quantities.c
 *	  A field's numbers or times, as places on a line.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/float.h"
#include "utils/timestamp.h"

#include "fields/numeric_image.h"
#include "suggest/field_quantities.h"
#include "support/flat_copy.h"

typedef struct QuantityReader
{
	Quantities result;
	FieldFormat format; /* if it is hidden, values are read under it */
	bool has_nan;
} QuantityReader;

/* Numbers that name things have no amount.  A name such as num_items is that of a count. */
bool
series_is_identifier(const Series *series)
{
	const Attribute *attribute = series->role.attribute;

	return series->role.is_key || series->role.is_serial || series->role.refers ||
		   (attribute != NULL && !attribute->naming.counts &&
			(attribute->naming.affixed || attribute->naming.role != ROLE_CONTENT));
}

static double
place_of_integer(int64 integer, bool *is_rounded)
{
	double place = (double) integer;

	*is_rounded |= !FLOAT8_FITS_IN_INT64(place) || (int64) place != integer;
	return place;
}

static double
place_of_instant(Timestamp instant, bool *is_rounded)
{
	if (TIMESTAMP_NOT_FINITE(instant))
		return copysign(get_float8_infinity(), (double) instant);
	return place_of_integer(instant, is_rounded);
}

static double
place_of_value(const Value *value, Oid type, bool *is_rounded)
{
	if (value->kind == VALUE_INTEGER)
		return place_of_integer(value->integer, is_rounded);
	if (value->is_numeric)
		return numeric_image_to_double(varlena_image(DatumGetPointer(value->datum)), is_rounded);
	if (type == FLOAT4OID)
		return DatumGetFloat4(value->datum);
	if (type == FLOAT8OID)
		return DatumGetFloat8(value->datum);
	if (type != DATEOID)
		return place_of_instant(DatumGetTimestamp(value->datum), is_rounded);
	if (DATE_NOT_FINITE(DatumGetDateADT(value->datum)))
		return copysign(get_float8_infinity(), DatumGetDateADT(value->datum));
	return DatumGetDateADT(value->datum) * (double) USECS_PER_DAY;
}

static bool
read_place(void *arg, Code code, const Value *value)
{
	QuantityReader *reader = arg;
	Quantities *result = &reader->result;
	const Series *series = result->series;
	double place = get_float8_nan();
	TypedValue typed;

	if (!reader->format.is_hidden)
		place = place_of_value(value, series->type.id, &result->is_rounded);
	else if (lenient_read(&reader->format, value, &series->type, &typed) == READ_VALUE)
		place = result->sort == QUANTITY_TIME
					? place_of_instant(typed.instant, &result->is_rounded)
					: place_of_value(&typed.value, NUMERICOID, &result->is_rounded);
	*(double *) paged_edit(result->places.by_code, code) = place;
	if (isnan(place))
		reader->has_nan = true;
	else
	{
		result->count += series_count(series, code);
		result->is_whole &= place == rint(place);
	}
	return true;
}

/* Returns false for a field that has neither numbers nor times. */
static bool
choose_reading(QuantityReader *reader, const Series *series)
{
	Quantities *result = &reader->result;
	HiddenType hidden = series->format.type;
	Oid type = series->type.id;

	if (is_time_type(hidden) && (series->text.sql != NULL || series->type.kind == VALUE_INTEGER))
	{
		reader->format = series_format_as(series, hidden);
		result->sort = QUANTITY_TIME;
	}
	else if (is_number_type(hidden) && series->text.sql != NULL)
		reader->format = series_format_as(series, HIDDEN_FLOAT);
	else if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		result->sort = QUANTITY_TIME;
	else if (is_time_type(hidden))
		return false;
	else if (type == FLOAT4OID || type == FLOAT8OID)
		result->sort = QUANTITY_FLOAT;
	else
		return series->type.kind == VALUE_INTEGER || series->type.kind == VALUE_DECIMAL;
	return true;
}

/* Returns NULL for a field that has neither numbers nor times. */
Quantities *
quantities_read(const Series *series)
{
	QuantityReader reader = {{series, QUANTITY_EXACT, .is_whole = true}};
	Quantities *result = &reader.result;

	if (!choose_reading(&reader, series))
		return NULL;
	result->places.by_code = history_array_by_code(series->history, series->field, sizeof(double));
	*(double *) paged_edit(result->places.by_code, NULL_CODE) = get_float8_nan();
	series_read_values(series, read_place, &reader);
	result->places = row_facts_create(result->places.by_code, series->codes, series->nrows);

	/* SQL takes NaN for the greatest number.  Where there has been none, that is a fault. */
	reader.format.placeholders = reader.has_nan;
	result->operand = series_read_sql(series, &reader.format);
	return flat_copy(result);
}

void
quantities_free(Quantities *quantities)
{
	row_facts_free(&quantities->places);
	pfree(quantities);
}
