/*
 * unique.h
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 */
#ifndef COD3_UNIQUE_H
#define COD3_UNIQUE_H

#include "schema/combination_counter.h"

/* The most columns that a search combines.  A declared key may have INDEX_MAX_KEYS. */
#define MAX_KEY_SIZE 8

extern List *find_unique_combinations(const UniqueRequest *request);

#endif
