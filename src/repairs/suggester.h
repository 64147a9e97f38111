/*
 * suggester.h
 *	  Decides which cells of a row are wrong, and what they should hold.
 */
#ifndef COD3_SUGGESTER_H
#define COD3_SUGGESTER_H

#include "repairs/equivalence_classes.h"
#include "repairs/repair_weights.h"

typedef struct Suggestion
{
	int field;
	Code found;
	Code suggested;
	double confidence;
	const CodedRule *rule; /* the one that gives it the most weight */
} Suggestion;

typedef struct Suggester Suggester;

extern Suggester *suggester_create(const RepairModel *model, const EquivalenceClasses *classes,
								   double min_confidence);
extern List *suggest_for_row(Suggester *suggester, const Code *row, RowId number);

#endif
