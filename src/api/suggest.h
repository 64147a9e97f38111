/*
 * suggest.h
 *	  The rows of cod3_suggest, which cod3_guard returns too.
 */
#ifndef COD3_API_SUGGEST_H
#define COD3_API_SUGGEST_H

#include "reports/result_row.h"
#include "suggest/suggestion.h"

#define SUGGESTION_WIDTH 9

extern void results_put_suggestion(Results *results, const Suggestion *suggestion);

#endif
