/*
 * identifiers.h
 *	  Scores unique combinations of fields by how much they look like an identifier.
 */
#ifndef COD3_IDENTIFIERS_H
#define COD3_IDENTIFIERS_H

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

typedef struct Identifier
{
	int size;
	Field *fields[MAX_KEY_SIZE]; /* in field order */
	const Field *group;			 /* whose members it identifies; NULL for rows */
	int64 rows;					 /* or members, that have all of the fields */
	int64 duplicates;

	double traits[NUM_TRAITS];

	/* These break ties. */
	double ownership;
	int nwordy;			/* how many fields mostly hold wordy strings */
	int nlabelled;		/* how many are marked like "code", which says less than "id" */
	double domain_size; /* how many combinations the fields' values could make */

	double score;
	bool selected;
} Identifier;

typedef struct IdentifierOptions
{
	double min_support;
	int max_size;
} IdentifierOptions;

extern bool field_has_key_type(const Field *field);
extern void identifier_score(Identifier *identifier, const Naming *const *namings,
							 const double *distinct);
extern void identifiers_rank(List *identifiers);
extern List *find_identifiers(Source *source, const IdentifierOptions *options);

#endif
