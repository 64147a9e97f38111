/*
 * text_form.h
 *	  What a string looks like, apart from its letters and digits.
 *
 * A string is words of letters and digits with punctuation between them.  Its outline is that
 * punctuation, so "DE-10115" has the outline "w-w".  A word's form is its runs of capitals, small
 * letters, digits and characters beyond ASCII, or if it has many runs only which of those it has.
 */
#ifndef COD3_TEXT_FORM_H
#define COD3_TEXT_FORM_H

#include "fields/image.h"

/* What is longer, or has more words, or more that are only letters before a space, is prose. */
#define MAX_FORM_TEXT 80
#define MAX_FORM_WORDS 12
#define MAX_PLAIN_WORDS 2

/* These suffice for AB123CD, and for the 31T10 in a time. */
#define MAX_RUNS 3

#define OUTLINE_WORD 'w'

/* Bits of a set. */
typedef enum CharacterClass
{
	CLASS_DIGIT = 1 << 0,
	CLASS_CAPITAL = 1 << 1,
	CLASS_SMALL = 1 << 2,
	CLASS_BEYOND_ASCII = 1 << 3,
	CLASS_BEYOND_HEX = 1 << 4 /* besides one of the last three */
} CharacterClass;

#define ALL_CLASSES ((1 << 5) - 1)
#define RUN_CLASSES (ALL_CLASSES & ~CLASS_BEYOND_HEX)

/*
 * A byte of classes and a byte of length in characters for each run, the last in the lowest bits,
 * and in the highest the same for the whole word.  The runs are zero if there are too many.
 */
typedef uint64 WordForm;

#define RUN_BITS 16

typedef struct TextForm
{
	char outline[MAX_FORM_TEXT];
	int outline_length;
	WordForm words[MAX_FORM_WORDS];
	int nwords;
} TextForm;

extern bool read_text_form(Image text, TextForm *form);

/* Runs are numbered from the last.  One that the form lacks has no class. */
static inline int
class_of_run(WordForm form, int run)
{
	return (uint8) (form >> (run * RUN_BITS + BITS_PER_BYTE));
}

static inline int
length_of_run(WordForm form, int run)
{
	return (uint8) (form >> (run * RUN_BITS));
}

static inline int
word_classes(WordForm form)
{
	return class_of_run(form, MAX_RUNS);
}

static inline int
word_length(WordForm form)
{
	return length_of_run(form, MAX_RUNS);
}

#endif
