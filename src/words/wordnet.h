/*
 * wordnet.h
 *	  Looks words up in the files of WordNet 3, and measures how close two nouns are.
 *
 * This is plain C over bytes that the caller has read.  Damaged files give poor answers, but
 * never a read out of bounds or unbounded work.
 */
#ifndef COD3_WORDNET_H
#define COD3_WORDNET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum WordNetFile
{
	WORDNET_NOUNS,		/* index.noun */
	WORDNET_SYNSETS,	/* data.noun */
	WORDNET_PLURALS,	/* noun.exc */
	WORDNET_VERBS,		/* index.verb */
	WORDNET_ADJECTIVES, /* index.adj */
	NUM_WORDNET_FILES
} WordNetFile;

/* Bytes from "at" up to "end". */
typedef struct TextSpan
{
	const char *at;
	const char *end;
} TextSpan;

typedef struct WordNet
{
	TextSpan files[NUM_WORDNET_FILES];
} WordNet;

#define MAX_CONCEPTS 64

/* A synset that one of a noun's senses is, or is a kind of. */
typedef struct Concept
{
	uint32_t synset;
	uint8_t distance; /* from the nearest of the senses */
	uint8_t depth;	  /* 1 for a root */
} Concept;

typedef struct Meaning
{
	int count;
	Concept concepts[MAX_CONCEPTS]; /* in order of synset */
} Meaning;

/* Words are in lower case. */
extern bool wordnet_lists(const WordNet *wordnet, WordNetFile file, const char *word);
extern TextSpan wordnet_irregular_singular(const WordNet *wordnet, const char *word);
extern void wordnet_meaning(const WordNet *wordnet, const char *noun, Meaning *meaning);
extern bool wordnet_is_person(const WordNet *wordnet, const char *noun);
extern double wu_palmer_similarity(const Meaning *a, const Meaning *b);

#endif
