/*
 * suggester.h
 *	  Decides which cells of a row are wrong, and what they should hold.
 */
#ifndef COD3_SUGGESTER_H
#define COD3_SUGGESTER_H

#include "repairs/repair_model.h"
#include "repairs/repair_weights.h"
#include "rules/repair.h"

/* A value that no row has gets a code from the field's coder all the same. */
typedef struct Suggestion
{
	int field;
	Code found;
	Code suggested; /* NULL_CODE to suggest NULL */
	double confidence;
	const CodedRule *rule; /* the one that gives it the most weight, or NULL if it needs none */
	RepairKind kind;

	/* Another of the row's suggestions, without which this one would lose a value, or NULL. */
	struct Suggestion *needs;
	bool is_unlisted; /* it is made only as part of one that needs it */
} Suggestion;

typedef struct Suggester Suggester;

extern Suggester *suggester_create(const RepairModel *model, CodedTable *table, bool for_arrivals,
								   double min_confidence);
extern List *suggest_for_row(Suggester *suggester, const Code *row, RowId number);

#endif
