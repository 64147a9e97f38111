/*
 * cleaner.c
 *	  The stage of a monitor that logs repairs for the rows that arrive.
 */
#include "compat.h"

#include "monitor/cleaner.h"

Stage *
cleaner_create(Budget *budget, Scope *scope, Relation rel, const Definition *definition)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cleaning is not supported"),
			errhint("Leave out \"clean\"."));
}

/* Checks "clean_rules", and returns them as they are to be stored. */
List *
cleaner_standard_rules(Relation rel, const List *rules)
{
	return list_copy(rules);
}

/* One of those rules, after a column's renaming. */
char *
cleaner_rename_column(char *rule, const char *old_name, char *new_name)
{
	return rule;
}
