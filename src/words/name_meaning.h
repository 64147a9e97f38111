/*
 * name_meaning.h
 *	  What the names of fields and tables say, and how alike they are.
 */
#ifndef COD3_NAME_MEANING_H
#define COD3_NAME_MEANING_H

#include "words/words.h"

/* Ways to read a field's name, each without its markers.  Any may have no words. */
typedef enum NameVariant
{
	VARIANT_WHOLE,
	VARIANT_UNPREFIXED, /* less a prefix that its neighbours share, as in O_CUSTKEY */
	VARIANT_NESTED,		/* after the name of the object around it, as in customer.id */
	NUM_VARIANTS
} NameVariant;

/* A field's name, and the facts about the field that bear on its meaning. */
typedef struct NameInContext
{
	const char *name;
	const char *outer_name; /* of the object around it, or NULL */
	bool is_member;			/* are its values the members of an array or a map of this name? */
	bool is_object_id;
	bool has_shared_prefix; /* do its neighbours begin as it does? */
} NameInContext;

/* What a field's name means.  A marker is a word such as "id" or "code". */
typedef struct Naming
{
	Words variants[NUM_VARIANTS];
	Word marker;   /* "id" in customer_id, or 0 */
	WordRole role; /* the marker's */
	bool prefixed; /* does VARIANT_UNPREFIXED differ from the whole? */
	bool affixed;  /* does it begin or end with an identifier's marker? */
	bool counts;   /* would a number of this name be a count, as "orders" or num_of_stock is? */
	bool personal; /* does it name who did something, as author_id and created_by do? */

	/* From 0 to 1: how far the name says that it identifies its own table's rows. */
	double ownership;
} Naming;

typedef struct NameSimilarity
{
	double syntactic; /* the fuzzy-token similarity */
	double semantic;  /* the best Wu-Palmer similarity of two different words */
	double strength;  /* from 0 to 1: how well the first name refers to the second */
	bool qualified;	  /* does the first have words that the second lacks? */
	bool partial;	  /* and the other way round? */
	bool other_head;  /* does the second lack the first's last word? */
	bool inexact;	  /* are some words only alike? */
} NameSimilarity;

extern Words name_table(Vocabulary *vocabulary, const char *name);
extern bool names_people(const Vocabulary *vocabulary, const Words *table);
extern bool names_persons(const Vocabulary *vocabulary, const Words *table);
extern Naming name_interpret(Vocabulary *vocabulary, const NameInContext *field,
							 const Words *table);
extern double name_ownership(Vocabulary *vocabulary, const Naming *naming, const Words *table);
extern bool words_have(const Words *words, Word word);
extern bool words_include(const Words *whole, const Words *part);
extern Words words_join(const Words *a, const Words *b);
extern NameSimilarity words_compare(Vocabulary *vocabulary, const Words *from, const Words *to);

/* What a field is called, or else the object around it, as customer.id is. */
static inline const Words *
naming_own_words(const Naming *naming)
{
	const Words *own = &naming->variants[VARIANT_UNPREFIXED];

	return own->count > 0 ? own : &naming->variants[VARIANT_NESTED];
}

#endif
