/*
 * number_style.c
 *	  Writes a number with the decimal mark, the groups and the unit that the rest of its field has.
 *
 * Each of those is learnt by itself, and a value is rewritten only if it differs in one.  No unit
 * is converted into another.  Where a stray can be read in two ways, as 1,234 and 5% can, the
 * field's other values must lie near one reading and not near the other.
 */
#include "compat.h"

#include <float.h>
#include <math.h>

#include "utils/builtins.h"

#include "fields/amount_text.h"
#include "fields/cursor.h"
#include "fields/number_text.h"
#include "repairs/field_style.h"

/* Two numbers are near if neither is more than this many times the other. */
#define NEAR_FACTOR 2

/* Codes look like numbers.  A field that has more than this share of them has no style. */
#define MAX_SHARE_OF_CODES 0.1
#define CODE_TRAITS (AMOUNT_PADDED | AMOUNT_DIALLED | AMOUNT_CODELIKE)

/*
 * People write a unit where it is not the usual one, as with "6 months" among ages.  So unless the
 * field's name confirms it, the values that have it must be typical: their median may not be among
 * this share of the field's smallest or largest.  Even then the unit is only likely the same.
 */
#define UNTYPICAL_SHARE 0.15
#define CONFIDENCE_IN_UNNAMED_UNIT 0.7

/* Of the percentages that can tell whether the others are in hundredths, this share must agree. */
#define MIN_AGREEMENT_ON_SCALE 0.9

/* So many zeros or nines in a row are not there by chance. */
#define MIN_DIGITS_OF_NOISE 6

#define GROUP_DIGITS 3
#define PERCENT_DIGITS 2

/* It stands for the digits in the variants of what surrounds them. */
#define DIGITS_PLACE "#"

typedef enum Scale
{
	SCALE_UNKNOWN,
	SCALE_SAME,		 /* 5% is written 5 */
	SCALE_HUNDREDTHS /* 5% is written 0.05 */
} Scale;

typedef struct WrittenNumber
{
	Amount amount;
	const char *surround;  /* all but the digits and the sign */
	const char *separator; /* the first one between groups, or "" */
	char mark;			   /* the decimal mark by which it is read */
	const char *plain;	   /* as a cast to numeric takes it */
	double number;
	int nwhole;
	int ndecimals;
} WrittenNumber;

typedef struct NumberStyle
{
	Variant storage; /* "string" or "number" */
	Variant mark;
	Variant separators[2]; /* see separator_for */
	Variant surround;
	Unit unit;		/* in that surround */
	Unit only_unit; /* the field's, if it has just one */
	Unit named_unit;

	/* Of the sampled values that are written in all these ways. */
	int min_decimals;
	int max_decimals;
	bool has_spare_zeros; /* at the end of a fraction that is longer than that */
	double *numbers;	  /* sorted */
	int nnumbers;

	/* Of those that have a unit where the others have none, or the reverse. */
	int nstrays;
	double stray_median; /* of those that are near the usual ones, or NaN */
	Scale scale;
} NumberStyle;

static Unit
percent_unit(void)
{
	return find_unit(cstring_image("%"));
}

static char *
without_signs(Image affix)
{
	char *text = image_cstring(affix);
	char *end = text;

	for (const char *at = text; *at != '\0'; at++)
		if (!is_one_of(*at, "+-()"))
			*end++ = *at;
	*end = '\0';
	return text;
}

/* Returns false for what is better left as it is, whatever the style. */
static bool
read_written_number(WrittenValue value, WrittenNumber *written)
{
	Amount *amount = &written->amount;

	if (!read_amount(value.text, amount) || (amount->traits & (CODE_TRAITS | AMOUNT_INEXACT)) ||
		IS_HIGHBIT_SET(*amount->digits.bytes))
		return false;
	if (!value.is_string)
		amount->traits &= ~AMOUNT_BY_COMMA;
	written->surround = amount->prefix.length + amount->suffix.length == 0
							? DIGITS_PLACE
							: psprintf("%s" DIGITS_PLACE "%s", without_signs(amount->prefix),
									   without_signs(amount->suffix));
	return true;
}

/* Returns '\0' if either could be the decimal mark. */
static char
evident_mark(const Amount *amount)
{
	if ((amount->traits & AMOUNT_BY_POINT) && (amount->traits & AMOUNT_BY_COMMA))
		return '\0';
	return amount->traits & AMOUNT_BY_POINT ? '.' : ',';
}

static void
read_by_mark(WrittenNumber *written, char mark)
{
	Image digits = written->amount.digits;
	Cursor rest = {digits.bytes, digits.bytes + digits.length};
	const char *point;
	const char *start;

	written->mark = mark;
	written->plain = amount_plain_text(&written->amount, mark == ',');
	written->number = strtod(written->plain, NULL);
	point = strchr(written->plain, '.');
	written->ndecimals = point != NULL ? (int) strlen(point + 1) : 0;
	written->nwhole = (int) strspn(written->plain + written->amount.is_negative, "0123456789");

	start = take_digits(&rest).end;
	while (rest.at < rest.end && !is_digit(*rest.at) && *rest.at != mark)
		rest.at++;
	written->separator = pnstrdup(start, rest.at - start);
}

/* Has it been read as a whole number, though its separator could be a decimal mark? */
static bool
is_ambiguous(const WrittenNumber *written)
{
	return evident_mark(&written->amount) == '\0' && is_one_of(*written->separator, ".,");
}

/* Many styles group five digits, but not four. */
static int
separator_for(int nwhole)
{
	return nwhole > GROUP_DIGITS + 1;
}

static char
usual_mark(const NumberStyle *style)
{
	return style->mark.text[0] == ',' ? ',' : '.';
}

static bool
has_usual_digits(const NumberStyle *style, const WrittenNumber *written)
{
	const Variant *separator = &style->separators[separator_for(written->nwhole)];

	return written->mark == usual_mark(style) &&
		   (*written->separator == '\0' ||
			(separator->confidence > 0 && strcmp(written->separator, separator->text) == 0));
}

/* Counts the usual values that are less than a number. */
static int
count_below(const NumberStyle *style, double number)
{
	int low = 0;

	for (int high = style->nnumbers; low < high;)
	{
		int middle = (low + high) / 2;

		if (style->numbers[middle] < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int
count_up_to(const NumberStyle *style, double number)
{
	return count_below(style, nextafter(number, INFINITY));
}

static bool
is_near_others(const NumberStyle *style, double number)
{
	return count_up_to(style, fmax(number * NEAR_FACTOR, number / NEAR_FACTOR)) >
		   count_below(style, fmin(number * NEAR_FACTOR, number / NEAR_FACTOR));
}

static bool
is_typical(const NumberStyle *style, double number)
{
	return count_up_to(style, number) > UNTYPICAL_SHARE * style->nnumbers &&
		   count_below(style, number) < (1 - UNTYPICAL_SHARE) * style->nnumbers;
}

/* For a percentage among bare numbers, or the reverse. */
static double
rescaled(const NumberStyle *style, double number)
{
	return style->unit == NO_UNIT ? number / 100 : number * 100;
}

static Scale
evident_scale(const NumberStyle *style, double number)
{
	bool as_it_is = is_near_others(style, number);

	if (as_it_is == is_near_others(style, rescaled(style, number)))
		return SCALE_UNKNOWN;
	return as_it_is ? SCALE_SAME : SCALE_HUNDREDTHS;
}

/* The unit that a name such as weight_kg or netOunces ends with, or else begins with. */
static Unit
unit_in_name(const char *name)
{
	Cursor rest = {name, name + strlen(name)};
	Unit found = NO_UNIT;

	while (rest.at < rest.end)
	{
		const char *start = rest.at++;
		Unit unit;

		while (is_letter(*start) && is_letter(cursor_peek(rest)) &&
			   (is_capital(rest.at[-1]) || !is_capital(*rest.at)))
			rest.at++;
		unit = find_unit((Image){start, rest.at - start});
		if (unit != NO_UNIT &&
			(start == name || strpbrk(rest.at, "abcdefghijklmnopqrstuvwxyz") == NULL))
			found = unit;
	}
	return found;
}

static Unit
only_unit(const SpellingTally *tally)
{
	Unit only = NO_UNIT;

	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;

		if (spelling.sort != SORT_NUMBER || spelling.word == NO_UNIT)
			continue;
		if (only != NO_UNIT && only != spelling.word)
			return NO_UNIT;
		only = spelling.word;
	}
	return only;
}

/* Reads each number by its own mark, or else by the usual one. */
static void
learn_marks(NumberStyle *style, WrittenNumber *numbers, int count, const FieldFormat *format)
{
	VariantCounts marks = {0};
	VariantCounts separators[2] = {0};
	bool has_long_fractions = false;

	for (int i = 0; i < count; i++)
		if (evident_mark(&numbers[i].amount) != '\0' &&
			(numbers[i].amount.traits & (AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA)))
			count_variant(&marks, evident_mark(&numbers[i].amount) == '.' ? "." : ",");
	style->mark = commonest_variant(&marks);
	if (style->mark.confidence == 0 && is_number_type(format->type))
		strcpy(style->mark.text, format->decimal_comma ? "," : ".");
	else if (style->mark.confidence == 0)
		style->mark.text[0] = '\0';

	for (int i = 0; i < count; i++)
	{
		char mark = evident_mark(&numbers[i].amount);

		read_by_mark(&numbers[i], (char) (mark != '\0' ? mark : usual_mark(style)));
		has_long_fractions |=
			numbers[i].mark == usual_mark(style) && numbers[i].ndecimals >= GROUP_DIGITS;
	}
	for (int i = 0; i < count; i++)
		if (numbers[i].nwhole > GROUP_DIGITS && numbers[i].mark == style->mark.text[0] &&
			!(has_long_fractions && is_ambiguous(&numbers[i])))
			count_variant(&separators[separator_for(numbers[i].nwhole)], numbers[i].separator);
	for (size_t i = 0; i < lengthof(separators); i++)
		style->separators[i] = commonest_variant(&separators[i]);
}

/*
 * If no spelling of the unit prevails, and the field's name has the unit, then the bare number says
 * as much as any of them.
 */
static void
learn_surround(NumberStyle *style, const WrittenNumber *numbers, int count)
{
	VariantCounts surrounds = {0};

	for (int i = 0; i < count; i++)
		count_variant(&surrounds, numbers[i].surround);
	style->surround = commonest_variant(&surrounds);
	if (style->surround.confidence < 0.5 && style->only_unit != NO_UNIT &&
		style->only_unit == style->named_unit)
		style->surround = (Variant){DIGITS_PLACE, confidence_in_majority(count, count)};
	for (int i = 0; i < count; i++)
		if (strcmp(numbers[i].surround, style->surround.text) == 0)
			style->unit = numbers[i].amount.unit;
}

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

static bool
is_usual(const NumberStyle *style, const WrittenNumber *written)
{
	return strcmp(written->surround, style->surround.text) == 0 && has_usual_digits(style, written);
}

static void
learn_usual_values(NumberStyle *style, const WrittenNumber *numbers, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (!is_usual(style, &numbers[i]))
			continue;
		if (style->nnumbers == 0 || numbers[i].ndecimals < style->min_decimals)
			style->min_decimals = numbers[i].ndecimals;
		style->max_decimals = Max(style->max_decimals, numbers[i].ndecimals);
		style->numbers[style->nnumbers++] = numbers[i].number;
	}
	qsort(style->numbers, style->nnumbers, sizeof(double), compare_numbers);
	for (int i = 0; i < count; i++)
		style->has_spare_zeros |= is_usual(style, &numbers[i]) &&
								  numbers[i].ndecimals > style->min_decimals &&
								  (numbers[i].amount.traits & AMOUNT_ENDS_IN_ZERO);
}

static void
learn_stray_values(NumberStyle *style, const WrittenNumber *numbers, int count)
{
	double *near = palloc(count * sizeof(double));
	int votes[SCALE_HUNDREDTHS + 1] = {0};
	int nnear = 0;

	for (int i = 0; i < count; i++)
	{
		if (numbers[i].amount.unit == style->unit)
			continue;
		style->nstrays++;
		votes[evident_scale(style, numbers[i].number)]++;
		if (is_near_others(style, numbers[i].number))
			near[nnear++] = numbers[i].number;
	}
	qsort(near, nnear, sizeof(double), compare_numbers);
	style->stray_median = nnear > 0 ? near[nnear / 2] : NAN;
	for (Scale scale = SCALE_SAME; scale <= SCALE_HUNDREDTHS; scale++)
		if (votes[scale] > MIN_AGREEMENT_ON_SCALE * (style->nstrays - votes[SCALE_UNKNOWN]) &&
			votes[scale] >= votes[SCALE_UNKNOWN])
			style->scale = scale;
}

static void *
learn_numbers(Budget *budget, const StyleEvidence *evidence)
{
	WrittenNumber *numbers = palloc(evidence->nsampled * sizeof(WrittenNumber));
	VariantCounts storages = {0};
	NumberStyle *style;
	int ncodes = 0;
	int count = 0;

	for (int i = 0; i < evidence->nsampled; i++)
	{
		WrittenValue value = evidence->sample[i];

		numbers[count].amount.traits = 0;
		if (read_written_number(value, &numbers[count]))
		{
			count_variant(&storages, value.is_string ? "string" : "number");
			count++;
		}
		else
			ncodes += (numbers[count].amount.traits & CODE_TRAITS) != 0;
	}
	if (count == 0 || ncodes > MAX_SHARE_OF_CODES * count)
		return NULL;

	style = budget_zeroed(budget, sizeof(NumberStyle));
	style->numbers = budget_resize(budget, NULL, count * sizeof(double));
	style->storage = commonest_variant(&storages);
	style->only_unit = only_unit(evidence->tally);
	style->named_unit = unit_in_name(evidence->name);
	learn_marks(style, numbers, count, evidence->format);
	learn_surround(style, numbers, count);
	learn_usual_values(style, numbers, count);
	learn_stray_values(style, numbers, count);
	return style;
}

/* Reads the digits, and returns false if there is no telling how. */
static bool
read_in_style(const NumberStyle *style, WrittenNumber *written)
{
	char mark = evident_mark(&written->amount);
	WrittenNumber other = *written;

	read_by_mark(written, (char) (mark != '\0' ? mark : usual_mark(style)));
	if (!is_ambiguous(written) || has_usual_digits(style, written))
		return true;

	/* Like 1,234 in a field that groups no digits with commas. */
	read_by_mark(&other, *written->separator);
	if (is_near_others(style, written->number) == is_near_others(style, other.number))
		return false;
	if (is_near_others(style, other.number))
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
	if (unit == percent_unit() && unit == style->only_unit && style->nnumbers > 0)
		return confidence_in_percentage(style, written->number, scale);
	if (style->named_unit != NO_UNIT)
		return unit == style->named_unit ? 1 : 0;
	if (unit != style->only_unit || (suffix.length == 1 && is_letter(*suffix.bytes)) ||
		!is_near_others(style, written->number) ||
		!is_typical(style, isnan(style->stray_median) ? written->number : style->stray_median))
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
