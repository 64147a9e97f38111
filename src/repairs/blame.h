/*
 * blame.h
 *	  Which side of a broken rule is the wrong one.
 */
#ifndef COD3_BLAME_H
#define COD3_BLAME_H

#include "repairs/predictions.h"

/* "number" is that of a rule.  Each leaves the row as it was. */
extern double left_side_credibility(const JudgedRow *judged, int number);
extern double other_objections(const JudgedRow *judged, int number);
extern bool is_unopposed_left_side(const JudgedRow *judged, int field);
extern double harm_from(JudgedRow *judged, int field, Code value);
extern bool blame_is_ambiguous(JudgedRow *judged, int number);
extern bool fits_another_group(JudgedRow *judged, int number);

#endif
