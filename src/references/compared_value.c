/*
 * compared_value.c
 *	  Turns the bytes that comparison.c compares back into text.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "references/compared_value.h"

static bool
is_misfit(const ComparedField *field, Image bytes)
{
	return field->comparison != COMPARE_AS_TEXT && bytes.length > UUID_LEN && bytes.bytes[0] == ' ';
}

static char *
time_text(const ComparedField *field, Image bytes)
{
	Oid type = field->attribute->field->type.id;
	Timestamp time;
	int32 date;

	if (comparison_small_integer(bytes, &date))
		return DatumGetCString(DirectFunctionCall1(date_out, DateADTGetDatum(date)));
	memcpy(&time, bytes.bytes, sizeof(time));
	if (type == DATEOID)
		return DatumGetCString(DirectFunctionCall1(
			date_out, DirectFunctionCall1(timestamp_date, TimestampGetDatum(time))));
	return DatumGetCString(DirectFunctionCall1(
		type == TIMESTAMPOID ? timestamp_out : timestamptz_out, TimestampGetDatum(time)));
}

/* Reads back what comparison_append_value made of a value. */
ComparedValue
comparison_read_value(const ComparedField *field, Image bytes)
{
	ComparedValue value = {.is_misfit = is_misfit(field, bytes)};
	int32 small = 0;

	if (value.is_misfit)
		value.text = pnstrdup(bytes.bytes + UUID_LEN + 1, bytes.length - UUID_LEN - 1);
	else if (field->comparison == COMPARE_AS_UUIDS)
		value.text = DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(bytes.bytes)));
	else if (field->comparison == COMPARE_AS_TIMES)
		value.text = time_text(field, bytes);
	else if (field->comparison == COMPARE_AS_TEXT)
		value.text = pnstrdup(bytes.bytes, bytes.length);
	else if (field->comparison == COMPARE_BY_TYPE && comparison_small_integer(bytes, &small))
		value.text = coder_text(field->coder, (Code) small, &value.is_json);
	else
	{
		value.text = comparison_small_integer(bytes, &small) ? psprintf("%d", small)
															 : pnstrdup(bytes.bytes, bytes.length);
		value.is_json = isdigit((unsigned char) value.text[strlen(value.text) - 1]) != 0;
	}
	return value;
}
