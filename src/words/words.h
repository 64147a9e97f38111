/*
 * words.h
 *	  Splits names into words, and compares words by spelling and by meaning.
 */
#ifndef COD3_WORDS_H
#define COD3_WORDS_H

#include "fields/dictionary.h"

/* A word in lower case and in the singular, as its number in a vocabulary; 0 for none. */
typedef Code Word;

#define MAX_WORDS 8

typedef enum WordRole
{
	ROLE_CONTENT,
	ROLE_LABEL,		 /* "code", "no": marks an identifier, but also much else */
	ROLE_KEY,		 /* "id", "key": marks an identifier or a reference */
	ROLE_PREPOSITION /* "by", "to": at the end of a name, marks a reference */
} WordRole;

typedef struct Words
{
	int count;
	Word words[MAX_WORDS];
	bool plural; /* as split: was the last word that is no number a plural? */
} Words;

/* Each from 0 to 1, and 0 below the point at which it says anything. */
typedef struct WordSimilarity
{
	float spelling;
	float meaning;
} WordSimilarity;

typedef struct Vocabulary Vocabulary;

extern Vocabulary *vocabulary_create(Budget *budget, bool wants_synonyms);
extern Words vocabulary_split(Vocabulary *vocabulary, const char *name);
extern const char *word_text(const Vocabulary *vocabulary, Word word);
extern WordRole word_role(const Vocabulary *vocabulary, Word word);
extern bool word_is_among(const Vocabulary *vocabulary, Word word, const char *const *list);
extern bool word_is_person(const Vocabulary *vocabulary, Word word);
extern WordSimilarity word_similarity(Vocabulary *vocabulary, Word a, Word b);

#endif
