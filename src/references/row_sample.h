/*
 * row_sample.h
 *	  Finds the fields that repeat a key, or link rows into a tree, in a sample of a table's rows.
 */
#ifndef COD3_ROW_SAMPLE_H
#define COD3_ROW_SAMPLE_H

#include "references/collection.h"

/* Some of a table's rows, as hashes.  It lasts only until the table's keys are chosen. */
typedef struct RowSample
{
	Budget *budget;
	uint32 nrows;
	uint32 **hashes; /* by attribute, or NULL for it; then by row, with 0 for no value */
} RowSample;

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
