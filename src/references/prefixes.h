/*
 * prefixes.h
 *	  Finds the constant prefixes behind which a field may hold the values of a key.
 */
#ifndef COD3_PREFIXES_H
#define COD3_PREFIXES_H

#include "references/reference.h"

typedef struct Prefix
{
	const char *text;
	Words name;	  /* its last part, which may name a table */
	double share; /* of the field's distinct values */

	/* What follows it in the sampled values. */
	ValueSpread spread;
	SampledValue *rests;
	int nrests;
} Prefix;

extern List *list_prefixes(Budget *budget, Vocabulary *vocabulary, const Attribute *attribute);

#endif
