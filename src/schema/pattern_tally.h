/*
 * pattern_tally.h
 *	  Counts a field's strings by what they look like.
 */
#ifndef COD3_PATTERN_TALLY_H
#define COD3_PATTERN_TALLY_H

#include "nodes/pg_list.h"

#include "fields/dictionary.h"
#include "schema/text_form.h"

/* Addresses have too many outlines, so each sort counts as one, with no words. */
#define EMAIL_ADDRESS "e"
#define WEB_ADDRESS "u"

typedef struct PatternTally PatternTally;

/* It lasts until the tally changes. */
typedef struct CommonOutline
{
	Image outline;
	int64 strings;
	Code code;
} CommonOutline;

/* A form at one place, and how many strings have it. */
typedef struct FormCount
{
	WordForm form;
	int64 count;
} FormCount;

extern int64 nearly_all_of(int64 values);

extern PatternTally *pattern_tally_create(Budget *budget);
extern void pattern_tally_expect(PatternTally *tally, int64 values);
extern void pattern_tally_limit(PatternTally *tally);
extern bool pattern_tally_restart(PatternTally *tally);
extern void pattern_tally_free(PatternTally *tally);
extern void pattern_tally_add(PatternTally *tally, Image text, bool is_cut, int64 copies);

extern CommonOutline pattern_tally_commonest(const PatternTally *tally);
extern List *pattern_tally_forms(const PatternTally *tally, const CommonOutline *outline,
								 int place);

#endif
