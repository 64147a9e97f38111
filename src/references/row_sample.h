/*
 * row_sample.h
 *	  Finds the fields that repeat a key, or link rows into a tree, in a sample of a table's rows.
 */
#ifndef COD3_ROW_SAMPLE_H
#define COD3_ROW_SAMPLE_H

#include "common/pg_prng.h"

#include "references/collection.h"

#define RUN_LENGTH 64

/* So many fields of documents are sampled however rare they are. */
#define MIN_SAMPLED_FIELDS 64

/* Some of a table's rows, as hashes.  It lasts only until the table's keys are chosen. */
typedef struct RowSample
{
	Budget *budget;
	uint32 nrows;
	uint32 **hashes; /* by attribute, or NULL for it; then by row, with 0 for no value */
} RowSample;

/* Goes through a table's rows, and finds each one's place in the sample. */
typedef struct SampleCursor
{
	int64 nrows; /* that have been passed */
	int64 place; /* of the next, or -1 */
	pg_prng_state random;
} SampleCursor;

extern SampleCursor sample_cursor_begin(void);
extern bool sample_cursor_advance(SampleCursor *cursor);
extern uint32 row_sample_size(int64 nrows);

extern CodedColumn row_sample_codes(const RowSample *sample, const uint32 *hashes,
									Dictionary *dictionary);
extern void find_equal_fields(const RowSample *sample, Attribute *part);
extern void find_hierarchies(const RowSample *sample, const Attribute *key);

/* A small natural number stands for itself, plus one, so that such keys keep their order. */
#define FIRST_SCRAMBLED 0x80000000U

static inline uint32
row_sample_hash(const HashedValue *value)
{
	return value->is_integer && (uint64) value->integer < FIRST_SCRAMBLED - 1
			   ? (uint32) value->integer + 1
			   : (uint32) value->hash | FIRST_SCRAMBLED;
}

#endif
