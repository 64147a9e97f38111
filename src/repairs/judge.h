/*
 * judge.h
 *	  Decides which cells of a row are wrong, and what they should hold.
 */
#ifndef COD3_JUDGE_H
#define COD3_JUDGE_H

#include "repairs/classes.h"

#define DEFAULT_MIN_CONFIDENCE 0.5

typedef struct Suggestion
{
	int field;
	Code found;
	Code suggested;
	double confidence;
	const CodedRule *rule; /* that speaks most strongly for it */
} Suggestion;

typedef struct Judge Judge;

extern Judge *judge_create(const Rulebook *book, const Classes *classes, double min_confidence);
extern List *judge_row(Judge *judge, const Code *row, RowId number);

#endif
