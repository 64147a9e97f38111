/*
 * dictionary_kind.h
 *	  The ways in which a dictionary can tell its values apart.
 */
#ifndef COD3_DICTIONARY_KIND_H
#define COD3_DICTIONARY_KIND_H

#include "fields/image.h"

/*
 * Compares two values, returning 0 if they are equal.  Only a sorted dictionary needs the sign.
 * Stored images are MAXALIGNed.
 */
typedef int (*ImageComparator)(void *arg, Image a, Image b);

typedef enum DictionaryKind
{
	DICTIONARY_WORDS,  /* 64-bit words, equal if identical */
	DICTIONARY_HASHED, /* images with a hash, equal if identical or if a comparator says so */
	DICTIONARY_SORTED  /* images that have a comparator but no hash */
} DictionaryKind;

typedef struct Dictionary Dictionary;

#endif
