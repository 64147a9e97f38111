/*
 * number_rewriting.c
 *	  Writes a number in the style of its field.
 *
 * No unit is converted into another.  Where a stray can be read in two ways, as 1,234 and 5% can,
 * the field's other values must lie near one reading and not near the other.
 */
#include "compat.h"

#include <float.h>
#include <math.h>

#include "utils/builtins.h"

#include "fields/number_text.h"
#include "styles/number_style.h"

/*
 * People write a unit where it is not the usual one, as with "6 months" among ages.  So unless the
 * field's name confirms it, the values that have it must be typical of the field.  Even then the
 * unit is only likely the same.
 */
#define CONFIDENCE_IN_UNNAMED_UNIT 0.7

/* So many zeros or nines in a row are not there by chance. */
#define MIN_DIGITS_OF_NOISE 6

#define PERCENT_DIGITS 2

/* Reads the digits, and returns false if there is no telling how. */
static bool
read_in_style(const NumberStyle *style, WrittenNumber *written)
{
	char mark = evident_mark(&written->amount);
	WrittenNumber other = *written;

	read_by_mark(written, (char) (mark != '\0' ? mark : usual_mark(style)));
	if (!has_ambiguous_separator(written) || has_usual_digits(style, written))
		return true;

	/* Like 1,234 in a field that groups no digits with commas. */
	read_by_mark(&other, *written->separator);
	if (is_near_sample(&style->usual, written->number) ==
		is_near_sample(&style->usual, other.number))
		return false;
	if (is_near_sample(&style->usual, other.number))
	{
		*written = other;
		return style->max_decimals >= GROUP_DIGITS;
	}
	return true;
}

/* Returns the confidence with which a percent sign can be added or dropped, and sets the scale. */
static double
confidence_in_percentage(const NumberStyle *style, double number, Scale *scale)
{
	Scale own = evident_scale(style, number);

	*scale = style->nstrays == 0 ? own : style->scale;
	return *scale != SCALE_UNKNOWN && (own == *scale || own == SCALE_UNKNOWN) ? 1 : 0;
}

/* The same for any unit.  A single letter after a number is more often part of a code. */
static double
confidence_in_unit(const NumberStyle *style, const WrittenNumber *written, Scale *scale)
{
	Unit unit = style->unit != NO_UNIT ? style->unit : written->amount.unit;
	Image suffix = written->amount.suffix;

	if (written->amount.unit == style->unit)
		return 1;
	if (written->amount.unit != NO_UNIT && style->unit != NO_UNIT)
		return 0;
	if (unit == find_unit(cstring_image("%")) && unit == style->only_unit && style->usual.count > 0)
		return confidence_in_percentage(style, written->number, scale);
	if (style->named_unit != NO_UNIT)
		return unit == style->named_unit ? 1 : 0;
	if (unit != style->only_unit || (suffix.length == 1 && is_letter(*suffix.bytes)) ||
		!is_near_sample(&style->usual, written->number) ||
		!is_typical_of_sample(&style->usual,
							  isnan(style->stray_median) ? written->number : style->stray_median))
		return 0;
	return CONFIDENCE_IN_UNNAMED_UNIT;
}

/*
 * A program that prints a double in full turns 0.058 into 0.057999999999999996.  Those digits are
 * dropped if the number is then no longer than the field's others.
 */
static Datum
without_binary_noise(const NumberStyle *style, Datum number)
{
	Datum rounded = DirectFunctionCall2(numeric_round, number, Int32GetDatum(style->max_decimals));
	double difference = DatumGetFloat8(
		DirectFunctionCall1(numeric_float8, DirectFunctionCall2(numeric_sub, number, rounded)));
	double size = DatumGetFloat8(DirectFunctionCall1(numeric_float8, number));

	return difference != 0 && fabs(difference) <= 2 * DBL_EPSILON * size &&
				   fabs(difference) < pow(10, -style->max_decimals - MIN_DIGITS_OF_NOISE)
			   ? rounded
			   : number;
}

/* Returns the digits with as many decimals as the field's other values lead one to expect. */
static char *
plain_in_style(const NumberStyle *style, const WrittenNumber *written, Scale scale)
{
	int shift = scale != SCALE_HUNDREDTHS ? 0
				: style->unit == NO_UNIT  ? -PERCENT_DIGITS
										  : PERCENT_DIGITS;
	Datum number = without_binary_noise(
		style, NumericGetDatum(numeric_from_text(
				   psprintf("%se%d", written->plain + written->amount.is_negative, shift))));
	int ndecimals = style->has_spare_zeros
						? DatumGetInt32(DirectFunctionCall1(numeric_scale, number))
						: DatumGetInt32(DirectFunctionCall1(numeric_min_scale, number));

	number = DirectFunctionCall2(numeric_round, number,
								 Int32GetDatum(Max(ndecimals, style->min_decimals)));
	return DatumGetCString(DirectFunctionCall1(numeric_out, number));
}

static char *
write_number(const NumberStyle *style, const char *plain, bool is_negative)
{
	StringInfo text = makeStringInfo();
	const char *place = strstr(style->surround.text, DIGITS_PLACE);
	int nwhole = (int) strcspn(plain, ".");

	appendStringInfoString(text, is_negative ? "-" : "");
	appendBinaryStringInfo(text, style->surround.text, (int) (place - style->surround.text));
	for (int i = 0; i < nwhole; i++)
	{
		if (i > 0 && (nwhole - i) % GROUP_DIGITS == 0)
			appendStringInfoString(text, style->separators[separator_for(nwhole)].text);
		appendStringInfoChar(text, plain[i]);
	}
	if (plain[nwhole] != '\0')
		appendStringInfo(text, "%c%s", usual_mark(style), plain + nwhole + 1);
	appendStringInfoString(text, place + 1);
	return text->data;
}

/* Lowers a confidence to that of a variant, unless the value has that variant. */
static void
compare_variant(double *confidence, const Variant *usual, const char *own)
{
	if (strcmp(own, usual->text) != 0)
		*confidence = Min(*confidence, usual->confidence);
}

static Rewriting
rewrite_number(const void *arg, WrittenValue value)
{
	const NumberStyle *style = arg;
	bool is_string = strcmp(style->storage.text, "string") == 0;
	Scale scale = SCALE_SAME;
	double confidence = 1;
	WrittenNumber written;
	const char *plain;

	if (!read_written_number(value, &written) || *value.text.bytes == '(' ||
		!read_in_style(style, &written))
		return (Rewriting){0};
	compare_variant(&confidence, &style->storage, value.is_string ? "string" : "number");
	compare_variant(&confidence, &style->surround, written.surround);
	if (written.mark != usual_mark(style) && (written.ndecimals > 0 || *written.separator != '\0'))
		confidence = Min(confidence, style->mark.confidence);
	else if (written.nwhole > GROUP_DIGITS && is_string)
		compare_variant(&confidence, &style->separators[separator_for(written.nwhole)],
						written.separator);
	if (confidence == 1)
		return (Rewriting){0};
	confidence *= confidence_in_unit(style, &written, &scale);
	if (confidence == 0 || (!is_string && style->unit != NO_UNIT))
		return (Rewriting){0};

	plain = plain_in_style(style, &written, scale);
	if (!is_string)
		return (Rewriting){psprintf("%s%s", written.amount.is_negative ? "-" : "", plain), false,
						   confidence};
	return (Rewriting){write_number(style, plain, written.amount.is_negative), true, confidence};
}

const StyleKind number_style_kind = {learn_numbers, rewrite_number};
