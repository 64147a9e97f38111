/*
 * unique_word.h
 *	  Makes names that every format takes as they are.
 */
#ifndef COD3_UNIQUE_WORD_H
#define COD3_UNIQUE_WORD_H

#include "support/object_names.h"

extern char *plain_word(const char *text);
extern char *unique_word(NameSet *taken, const char *text);

#endif
