/*
 * number_choice.c
 *	  Chooses the format of a field of numbers: its decimal mark, its separators and its unit.
 */
#include "compat.h"

#include "fields/number_choice.h"

/* Of all the spellings of numbers, the unit of the commonest that has one. */
static Unit
usual_unit(const SpellingTally *tally)
{
	Unit usual = NO_UNIT;
	int64 most = 0;
	int64 count = 0;

	/* The spellings of one unit are next to each other. */
	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;

		if (i > 0 && spelling.word != tally->entries[i - 1].spelling.word)
			count = 0;
		if (spelling.sort != SORT_NUMBER || spelling.word == NO_UNIT)
			continue;
		count += tally->entries[i].count;
		if (count > most)
		{
			most = count;
			usual = spelling.word;
		}
	}
	return usual;
}

/* Would a cast to a number lose something that these digits say? */
static FormatDoubt
doubt_of_codes(const FormatChoice *choice)
{
	int64 numbers = count_numbers(choice, 0, 0);
	int64 strings = count_numbers(choice, 0, SPELLED_NATIVE);
	int64 pointed = count_numbers(choice, AMOUNT_HAS_POINT, 0);
	int64 groups = count_numbers(choice, AMOUNT_CODELIKE, 0) -
				   count_numbers(choice, AMOUNT_CODELIKE, AMOUNT_SPACED | AMOUNT_HAS_POINT);

	if (count_numbers(choice, AMOUNT_PADDED, 0) > 0)
		return DOUBT_PADDING;
	if ((count_numbers(choice, AMOUNT_DIALLED, 0) * RARE_SLIP > numbers &&
		 count_numbers(choice, AMOUNT_NEGATIVE, 0) == 0) ||
		nearly_all(count_numbers(choice, AMOUNT_CODELIKE, 0), numbers) ||
		nearly_all(groups, count_numbers(choice, AMOUNT_ORNATE, 0)) ||
		(choice->name == NAME_OF_PHONE && nearly_all(strings, numbers)))
		return DOUBT_CODE;
	if (choice->name == NAME_OF_VERSION && pointed > 0)
		return DOUBT_VERSION;

	/* Whoever writes numbers either keeps their last zeros or drops them, so not 1.9 and 1.10. */
	if (nearly_all(count_numbers(choice, AMOUNT_LIKE_VERSION, 0), pointed) &&
		(spelling_tally_sum(choice->tally, SORT_DIGITS, 0, SPELLED_AS_LIST) * RARE_SLIP > numbers ||
		 (count_numbers(choice, AMOUNT_ONE_DECIMAL, 0) > 0 &&
		  count_numbers(choice, AMOUNT_LIKE_VERSION | AMOUNT_ENDS_IN_ZERO, AMOUNT_ONE_DECIMAL) >
			  0)))
		return DOUBT_VERSION;
	return DOUBT_NONE;
}

/* The numbers that either decimal mark can read, and that have this one, as 1,234 has a comma. */
static int64
count_either_way(const FormatChoice *choice, uint32 has_mark)
{
	return count_numbers(choice, AMOUNT_BY_POINT | AMOUNT_BY_COMMA | has_mark, 0);
}

/* The numbers that are written with neither mark, 0 aside. */
static int64
count_bare(const FormatChoice *choice)
{
	return count_numbers(choice, 0,
						 AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA | AMOUNT_ZERO | SPELLED_NATIVE);
}

/*
 * For a field in which this mark always has three digits after it, and some numbers have no mark.
 * If it were a decimal mark, 1,230 would show that last zeros are kept, and 987 that they are not.
 */
static bool
mark_sets_off_thousands(const FormatChoice *choice, uint32 has_mark)
{
	int64 bare = count_bare(choice);

	if (bare > 0 && count_numbers(choice, has_mark | AMOUNT_ENDS_IN_ZERO, 0) > 0)
		return true;

	/*
	 * Nor would most numbers be whole, and reach the hundreds, while the rest had three decimals.
	 */
	return bare >= Max(count_either_way(choice, has_mark), FEWEST_WITNESSES) &&
		   count_numbers(choice, AMOUNT_HUNDREDS, 0) > 0;
}

/* For a field in which no number shows what its decimal mark is. */
static FormatDoubt
infer_marks(const FormatChoice *choice, Unit unit, FieldFormat *format)
{
	int64 commas = count_either_way(choice, AMOUNT_HAS_COMMA);
	int64 points = count_either_way(choice, AMOUNT_HAS_POINT);

	format->is_grouped = count_numbers(choice, AMOUNT_SPACED, 0) > 0;
	if (points > 0)
	{
		/*
		 * Many small numbers show that the others are small too, unless there is a sign against it.
		 */
		if (count_bare(choice) < Max(points, FEWEST_WITNESSES) || unit_is_currency(unit) ||
			mark_sets_off_thousands(choice, AMOUNT_HAS_POINT))
			return DOUBT_POINT;
		if (commas > 0 && (format->is_grouped || !nearly_all(points, points + commas)))
			return DOUBT_COMMA;
	}
	else if (commas > 0)
	{
		if (!unit_implies_comma_groups(unit) &&
			(format->is_grouped || !mark_sets_off_thousands(choice, AMOUNT_HAS_COMMA)))
			return DOUBT_COMMA;
		format->is_grouped = true;
	}
	return DOUBT_NONE;
}

/* Chooses the decimal mark, and whether the other one sets off thousands. */
static FormatDoubt
choose_marks(const FormatChoice *choice, Unit unit, FieldFormat *format)
{
	int64 by_point = count_numbers(choice, AMOUNT_BY_POINT, AMOUNT_BY_COMMA);
	int64 by_comma = count_numbers(choice, AMOUNT_BY_COMMA, AMOUNT_BY_POINT);
	bool comma = by_comma > by_point;
	uint32 own = comma ? AMOUNT_BY_COMMA : AMOUNT_BY_POINT;
	uint32 other = comma ? AMOUNT_BY_POINT : AMOUNT_BY_COMMA;
	uint32 has_mark = comma ? AMOUNT_HAS_COMMA : AMOUNT_HAS_POINT;
	uint32 has_other = comma ? AMOUNT_HAS_POINT : AMOUNT_HAS_COMMA;
	int64 witnesses = Max(by_point, by_comma);
	int64 either_way = count_either_way(choice, has_mark);

	if (witnesses == 0)
		return infer_marks(choice, unit, format);

	/*
	 * A few witnesses among the likes of 12,500 may be slips.  12,50 is one under either mark,
	 * since the field keeps its last zeros.  Any other counts only if no sign of thousands is
	 * against it.
	 */
	if (nearly_all(either_way, either_way + witnesses))
	{
		if (count_either_way(choice, has_mark | AMOUNT_ENDS_IN_ZERO) > witnesses &&
			count_numbers(choice, own | has_mark, other | has_other | AMOUNT_MANY_DECIMALS) ==
				witnesses)
			return infer_marks(choice, unit, format);
		if ((comma && unit_implies_comma_groups(unit)) ||
			(count_bare(choice) > witnesses && mark_sets_off_thousands(choice, has_mark)))
			return comma ? DOUBT_COMMA : DOUBT_POINT;
	}
	format->decimal_comma = comma;

	/* Among 0.125 and 2.375, a lone 1,250 more likely has the wrong mark than is large. */
	format->is_grouped = count_numbers(choice, own | has_other, other) > 0 ||
						 count_numbers(choice, own | AMOUNT_SPACED, 0) > 0 ||
						 (count_either_way(choice, has_other) > 0 &&
						  count_numbers(choice, has_mark | AMOUNT_MANY_DECIMALS, 0) == 0);

	/* A second source has 1,234 for a fraction, or 1.234 for thousands if it sets those off. */
	if (!nearly_all(choice->text.values - Min(by_point, by_comma), choice->text.values) ||
		by_point == by_comma ||
		(format->is_grouped && count_either_way(choice, has_other) > 0 &&
		 Min(by_point, by_comma) * RARE_SLIP > witnesses) ||
		(either_way > 0 &&
		 count_numbers(choice, other | AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA, own) * RARE_SLIP >
			 witnesses))
		return DOUBT_BOTH_MARKS;
	return DOUBT_NONE;
}

/* Where lists of two would be read as numbers, those of three give them away. */
static bool
may_be_lists(const FormatChoice *choice, const FieldFormat *format)
{
	int64 commas = count_numbers(choice, AMOUNT_HAS_COMMA, 0);

	return commas > 0 && format->decimal_comma &&
		   is_fair_share(spelling_tally_sum(choice->tally, SORT_DIGITS, SPELLED_AS_LIST, 0),
						 commas);
}

/* Numbers are integers unless one that fits is written with a fraction. */
static void
narrow_to_integers(const FormatChoice *choice, FieldFormat *format)
{
	uint32 fraction =
		AMOUNT_INEXACT | (format->decimal_comma ? AMOUNT_HAS_COMMA : AMOUNT_HAS_POINT);
	uint32 whole = format->decimal_comma ? AMOUNT_WHOLE_BY_COMMA : AMOUNT_WHOLE_BY_POINT;
	bool is_huge = false;

	for (int i = 0; i < choice->tally->nentries; i++)
	{
		Spelling spelling = choice->tally->entries[i].spelling;

		if (format_verdict(format, spelling) != READ_VALUE)
			continue;
		if (spelling.traits & fraction)
			return;
		is_huge |= !(spelling.traits & whole);
	}
	format->type = HIDDEN_INTEGER;
	format->is_huge = is_huge;
}

/* For a field in which nearly all values are spelled as numbers. */
FieldFormat
choose_for_numbers(const FormatChoice *choice)
{
	FieldFormat format = format_of_type(choice, HIDDEN_FLOAT);
	Unit unit = usual_unit(choice->tally);
	FormatDoubt doubt = doubt_of_codes(choice);

	if (doubt == DOUBT_NONE)
		doubt = choose_marks(choice, unit, &format);
	if (doubt == DOUBT_NONE && may_be_lists(choice, &format))
		doubt = DOUBT_LIST;
	if (doubt != DOUBT_NONE)
		return doubtful(choice, doubt);
	if (!try_format(choice, &format))
	{
		format.unit = unit;
		if (!try_format(choice, &format))
			return doubtful(choice, unit != NO_UNIT ? DOUBT_UNITS : DOUBT_NONE);
	}
	narrow_to_integers(choice, &format);
	return format;
}
