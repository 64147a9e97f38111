/*
 * suggestion.h
 *	  A rule that is worth watching.
 */
#ifndef COD3_SUGGESTION_H
#define COD3_SUGGESTION_H

#include "nodes/pg_list.h"

/* It holds now under the default of "nulls".  All its SQL is independent of the settings. */
typedef struct Suggestion
{
	Oid relid;
	const char *name; /* unique in its table, and the same on each call */
	const char *kind;
	const char *rule;
	const char *filter; /* or NULL */
	double max_error;
	double confidence; /* from 0 to 1 */
	const char *reason;
	const char *statement; /* the constraint that would enforce it, or NULL */
} Suggestion;

typedef struct SuggestionList
{
	MemoryContext context; /* of the list, its members and their strings */
	List *members;
} SuggestionList;

struct History;

extern void add_suggestion(const struct History *history, Suggestion suggestion);
extern bool table_has_suggestion(const struct History *history, const char *name);

#endif
