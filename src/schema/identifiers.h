/*
 * identifiers.h
 *	  Finds the identifiers of a relation's rows, and of the members of its arrays and maps.
 */
#ifndef COD3_IDENTIFIERS_H
#define COD3_IDENTIFIERS_H

#include "schema/identifier_score.h"

typedef struct IdentifierOptions
{
	double min_support;
	int max_size;
} IdentifierOptions;

extern List *find_identifiers(Source *source, const IdentifierOptions *options);

#endif
