/*
 * equivalence_classes.h
 *	  Bleach's equivalence classes: the cells of a field that its rules together make equal.
 */
#ifndef COD3_EQUIVALENCE_CLASSES_H
#define COD3_EQUIVALENCE_CLASSES_H

#include "repairs/repair_model.h"

typedef struct EquivalenceClasses EquivalenceClasses;

extern EquivalenceClasses *classes_create(CodedTable *table, const RepairModel *model);
extern Vote classes_vote(const EquivalenceClasses *classes, int field, RowId row);

#endif
