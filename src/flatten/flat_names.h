/*
 * flat_names.h
 *	  Names flat relations and their columns.
 */
#ifndef COD3_FLAT_NAMES_H
#define COD3_FLAT_NAMES_H

#include "flatten/flat_relation.h"

extern NameSet *source_column_names(const FlatPlan *plan);
extern void name_relation(const FlatPlan *plan, FlatRelation *relation);
extern void name_columns(const FlatPlan *plan, const FlatRelation *relation);
extern char *name_key_column(const FlatPlan *plan, const FlatRelation *relation,
							 const FlatColumn *text);

#endif
