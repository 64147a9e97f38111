/*
 * oracle.h
 *	  Minimal dependencies and keys by brute force, straight from their definitions.
 */
#ifndef COD3_TEST_ORACLE_H
#define COD3_TEST_ORACLE_H

#include "engine/engine.h"

typedef struct Table
{
	int nfields;
	int nrows;
	Code *values; /* row after row; NULL_CODE is NULL */
} Table;

static inline Code *
table_row(const Table *table, int row)
{
	return table->values + (size_t) row * table->nfields;
}

/* Fills expected[rhs] for each field and last for the keys, in the engine's order. */
extern void oracle_solve(Runtime *runtime, const Table *table, const EngineOptions *options,
						 SetList *expected);

#endif
