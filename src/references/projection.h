/*
 * projection.h
 *	  Makes of each row the values that are compared at the ends of references.
 */
#ifndef COD3_PROJECTION_H
#define COD3_PROJECTION_H

#include "references/comparison.h"

/* Some fields of a table, and each combination of their values in which none is missing. */
typedef struct Projection
{
	int size;
	ComparedField *fields;
	Subset subset; /* its field is in the group of the others, or in none */
} Projection;

/* Takes one of a projection's values. */
typedef void (*ProjectionSink)(void *arg, Projection *projection, Image value);

typedef struct Projector Projector;

extern bool projections_equal(const Projection *a, const Projection *b);
extern void projection_split_value(const Projection *projection, Image value, Image *parts);
extern Projector *projector_create(const Shape *shape, const List *projections, ProjectionSink sink,
								   void *arg);

/* A Visitor's operations, whose argument is the Projector. */
extern void projector_value(void *arg, Field *field, const Value *value);
extern void projector_end_row(void *arg);

#endif
