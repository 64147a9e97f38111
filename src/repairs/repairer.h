/*
 * repairer.h
 *	  Gives a row its repairs of the kinds that are wanted.
 */
#ifndef COD3_REPAIRER_H
#define COD3_REPAIRER_H

#include "repairs/suggester.h"

typedef struct RepairerOptions
{
	RepairModelOptions model;
	double min_confidence;
	RepairKinds kinds;
	bool for_arrivals; /* will it judge rows that the table does not have, and outlast the table? */
} RepairerOptions;

typedef struct Repairer Repairer;

extern bool wants_only_rules(const RuleChoice *choice, RepairKinds kinds);
extern Repairer *repairer_create(Budget *budget, CodedTable *table, const RepairerOptions *options);
extern const RepairModel *repairer_model(const Repairer *repairer);
extern void repairer_count(Repairer *repairer, const Code *row, int64 copies);
extern void repairer_forget_limits(Repairer *repairer);
extern List *repairer_suggest(Repairer *repairer, const Code *row, RowId number);

#endif
