/*
 * answer_grouping.h
 *	  Lists by left side an answer that is kept by right side.
 */
#ifndef COD3_ANSWER_GROUPING_H
#define COD3_ANSWER_GROUPING_H

#include "rows/answer.h"

extern SetList answer_group(Budget *budget, const Answer *answer);

#endif
