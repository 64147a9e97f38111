/*
 * hidden_type.c
 *	  Chooses a field's placeholders, hidden type and format from the spellings of all its values.
 *
 * Functions that judge take 7, 7.0 and "7" for one value and "N/A" for none, where equality.c would
 * not.  They read a field in three steps:
 *
 * 1. Every value's spelling goes into a tally; see spelling.c.
 * 2. From the tally and the field's name, this file chooses its FieldFormat.
 * 3. Under that format each value is a placeholder, a misfit, or of its type; see lenient.c.
 *
 * Each type has a chooser that proposes a format, which stands if nearly all values fit it.  A
 * misfit is counted and does little harm, but a value that fits and is misread does much.  So a
 * chooser also looks for signs that the values which could be read in two ways are not all meant in
 * one.
 */
#include "compat.h"

#include "fields/hidden_type.h"
#include "fields/number_choice.h"
#include "fields/placeholder_choice.h"
#include "fields/time_choice.h"

/* One hash in nine has the fixed bits of a UUID, so one field in 700 has them in three. */
#define FEWEST_BARE_UUIDS 3

static inline int64
count_booleans(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_BOOLEAN, with, without);
}

/* Codes are booleans only in their pairs: F may go with M, N with S or with F, and ON with QC. */
static bool
are_booleans(const FormatChoice *choice, const FieldFormat *format)
{
	int64 booleans = count_booleans(choice, 0, 0);
	int64 yes_or_no = count_booleans(choice, SPELLED_YES_OR_NO, 0);
	int64 trues = count_booleans(choice, SPELLED_TRUE, 0);
	bool has_both = trues > 0 && trues < booleans;

	if (!has_both && count_booleans(choice, 0, SPELLED_LIKE_CODE) == 0)
		return false;
	if (count_booleans(choice, 0, SPELLED_INITIAL) > 0)
		return is_fair_share(booleans, format->values);
	return booleans == format->values &&
		   nearly_all(Max(yes_or_no, booleans - yes_or_no), booleans) &&
		   (format->misfits == 0 || has_both);
}

/* 32 digits are as likely to be a hash, which lacks the fixed bits of a UUID. */
static bool
are_uuids(const FormatChoice *choice)
{
	int64 uuids = count_sort(choice->tally, SORT_UUID);
	int64 marked = spelling_tally_sum(choice->tally, SORT_UUID, 0, SPELLED_NO_VERSION);

	return choice->name == NAME_OF_UUID ||
		   is_fair_share(spelling_tally_sum(choice->tally, SORT_UUID, 0, SPELLED_NO_HYPHENS),
						 uuids) ||
		   (marked >= FEWEST_BARE_UUIDS && nearly_all(marked, uuids));
}

static FieldFormat
choose_declared(const FormatChoice *choice, HiddenType type)
{
	FieldFormat format = format_of_type(choice, type);

	if (format.type == HIDDEN_TIMESTAMP && count_sort(choice->tally, SORT_NUMBER) > 0)
	{
		format.time_format = TIME_EPOCH_MILLISECONDS;
		format.any_year = true;
	}
	try_format(choice, &format);
	format.is_hidden = true;
	return format;
}

static HiddenType
castable_type(const SpellingTally *tally, int64 count)
{
	if (spelling_tally_sum(tally, SORT_NUMBER, 0, AMOUNT_ORNATE) == count)
		return HIDDEN_FLOAT;
	return spelling_tally_sum(tally, SORT_UUID, 0, SPELLED_ORNATE_UUID) == count ? HIDDEN_UUID
																				 : HIDDEN_NONE;
}

/* The result depends on nothing but the arguments. */
FieldFormat
choose_format(const SpellingTally *tally, FieldHints hints)
{
	FormatChoice choice = {tally, .text.markers = choose_markers(tally)};
	int64 numbers = count_sort(tally, SORT_NUMBER);
	FieldFormat format;

	try_format(&choice, &choice.text);
	choice.text.castable = castable_type(tally, choice.text.values + choice.text.placeholders);
	if (hints.is_opaque || choice.text.values == 0)
		return choice.text;
	if (hints.declared != HIDDEN_NONE)
		return choose_declared(&choice, hints.declared);
	if (numbers + count_sort(tally, SORT_UUID) > 0)
		choice.name = name_hint(hints.name);

	if (numbers > 0 && choose_digit_times(&choice, &format))
		return format;
	format = format_of_type(&choice, HIDDEN_BOOLEAN);
	if (try_format(&choice, &format) && are_booleans(&choice, &format))
		return format;
	if (nearly_all(numbers, choice.text.values))
		return choose_for_numbers(&choice);
	if (nearly_all(count_sort(tally, SORT_TIME),
				   choice.text.values - count_numbers(&choice, AMOUNT_ZERO, 0)))
		return choose_for_times(&choice);
	format = format_of_type(&choice, HIDDEN_UUID);
	if (try_format(&choice, &format) && are_uuids(&choice))
		return format;
	format = format_of_type(&choice, HIDDEN_JSON);
	return try_format(&choice, &format) ? format : choice.text;
}
