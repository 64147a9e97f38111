/*
 * number_style.h
 *	  The decimal mark, the groups and the unit that a field's numbers are written with.
 */
#ifndef COD3_NUMBER_STYLE_H
#define COD3_NUMBER_STYLE_H

#include "styles/number_sample.h"
#include "styles/written_number.h"

typedef enum Scale
{
	SCALE_UNKNOWN,
	SCALE_SAME,		 /* 5% is written 5 */
	SCALE_HUNDREDTHS /* 5% is written 0.05 */
} Scale;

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
	NumberSample usual;

	/* Of those that have a unit where the others have none, or the reverse. */
	int nstrays;
	double stray_median; /* of those that are near the usual ones, or NaN */
	Scale scale;
} NumberStyle;

extern void *learn_numbers(Budget *budget, const StyleEvidence *evidence);
extern bool has_usual_digits(const NumberStyle *style, const WrittenNumber *written);
extern Scale evident_scale(const NumberStyle *style, double number);

/* Many styles group five digits, but not four. */
static inline int
separator_for(int nwhole)
{
	return nwhole > GROUP_DIGITS + 1;
}

static inline char
usual_mark(const NumberStyle *style)
{
	return style->mark.text[0] == ',' ? ',' : '.';
}

#endif
