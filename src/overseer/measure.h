/*
 * measure.h
 *	  The exact count, sum, least and greatest of numbers that come and go.
 */
#ifndef COD3_MEASURE_H
#define COD3_MEASURE_H

#include "lib/stringinfo.h"
#include "utils/numeric.h"

/* Most numbers fit a fixed point, which is many times faster than a numeric. */
typedef struct Amount
{
	int128 fixed;
	Numeric numeric; /* or NULL, if it does fit */
} Amount;

/* All zero stands for no numbers. */
typedef struct Measure
{
	int64 count;
	int128 sum;
	int128 least;
	int128 greatest;
	int32 nleast; /* at least so many numbers equal "least"; 0 if none is fixed */
	int32 ngreatest;
	struct NumericPart *numeric; /* the same for the rest, or NULL */
} Measure;

extern Amount amount_of(Oid type, Datum value);

extern bool measure_add(MemoryContext context, Measure *measure, const Amount *amount,
						int64 copies);
extern void measure_merge(Measure *measure, const Measure *other);
extern void measure_empty(Measure *measure);
extern void measure_append_json(StringInfo json, const Measure *measure);

#endif
