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

/* Gives some Fields a column each, with a row for every row or for every member of the group. */
typedef UniqueRequest (*FieldCoder)(const Shape *shape, const List *fields, const Field *group);

extern List *identifiers_of(const Shape *shape, const IdentifierOptions *options, FieldCoder coder);
extern List *identifiers_of_counts(const Shape *shape, const IdentifierOptions *options);
extern List *find_identifiers(Source *source, const IdentifierOptions *options);

#endif
