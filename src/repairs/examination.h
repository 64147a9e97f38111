/*
 * examination.h
 *	  Judges all rows of a source in one go.
 */
#ifndef COD3_EXAMINATION_H
#define COD3_EXAMINATION_H

#include "repairs/locator.h"

/* Gets each row in turn, with the kept values as its key, in a context that is then reset. */
typedef void (*RowVisitor)(void *arg, const Patient *patient, const bool *nulls);

typedef struct Examination
{
	Source *source;
	RuleChoice choice;
	double min_confidence;
	int first_kept; /* the extras from this position on are handed back with each row */

	RowVisitor preview; /* if set, gets all rows first, without suggestions */
	RowVisitor visit;
	void *arg;
} Examination;

extern void examine(const Examination *examination);

#endif
