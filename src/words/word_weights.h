/*
 * word_weights.h
 *	  The thresholds and weights by which words and names are compared.
 */
#ifndef COD3_WORD_WEIGHTS_H
#define COD3_WORD_WEIGHTS_H

/*
 * The same word, and the same name, count 1.  The order of the weights below matters more than
 * their values, which were chosen on the data that docs/measurements.md lists.
 */

/* A misspelling may change one letter in five.  More would make short words all alike. */
#define MIN_EDIT_SIMILARITY 0.8

/* An abbreviation is less sure than the word, and one that leaves letters out is least sure. */
#define TRUNCATION_SIMILARITY 0.85f /* cust, customer; also the most for a misspelling */
#define CONTRACTION_SIMILARITY 0.7f /* dept, department */

/* The end of a compound says what it is, as the last word of a name does; see ROLE_ADDED. */
#define COMPOUND_SIMILARITY 0.8f /* zielflughafen, flughafen */

/* Loosely related nouns score high by Wu and Palmer, so only those near 1 count as synonyms. */
#define MIN_WU_PALMER 0.93

/* A synonym counts for less than a truncation, since a word has many senses. */
#define SYNONYM_WEIGHT 0.72

/*
 * The strength of a match in which one name has all of the other's words and more.  The last
 * word is what a name is about: a billing_address is an address, and an address_type is not.
 */
#define ROLE_ADDED 0.8			/* billing_address to address */
#define HEAD_ADDED 0.65			/* address_type to address */
#define QUALIFIER_LEFT_OUT 0.75 /* category to product_category */
#define HEAD_LEFT_OUT 0.4		/* product to product_category */

/* Names that each have words of their own get only this share of their fuzzy-token similarity. */
#define PARTLY_SHARED 0.8

#endif
