/*
 * cleaner.h
 *	  The stage of a monitor that logs repairs for the rows that arrive.
 */
#ifndef COD3_CLEANER_H
#define COD3_CLEANER_H

#include "worker/stage.h"

extern Stage *cleaner_create(Budget *budget, Scope *scope, Relation rel,
							 const Definition *definition);
extern List *cleaner_standard_rules(Relation rel, const List *rules);
extern void cleaner_check_rules(Relation rel, const Definition *definition);
extern char *cleaner_rename_column(char *rule, const char *old_name, char *new_name);

#endif
