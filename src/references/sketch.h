/*
 * sketch.h
 *	  Sums up the hashes of a field's values in bounded memory.
 */
#ifndef COD3_SKETCH_H
#define COD3_SKETCH_H

#include "fields/dictionary.h"
#include "references/value_hash.h"
#include "spill/record_spool.h"

#define MAX_SAMPLED_VALUES 96

typedef struct SampledValue
{
	uint64 hash;
	int64 count;
	int64 integer;
	const char *text; /* or NULL, as in a HashedValue */
	bool is_integer;
} SampledValue;

typedef struct HashLookup
{
	bool (*has)(const void *arg, uint64 hash);
	const void *arg;
} HashLookup;

/* Nothing in it depends on the order of the values, and for few values it is exact. */
typedef struct SketchSummary
{
	double distinct;
	double uniqueness; /* distinct values for each value */
	bool needs_all;	   /* does it repeat so little that others' values may be looked up in it? */

	/* A fair sample of the distinct values: all hashes up to the limit, ascending. */
	uint64 *sample;
	int nsample;
	uint64 sample_limit;

	/* The values of the first of those hashes. */
	SampledValue *values;
	int nvalues;

	/* Every hash, if the field repeats little and that was asked for; else NULL. */
	RecordSpool *all;
	HashLookup lookup; /* what a monitor has in place of those; else all zero */
} SketchSummary;

typedef struct Sketch Sketch;

/* The sketch lies in the first budget, and its summary in the second.  "spool_file" may be NULL. */
extern Sketch *sketch_create(Budget *scratch, Budget *lasting, ByteFile *spool_file);
extern void sketch_add(Sketch *sketch, const HashedValue *value);
extern SketchSummary sketch_finish(Sketch *sketch);
extern double summary_containment(const SketchSummary *part, const SketchSummary *whole);

/* For one who has counted the values already, and adds only those that the sketch wants. */
extern Sketch *sketch_resume(Budget *scratch, Budget *lasting, int halvings, int64 nvalues);
extern bool sketch_wants(const Sketch *sketch, uint64 hash);
extern void sketch_add_sampled(Sketch *sketch, const HashedValue *value, int64 copies);
extern int sketch_halvings(const Sketch *sketch);

#endif
