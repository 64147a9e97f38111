/*
 * lookup_plan.h
 *	  Decides which fields belong in lookup tables, and under which keys.
 */
#ifndef COD3_LOOKUP_PLAN_H
#define COD3_LOOKUP_PLAN_H

#include "repairs/coded_reading.h"
#include "repairs/rule_ranking.h"

/* Fields are given by their numbers in the coded table. */
typedef struct Lookup
{
	List *key;
	List *dependents; /* in no other Lookup, except as its key */
	double merit;	  /* of the best of its rules */
} Lookup;

typedef struct LookupOptions
{
	List *fields;	  /* that may take part */
	double max_error; /* of a rule */
	double max_share; /* a lookup table's rows, as a share of those that it is split from */
} LookupOptions;

extern RuleRanking rank_design_rules(CodedTable *table, double max_error);
extern List *plan_lookups(CodedTable *table, const CodedReading *reading,
						  const RuleRanking *ranking, const LookupOptions *options);

#endif
