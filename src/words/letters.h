/*
 * letters.h
 *	  Reads a name as letters that are the same in either case, and with or without accents.
 */
#ifndef COD3_LETTERS_H
#define COD3_LETTERS_H

#include "mb/pg_wchar.h"

/* The rest of a longer name is ignored. */
#define MAX_LETTERS 256

typedef enum LetterSort
{
	LETTER_NONE, /* punctuation, or the end */
	LETTER_DIGIT,
	LETTER_UPPER,
	LETTER_LOWER,
	LETTER_UNCASED /* of a script such as Chinese or Arabic */
} LetterSort;

typedef struct Letter
{
	pg_wchar plain; /* the code point in lower case, without accents */
	LetterSort sort;
} Letter;

/* A letter whose code point is 0 follows the last one. */
typedef struct Letters
{
	Letter letters[MAX_LETTERS + 2];
} Letters;

extern void read_letters(const char *name, Letters *result);

#endif
