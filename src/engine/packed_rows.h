/*
 * packed_rows.h
 *	  Rows of at most 63 bytes, so that one vector instruction compares two of them.
 *
 * A field takes one, two or four bytes.  Comparing two rows gives a mask, with a bit for each byte
 * that is equal, and they agree on a field if the mask has all of its bits.  The last bit stands
 * for the row's identity, and is in no pair's mask.
 */
#ifndef COD3_PACKED_ROWS_H
#define COD3_PACKED_ROWS_H

#include "clusters.h"

#define MAX_PACKED_BYTES 63

typedef uint64_t ByteMask;

#define IDENTITY_BYTE ((ByteMask) 1 << MAX_PACKED_BYTES)

typedef struct PackedField
{
	int offset;
	int bytes;
	size_t ncodes; /* above every code */
} PackedField;

/* A layout holds no pointer, so that helpers can share it. */
typedef struct RowLayout
{
	int nfields;
	int row_bytes;
	bool distinct_nulls;
	ByteMask first_bytes; /* of all fields */
	ByteMask last_bytes;
	PackedField fields[MAX_PACKED_BYTES];
} RowLayout;

typedef struct PackedRows
{
	RowLayout layout;
	RowId nrows;
	uint8_t *bytes;
} PackedRows;

extern bool layout_add_field(RowLayout *layout, Code greatest);
extern ByteMask layout_bytes_of(const RowLayout *layout, FieldWord fields);
extern FieldWord layout_fields_of(const RowLayout *layout, ByteMask mask);
extern size_t layout_count_codes(const RowLayout *layout);
extern size_t layout_size(const RowLayout *layout, RowId nrows);

extern void packed_rows_append(PackedRows *rows, Code *const *columns, RowId count);
extern void packed_rows_gather(const PackedRows *rows, int field, const RowId *chosen, size_t count,
							   Code *codes);

/* The last bytes of the fields that lie wholly within a mask.  A carry runs through just those. */
static inline ByteMask
layout_whole_fields(const RowLayout *layout, ByteMask mask)
{
	return ((mask & ~layout->last_bytes) + layout->first_bytes) & mask & layout->last_bytes;
}

#endif
