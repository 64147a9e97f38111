/*
 * gather_rules.h
 *	  Adds to a model the rules that are watched, or else suggested.
 */
#ifndef COD3_GATHER_RULES_H
#define COD3_GATHER_RULES_H

#include "export/model.h"

extern ModelRule *model_add_rule(const Model *model, ModelTable *table, ModelRule rule);
extern void gather_watches(const Model *model);
extern void gather_suggestions(const Model *model, List *relids);

#endif
