/*
 * estimate_errors.h
 *	  How far the planner misjudges conditions on the fields of a rule.
 */
#ifndef COD3_ESTIMATE_ERRORS_H
#define COD3_ESTIMATE_ERRORS_H

#include "repairs/coded_table.h"

/*
 * The factors by which the estimate for "field = value AND ..." would come closer to the truth, as
 * geometric means over the rows that could supply the values.
 */
typedef struct EstimateGains
{
	double by_dependencies;
	double by_common_values; /* 1 if the list would be too short */
} EstimateGains;

typedef struct EstimateModel EstimateModel;

extern EstimateModel *estimate_model_create(CodedTable *table);
extern void estimate_model_free(EstimateModel *model);
extern EstimateGains estimate_gains(EstimateModel *model, const CodedRule *rule);
extern bool common_values_suffice(EstimateModel *model, const List *fields);

#endif
