/*
 * word_likeness.h
 *	  Measures how alike two words are in spelling.
 */
#ifndef COD3_WORD_LIKENESS_H
#define COD3_WORD_LIKENESS_H

#include "mb/pg_wchar.h"

/* In bytes of UTF-8.  The rest of a longer word is ignored. */
#define MAX_WORD_LENGTH 48

/* Nearly any two letters are in WordNet, or begin some word. */
#define MIN_WORD_LENGTH 3

typedef struct SpelledWord
{
	const pg_wchar *letters;
	int length;
	bool is_known; /* to WordNet */
} SpelledWord;

extern float spelling_similarity(const SpelledWord *referring, const SpelledWord *other);

#endif
