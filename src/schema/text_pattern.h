/*
 * text_pattern.h
 *	  Finds a regular expression that nearly all of a field's strings match.
 */
#ifndef COD3_TEXT_PATTERN_H
#define COD3_TEXT_PATTERN_H

#include "schema/pattern_tally.h"

/* What is known of the field besides what was tallied.  The first two leave out placeholders. */
typedef struct PatternRequest
{
	int64 values;
	int64 distinct;
	int64 placeholders; /* among the strings that were tallied, such as "0" among times */
	Image prefix;		/* that all of the strings begin with */
	bool is_padded;		/* may spaces follow each, as in char(n)? */

	/* These are for a pattern that later strings must match too. */
	double min_share;	  /* of the values that it must match, if nearly all are not enough */
	bool has_free_digits; /* may its numbers gain digits, as a counter's do? */
} PatternRequest;

extern char *pattern_tally_choose(const PatternTally *tally, const PatternRequest *request);

#endif
