/*
 * field_format.c
 *	  How all the values of one field are read, and which spellings fit that.
 *
 * Whether a value fits depends on its spelling alone.  So a tally gives exact counts of a format's
 * placeholders and misfits, and they are the values for which lenient.c gives NULL.
 */
#include "compat.h"

#include "lib/stringinfo.h"

#include "fields/characters.h"
#include "fields/field_format.h"

#define DECIMAL_POINT "decimal point"
#define DECIMAL_COMMA "decimal comma"
#define GROUPED "thousands separators"
#define UNPADDED "unpadded"
#define IN_UNIT "in "
#define ANY_YEAR "of any year"

static bool
number_fits(const FieldFormat *format, Spelling spelling)
{
	bool comma = format->decimal_comma;
	uint32 groups = AMOUNT_SPACED | (comma ? AMOUNT_HAS_POINT : AMOUNT_HAS_COMMA);

	if (!(spelling.traits & (comma ? AMOUNT_BY_COMMA : AMOUNT_BY_POINT)) ||
		((spelling.traits & groups) && !format->is_grouped) ||
		((spelling.traits & AMOUNT_PADDED) && format->is_unpadded))
		return false;
	if (format->type == HIDDEN_INTEGER && !format->is_huge &&
		!(spelling.traits & (comma ? AMOUNT_WHOLE_BY_COMMA : AMOUNT_WHOLE_BY_POINT)))
		return false;

	/* A bare 12 among "$12" is the same, but 0.5 among "50%" and 500 among "2 kg" may not be. */
	return spelling.word == format->unit ||
		   (spelling.word == NO_UNIT &&
			(unit_is_currency(format->unit) || (spelling.traits & AMOUNT_ZERO)));
}

static bool
number_fits_time(const FieldFormat *format, Spelling spelling)
{
	if (format->any_year)
		return format->type == HIDDEN_TIMESTAMP &&
			   (spelling.traits & (AMOUNT_BY_POINT | AMOUNT_ORNATE)) == AMOUNT_BY_POINT;
	if (format->time_format == TIME_COMPACT)
		return (spelling.traits & SPELLED_COMPACT) &&
			   (format->type == HIDDEN_TIMESTAMP || !(spelling.traits & SPELLED_COMPACT_CLOCK));
	return format->time_format >= TIME_EPOCH_SECONDS && format->type == HIDDEN_TIMESTAMP &&
		   (spelling.traits & SPELLED_EPOCH(format->time_format));
}

static bool
time_fits(const FieldFormat *format, uint32 traits)
{
	const uint32 orders = SPELLED_DAY_FIRST | SPELLED_MONTH_FIRST;

	if ((traits & SPELLED_UNKNOWN_ZONE) ||
		((traits & SPELLED_CLOCK) && format->type == HIDDEN_DATE))
		return false;
	if (!(traits & orders))
		return true;
	if (format->time_format == TIME_DAY_FIRST)
		return (traits & SPELLED_DAY_FIRST) != 0;
	if (format->time_format == TIME_MONTH_FIRST)
		return (traits & SPELLED_MONTH_FIRST) != 0;
	return (traits & (orders | SPELLED_ORDER_MATTERS)) == orders;
}

static bool
fits_type(const FieldFormat *format, Spelling spelling)
{
	bool is_number = spelling.sort == SORT_NUMBER;

	switch (format->type)
	{
		case HIDDEN_NONE:
			return true;
		case HIDDEN_INTEGER:
		case HIDDEN_FLOAT:
			return is_number && number_fits(format, spelling);
		case HIDDEN_BOOLEAN:
			return spelling.sort == SORT_BOOLEAN ||
				   (is_number && (spelling.traits & (AMOUNT_ZERO | AMOUNT_ONE)));
		case HIDDEN_DATE:
		case HIDDEN_TIMESTAMP:
			return is_number ? number_fits_time(format, spelling)
							 : spelling.sort == SORT_TIME && time_fits(format, spelling.traits);
		case HIDDEN_UUID:
			return spelling.sort == SORT_UUID;
		case HIDDEN_JSON:
			return spelling.sort == SORT_JSON;
	}
	pg_unreachable();
}

ValueFit
format_verdict(const FieldFormat *format, Spelling spelling)
{
	if (format->markers & MARKER_BIT(spelling_marker(spelling)))
		return READ_PLACEHOLDER;
	if (fits_type(format, spelling))
		return READ_VALUE;

	/* Programs that keep times in integers write 0 for none. */
	if (is_time_type(format->type) && spelling.sort == SORT_NUMBER &&
		(spelling.traits & AMOUNT_ZERO))
		return READ_PLACEHOLDER;
	return READ_MISFIT;
}

/* This is quicker than a verdict, since most strings need no grammar. */
bool
format_is_placeholder(const FieldFormat *format, const Value *value, const ColumnType *type)
{
	if (value->kind == VALUE_STRING && !is_time_type(format->type))
		return (format->markers & MARKER_BIT(find_marker(value->text))) != 0;
	return format_verdict(format, spelling_of(value, type)) == READ_PLACEHOLDER;
}

/*
 * Reads a field as another type than its own, as when keys are sought among other things.  Its
 * placeholders stay the same.  The counts are still those under its own type.
 */
FieldFormat
format_as(const FieldFormat *format, HiddenType type)
{
	FieldFormat result = *format;

	result.type = type;
	result.is_huge &= type == format->type;
	return result;
}

/* NULL for HIDDEN_NONE. */
const char *
hidden_type_name(HiddenType type)
{
	static const char *const names[] = {NULL,	"integer",	 "float", "boolean",
										"date", "timestamp", "uuid",  "json"};

	return names[type];
}

static void
add_item(StringInfo text, bool applies, const char *item)
{
	if (applies)
		appendStringInfo(text, "%s%s", text->len > 0 ? ", " : "", item);
}

static void
add_reading_items(StringInfo text, const FieldFormat *format)
{
	if (is_number_type(format->type))
	{
		add_item(text, format->decimal_comma, DECIMAL_COMMA);
		add_item(text, format->is_grouped, GROUPED);
		add_item(text, format->is_unpadded, UNPADDED);
		add_item(text, format->unit != NO_UNIT, IN_UNIT);
		appendStringInfoString(text, unit_name(format->unit));
	}
	if (is_time_type(format->type))
	{
		add_item(text, format->time_format != TIME_ANY, time_format_names[format->time_format]);
		add_item(text, format->any_year, ANY_YEAR);
	}
}

/* What cod3_schema shows.  NULL where there is neither a hidden type nor a doubt. */
char *
format_description(const FieldFormat *format)
{
	static const char *const doubts[] = {
		[DOUBT_ORDER] = "ambiguous: day first or month first",
		[DOUBT_BOTH_ORDERS] = "ambiguous: some day first, some month first",
		[DOUBT_YEAR_FIRST] = "ambiguous: day first or year first",
		[DOUBT_CENTURY] = "ambiguous: the century of two-digit years",
		[DOUBT_CALENDAR] = "ambiguous: years of another calendar, or codes",
		[DOUBT_ZONE] = "ambiguous: the zone's abbreviation",
		[DOUBT_COMMA] = "ambiguous: decimal comma or thousands separator",
		[DOUBT_POINT] = "ambiguous: decimal point or thousands separator",
		[DOUBT_BOTH_MARKS] = "ambiguous: some decimal points, some decimal commas",
		[DOUBT_UNITS] = "ambiguous: numbers in different units, or some without",
		[DOUBT_VERSION] = "ambiguous: versions or numbers",
		[DOUBT_LIST] = "ambiguous: lists or numbers",
		[DOUBT_PADDING] = "codes with leading zeros",
		[DOUBT_CODE] = "phone numbers or other codes",
	};
	StringInfoData text;

	if (format->doubt != DOUBT_NONE)
		return pstrdup(doubts[format->doubt]);
	if (!format->is_hidden)
		return NULL;
	initStringInfo(&text);
	add_item(&text, format->type == HIDDEN_FLOAT && !format->decimal_comma, DECIMAL_POINT);
	add_reading_items(&text, format);
	add_item(&text, format->has_short_years, "two-digit years from 1970");
	add_item(&text, format->lacks_zones, "UTC where no zone is given");
	add_item(&text, text.len == 0, "plain");
	return text.data;
}

/* What the SQL functions take, which is all that their result depends on besides their type. */
char *
format_argument_text(const FieldFormat *format)
{
	StringInfoData text;

	initStringInfo(&text);
	add_reading_items(&text, format);
	for (Marker marker = MARKER_CERTAIN + 1; marker < NUM_MARKERS; marker++)
		add_item(&text, format->type == HIDDEN_NONE && (format->markers & MARKER_BIT(marker)),
				 marker_name(marker));
	return text.data;
}

static bool
take_number_item(FieldFormat *format, Cursor item)
{
	if (cursor_is(item, DECIMAL_COMMA))
		return format->decimal_comma = true;
	if (cursor_is(item, GROUPED))
		return format->is_grouped = true;
	if (cursor_is(item, UNPADDED))
		return format->is_unpadded = true;
	if (take_text(&item, IN_UNIT))
		return (format->unit = unit_of_text(item)) != NO_UNIT;
	return cursor_is(item, DECIMAL_POINT);
}

static bool
take_time_item(FieldFormat *format, Cursor item)
{
	for (TimeFormat time_format = TIME_ANY; time_format < NUM_TIME_FORMATS; time_format++)
		if (cursor_is(item, time_format_names[time_format]))
		{
			format->time_format = time_format;
			format->any_year |= time_format == TIME_ANY;
			return true;
		}
	return cursor_is(item, ANY_YEAR) && (format->any_year = true);
}

static bool
take_marker_item(FieldFormat *format, Cursor item)
{
	Marker marker = find_marker(cursor_image(item));

	format->markers |= MARKER_BIT(marker);
	return marker != NO_MARKER;
}

static const char *
argument_hint(HiddenType type)
{
	if (is_number_type(type))
		return "Use \"" DECIMAL_COMMA "\", \"" GROUPED "\", \"" UNPADDED
			   "\" or a unit, as in \"" IN_UNIT "kg\".";
	if (is_time_type(type))
		return "Use \"day first\", \"month first\", \"compact\", or an epoch's unit, as in \"epoch "
			   "seconds\".";
	return "List the markers that stand for no value, as in \"NA, none, -\".";
}

/* The reverse of format_argument_text.  Raises an error for an item that it does not know. */
FieldFormat
format_from_argument(HiddenType type, const char *text)
{
	FieldFormat format = {type, CERTAIN_MARKERS};

	for (Size length; *text != '\0'; text += length + (text[length] == ','))
	{
		Cursor item = without_spaces((Image){text, length = strcspn(text, ",")});

		if (item.at < item.end && !(is_number_type(type) ? take_number_item(&format, item)
									: is_time_type(type) ? take_time_item(&format, item)
														 : take_marker_item(&format, item)))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("unrecognized format \"%.*s\"", (int) cursor_length(item), item.at),
					errhint("%s", argument_hint(type)));
	}
	return format;
}

/* Do two formats read and order every value alike? */
bool
formats_read_alike(const FieldFormat *a, const FieldFormat *b)
{
	return a->type == b->type && a->markers == b->markers && a->decimal_comma == b->decimal_comma &&
		   a->is_grouped == b->is_grouped && a->is_unpadded == b->is_unpadded &&
		   a->is_huge == b->is_huge && a->unit == b->unit && a->time_format == b->time_format &&
		   a->any_year == b->any_year && a->is_hidden == b->is_hidden && a->doubt == b->doubt;
}
