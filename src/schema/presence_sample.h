/*
 * presence_sample.h
 *	  Which paths each row of a sample has, and its values of some fields.
 */
#ifndef COD3_PRESENCE_SAMPLE_H
#define COD3_PRESENCE_SAMPLE_H

#include "fields/coder.h"
#include "schema/shape.h"

/* A row's number within the sample. */
typedef uint16 SampledRow;

/* The rows that have something at a path.  A null or a placeholder such as "" is nothing. */
typedef struct Presence
{
	const PathNode *path;	 /* NULL for a key of a map, which has no path of its own */
	struct Presence *parent; /* NULL for a column */
	int number;				 /* its place in the sample's list */
	bool is_leaf;
	SampledRow *rows; /* ascending */
	int nrows;
	Size capacity;
} Presence;

/* The values of a field that lies outside of arrays and maps. */
typedef struct SampledField
{
	Field *field;
	Coder *coder;
	Code *codes; /* by row, with NULL_CODE for nothing; NULL if the values are long or many */
	SpellingTally spellings; /* of its distinct values */
} SampledField;

typedef struct PresenceSample
{
	int nrows;
	List *presences; /* each after its parent */
	List *fields;	 /* SampledField */
} PresenceSample;

extern Coder *coder_for_field(Budget *budget, const Field *field);
extern PresenceSample sample_presence(Shape *shape, const List *fields, Budget *budget);

#endif
