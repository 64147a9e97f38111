/*
 * text_pattern.h
 *	  Finds a regular expression that nearly all of a field's strings match.
 */
#ifndef COD3_TEXT_PATTERN_H
#define COD3_TEXT_PATTERN_H

#include "fields/image.h"
#include "support/budget.h"

typedef struct PatternTally PatternTally;

/* What is known of the field's values, placeholders aside, besides what was tallied. */
typedef struct PatternRequest
{
	int64 values;
	int64 distinct;
	Image prefix;	/* that all of the strings begin with */
	bool is_padded; /* may spaces follow each, as in char(n)? */
} PatternRequest;

extern PatternTally *pattern_tally_create(Budget *budget);
extern void pattern_tally_free(PatternTally *tally);
extern void pattern_tally_add(PatternTally *tally, Image text, bool is_cut, int64 copies);
extern char *pattern_tally_choose(const PatternTally *tally, const PatternRequest *request);

#endif
