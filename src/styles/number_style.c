/*
 * number_style.c
 *	  Learns the decimal mark, the groups and the unit that a field's numbers are written with.
 *
 * Each of those is learnt by itself, since a field may agree on one and not on another.
 */
#include "compat.h"

#include "fields/name_hint.h"
#include "styles/number_style.h"

/* Codes look like numbers.  A field that has more than this share of them has no style. */
#define MAX_SHARE_OF_CODES 0.1

/* Of the percentages that can tell whether the others are in hundredths, this share must agree. */
#define MIN_AGREEMENT_ON_SCALE 0.9

bool
has_usual_digits(const NumberStyle *style, const WrittenNumber *written)
{
	const Variant *separator = &style->separators[separator_for(written->nwhole)];

	return written->mark == usual_mark(style) &&
		   (*written->separator == '\0' ||
			(separator->confidence > 0 && strcmp(written->separator, separator->text) == 0));
}

/* For a percentage among bare numbers, or the reverse. */
static double
rescaled(const NumberStyle *style, double number)
{
	return style->unit == NO_UNIT ? number / 100 : number * 100;
}

Scale
evident_scale(const NumberStyle *style, double number)
{
	bool as_it_is = is_near_sample(&style->usual, number);

	if (as_it_is == is_near_sample(&style->usual, rescaled(style, number)))
		return SCALE_UNKNOWN;
	return as_it_is ? SCALE_SAME : SCALE_HUNDREDTHS;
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
			!(has_long_fractions && has_ambiguous_separator(&numbers[i])))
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
		if (style->usual.count == 0 || numbers[i].ndecimals < style->min_decimals)
			style->min_decimals = numbers[i].ndecimals;
		style->max_decimals = Max(style->max_decimals, numbers[i].ndecimals);
		style->usual.numbers[style->usual.count++] = numbers[i].number;
	}
	sample_sort(&style->usual);
	for (int i = 0; i < count; i++)
		style->has_spare_zeros |= is_usual(style, &numbers[i]) &&
								  numbers[i].ndecimals > style->min_decimals &&
								  (numbers[i].amount.traits & AMOUNT_ENDS_IN_ZERO);
}

static void
learn_stray_values(NumberStyle *style, const WrittenNumber *numbers, int count)
{
	NumberSample near = {palloc(count * sizeof(double))};
	int votes[SCALE_HUNDREDTHS + 1] = {0};

	for (int i = 0; i < count; i++)
	{
		if (numbers[i].amount.unit == style->unit)
			continue;
		style->nstrays++;
		votes[evident_scale(style, numbers[i].number)]++;
		if (is_near_sample(&style->usual, numbers[i].number))
			near.numbers[near.count++] = numbers[i].number;
	}
	sample_sort(&near);
	style->stray_median = sample_median(&near);
	for (Scale scale = SCALE_SAME; scale <= SCALE_HUNDREDTHS; scale++)
		if (votes[scale] > MIN_AGREEMENT_ON_SCALE * (style->nstrays - votes[SCALE_UNKNOWN]) &&
			votes[scale] >= votes[SCALE_UNKNOWN])
			style->scale = scale;
}

void *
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
	style->usual.numbers = budget_resize(budget, NULL, count * sizeof(double));
	style->storage = commonest_variant(&storages);
	style->only_unit = only_unit(evidence->tally);
	style->named_unit = name_unit(evidence->name);
	learn_marks(style, numbers, count, evidence->format);
	learn_surround(style, numbers, count);
	learn_usual_values(style, numbers, count);
	learn_stray_values(style, numbers, count);
	return style;
}
