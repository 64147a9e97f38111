/*
 * sketch.h
 *	  Sums up the hashes of a field's values in bounded memory.
 */
#ifndef COD3_KEYS_SKETCH_H
#define COD3_KEYS_SKETCH_H

#include "references/tape.h"

/* Nothing in it depends on the order of the values, and for few values it is exact. */
typedef struct Summary
{
	double distinct;
	double uniqueness; /* distinct values for each value */

	/* A fair sample of the distinct values: all hashes up to the limit, ascending. */
	uint64 *sample;
	int nsample;
	uint64 sample_limit;

	Tape *all; /* every hash, if the field is nearly unique and that was asked for; else NULL */
} Summary;

/* What a key's uniqueness must seem to be.  It is measured exactly later. */
#define NEARLY_UNIQUE 0.97

typedef struct Sketch Sketch;

/* The sketch lies in the first budget, and its summary in the second.  "tapes" may be NULL. */
extern Sketch *sketch_create(Budget *scratch, Budget *lasting, LogicalTapeSet *tapes);
extern void sketch_add(Sketch *sketch, uint64 hash);
extern Summary sketch_finish(Sketch *sketch);
extern double summary_containment(const Summary *part, const Summary *whole);

#endif
