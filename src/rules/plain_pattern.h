/*
 * plain_pattern.h
 *	  Recognizes most strings that match a simple regular expression, without the server's engine.
 */
#ifndef COD3_PLAIN_PATTERN_H
#define COD3_PLAIN_PATTERN_H

#include "fields/dictionary.h"

typedef struct PlainPattern PlainPattern;

extern PlainPattern *plain_pattern_read(Budget *budget, const char *regex);
extern bool plain_pattern_surely_matches(const PlainPattern *pattern, Image text);

#endif
