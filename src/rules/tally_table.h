/*
 * tally_table.h
 *	  Tallies with their values in place of codes, as they pass between memory and temporary files.
 */
#ifndef COD3_TALLY_TABLE_H
#define COD3_TALLY_TABLE_H

#include "fields/coder.h"
#include "rules/group_counter.h"

/* What the tallies of one rule have in common. */
typedef struct TallyShape
{
	CodedRule rule; /* the fields of its left side come first, and then any other */
	NullsReading nulls;
	int nfields;
	Coder **models; /* by field, a coder that says which values are equal, and holds none */
} TallyShape;

/* Some rows that agree on all fields.  Other tallies may have the same values. */
typedef struct Tally
{
	int64 rows;
	int64 number;		/* grows with the place of its first row; 0 if the order does not matter */
	ValueImage *values; /* by field; a NULL has no bytes */
} Tally;

/* Tallies in memory, where those with equal values are one. */
typedef struct TallyTable
{
	Budget *budget; /* of its own */
	const TallyShape *shape;
	Coder **coders;
	GroupCounter *counter;
	Code *codes;	/* of one tally */
	int64 *numbers; /* by the counter's tally, if the order matters */
	Size numbers_capacity;
	Size size_seen; /* see budget_has_grown */

	/* See tally_table_get. */
	Tally tally;
	uint64 *words;
} TallyTable;

extern TallyTable *tally_table_create(Budget *budget, const TallyShape *shape);
extern Code tally_table_add(TallyTable *table, const Tally *tally);
extern void tally_table_freeze(TallyTable *table);
extern Tally *tally_table_get(TallyTable *table, Code tally);

extern void tally_write(StringInfo bytes, const TallyShape *shape, const Tally *tally);
extern void tally_read(Tally *tally, const TallyShape *shape, const char *bytes);
extern uint32 tally_hash(const TallyShape *shape, const Tally *tally, int first, int end);
extern ValueImage aligned_image(ValueImage value);

#endif
