/*
 * lookup_rule.h
 *	  Judges whether a key determines a field by design, and which of two fields is the key.
 */
#ifndef COD3_LOOKUP_RULE_H
#define COD3_LOOKUP_RULE_H

#include "design/key_aptitude.h"
#include "design/key_groups.h"

typedef struct LookupOptions
{
	List *fields;	  /* that may take part */
	List *fixed;	  /* those of them that must stay where they are */
	double max_error; /* of a rule */
	double max_share; /* a lookup table's rows, as a share of those that it is split from */
	bool single_keys; /* are composite ones not to be sought? */
	bool is_lossless; /* does a row break a rule if it has the dependent but not the key? */
} LookupOptions;

/* What stays the same throughout a plan. */
typedef struct LookupPlanner
{
	const LookupOptions *options;
	KeyJudge *judge;
	double max_exceptions; /* of a rule, in rows of the coded table */
	double max_rate;	   /* of its disagreement, among the rows that repeat a key */
} LookupPlanner;

/* A rule that holds, and that the rows bear out. */
typedef struct Dependent
{
	int field;
	int64 exceptions;
	double merit;
	bool is_sure; /* is it evidence enough for a lookup table by itself? */
} Dependent;

extern double lookup_rule_max_removals(const LookupPlanner *planner, const KeyGroups *groups);
extern bool lookup_rule_holds(const LookupPlanner *planner, const KeyGroups *groups, int field,
							  LookupFit *fit);
extern Dependent *judge_lookup_rule(const LookupPlanner *planner, KeyGroups *groups, int field,
									double ntried);
extern bool rules_justify_lookup(const LookupPlanner *planner, const KeyGroups *groups,
								 const List *dependents);
extern bool is_better_key(const LookupPlanner *planner, const EntityTable *table, int field,
						  int rival);
extern bool is_alias_of_key(const LookupPlanner *planner, const KeyGroups *groups, int field);

#endif
