/*
 * table_rules.h
 *	  Finds the suggestions for one table, within the call's memory.
 */
#ifndef COD3_TABLE_RULES_H
#define COD3_TABLE_RULES_H

#include "suggest/history.h"

extern List *suggest_for_table(SurveyedTable *table, const Budget *parent);

#endif
