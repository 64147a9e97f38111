/*
 * sides.h
 *	  The second pass over a table: writes to tape the values of each side of each reference.
 */
#ifndef COD3_KEYS_SIDES_H
#define COD3_KEYS_SIDES_H

#include "references/comparison.h"

/* How one field of a side is read. */
typedef struct Operand
{
	Attribute *attribute;
	Comparison comparison;
	Coder *coder; /* for COMPARE_BY_TYPE */
} Operand;

/* Some fields of a table, and each combination of their values in which none is NULL. */
typedef struct Side
{
	int size;
	Operand operands[MAX_KEY_SIZE];
	Tape *tape;
} Side;

extern void record_sides(Collection *collection, const List *sides);

#endif
