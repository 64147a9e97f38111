/*
 * constraint_trials.h
 *	  Finds out which proposed keys and references the rows of flat tables will satisfy.
 */
#ifndef COD3_CONSTRAINT_TRIALS_H
#define COD3_CONSTRAINT_TRIALS_H

#include "flatten/proposed_references.h"

extern void try_constraints(const FlatPlan *plan, List **keys, List **references);

#endif
