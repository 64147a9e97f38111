/*
 * format_choice.h
 *	  What the choosers of a field's format share.
 */
#ifndef COD3_FORMAT_CHOICE_H
#define COD3_FORMAT_CHOICE_H

#include "fields/field_format.h"
#include "fields/name_hint.h"
#include "fields/spelling_tally.h"

/* "Nearly all" leaves one in so many.  Dirty public tables spoil some 3% of a column. */
#define NEARLY_ALL 20

/*
 * One witness in so many for another format is a slip.  More mean a second source, whose other
 * values would be misread.
 */
#define RARE_SLIP 1000

/* A sort that one value in so many has is one of the field's own. */
#define FAIR_SHARE 10

/* Fewer values than this may all look alike by chance. */
#define FEWEST_WITNESSES 10

typedef struct FormatChoice
{
	const SpellingTally *tally;
	NameHint name;
	FieldFormat text; /* with no type */
} FormatChoice;

extern bool try_format(const FormatChoice *choice, FieldFormat *format);

static inline bool
nearly_all(int64 part, int64 whole)
{
	return part > 0 && (whole - part) * NEARLY_ALL <= whole;
}

static inline bool
is_fair_share(int64 part, int64 whole)
{
	return part > 0 && part * FAIR_SHARE >= whole;
}

static inline int64
count_sort(const SpellingTally *tally, SpellingSort sort)
{
	return spelling_tally_sum(tally, sort, 0, 0);
}

static inline int64
count_numbers(const FormatChoice *choice, uint32 with, uint32 without)
{
	return spelling_tally_sum(choice->tally, SORT_NUMBER, with, without);
}

static inline FieldFormat
format_of_type(const FormatChoice *choice, HiddenType type)
{
	return format_as(&choice->text, type);
}

static inline FieldFormat
doubtful(const FormatChoice *choice, FormatDoubt doubt)
{
	FieldFormat format = choice->text;

	format.doubt = doubt;
	return format;
}

#endif
