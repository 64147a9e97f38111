/*
 * search_validation.h
 *	  Asks the rows about a left side that no known agree set refutes, and keeps what they say.
 */
#ifndef COD3_SEARCH_VALIDATION_H
#define COD3_SEARCH_VALIDATION_H

#include "search_state.h"

/* The length of search->pairs. */
#define MAX_SAMPLE 1024

/* An agree set in a SetList whose entries are one word longer than a set. */
typedef struct LearntSet
{
	Witness witness;
	FieldWord set[];
} LearntSet;

extern void search_validate(ExactSearch *search, int depth, FieldWord *unrefuted);

/* For a shared search. */
extern void search_note_for_others(ExactSearch *search, const FieldWord *set, Witness witness);
extern void search_adopt_set(ExactSearch *search, int depth, const LearntSet *learnt);
extern void search_settle_doubts(ExactSearch *search);

#endif
