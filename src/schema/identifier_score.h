/*
 * identifier_score.h
 *	  Scores unique combinations of fields by how much they look like an identifier.
 */
#ifndef COD3_IDENTIFIER_SCORE_H
#define COD3_IDENTIFIER_SCORE_H

#include "schema/field_naming.h"
#include "schema/unique.h"

/* The five scores of IRIS-DS, each from 0 to 1. */
typedef enum Trait
{
	TRAIT_CARDINALITY,
	TRAIT_NAME,
	TRAIT_DEPTH,
	TRAIT_TYPE,
	TRAIT_LENGTH,
	NUM_TRAITS
} Trait;

/*
 * From this ownership on, a field is named after its table, as "id" and customer_id are in
 * customers.
 */
#define MIN_OWN_NAME 0.7

/* What the rows that share an identifier's values are. */
typedef enum Repeats
{
	REPEATS_STRAY,	 /* none, or so few that they are mistakes */
	REPEATS_COPIES,	 /* the same record, loaded again */
	REPEATS_VERSIONS /* records that differ */
} Repeats;

typedef enum Declaration
{
	NOT_DECLARED,
	DECLARED_UNIQUE,
	DECLARED_PRIMARY
} Declaration;

typedef struct Identifier
{
	int size;					   /* above MAX_KEY_SIZE only if it is declared */
	Field *fields[INDEX_MAX_KEYS]; /* in field order */
	const Field *group;			   /* whose members it identifies; NULL for rows */
	int64 rows;					   /* or members, that have all of the fields */
	int64 duplicates;
	double expected_pairs; /* as in a Combination */
	Repeats repeats;
	Declaration declared;
	bool
		follows_other_columns; /* does it leave out the first column that could be part of a key? */
	bool is_side_of_link;	   /* is it one of the two fields that a link table consists of? */
	const struct Identifier *completes; /* the one whose duplicates it tells apart, or NULL */

	/* identifier_score sets the rest. */
	double traits[NUM_TRAITS];
	bool has_amount;

	/* These break ties. */
	double ownership;
	int nwordy;			/* how many fields mostly hold wordy strings */
	int nlabelled;		/* how many are marked like "code", which says less than "id" */
	double domain_size; /* how many combinations the fields' values could make */

	double score;
	bool selected; /* set by identifiers_rank */
} Identifier;

extern bool field_has_key_type(const Field *field);
extern void identifier_score(Identifier *identifier, const Naming *const *namings,
							 const double *distinct);
extern bool identifier_is_measure(const Identifier *identifier);
extern void identifiers_sort(List *identifiers);
extern void identifiers_rank(List *identifiers);

#endif
