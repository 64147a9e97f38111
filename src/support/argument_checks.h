/*
 * argument_checks.h
 *	  Checks the value that a user gave for an argument or a setting, and names that in the error.
 */
#ifndef COD3_ARGUMENT_CHECKS_H
#define COD3_ARGUMENT_CHECKS_H

#include "nodes/pg_list.h"

extern void check_count(const char *name, int64 count, int64 min);
extern void check_share(const char *name, double share);
extern int check_choice(const char *name, const char *word, const char *const *choices);
extern List *check_names(const char *name, Datum array, bool may_be_empty);

#endif
