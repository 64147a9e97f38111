/*
 * spelling.h
 *	  Tells a misspelling from a different word.
 */
#ifndef COD3_SPELLING_H
#define COD3_SPELLING_H

extern double misspelling(const char *found, const char *intended, bool recurs);

#endif
