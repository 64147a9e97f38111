/*
 * suggestion.c
 *	  Collects a table's suggestions, and names them.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"

#include "suggest/history.h"
#include "suggest/suggestion.h"
#include "support/flat_copy.h"

/* A space and eight hexadecimal digits. */
#define HASH_LENGTH 9

/* A name that is cut ends in a hash of it all, so that it does not depend on what else is there. */
static const char *
fit_name(const char *name)
{
	int length = (int) strlen(name);

	if (length < NAMEDATALEN)
		return name;
	return psprintf("%.*s %08x", pg_mbcliplen(name, length, NAMEDATALEN - 1 - HASH_LENGTH), name,
					hash_bytes((const unsigned char *) name, length));
}

static bool
has_name(const List *suggestions, const char *name)
{
	ListCell *cell;

	foreach(cell, suggestions)
		if (strcmp(((const Suggestion *) lfirst(cell))->name, name) == 0)
			return true;
	return false;
}

/*
 * The caller leaves out the relation, and the filter and label of the history's kind.  Its name
 * says what the rule is about, as "total range" does, and has nothing that more rows could change.
 * A second suggestion of one name is dropped.  The strings must last until the table is done.
 */
void
add_suggestion(const History *history, Suggestion suggestion)
{
	suggestion.relid = RelationGetRelid(history->rel);
	if (history->filter != NULL)
	{
		suggestion.name = psprintf("%s: %s", history->label, suggestion.name);
		suggestion.filter = suggestion.filter == NULL
								? history->filter
								: psprintf("(%s) AND (%s)", history->filter, suggestion.filter);
	}
	suggestion.name = fit_name(suggestion.name);
	if (!has_name(*history->suggestions, suggestion.name))
		*history->suggestions = lappend(*history->suggestions, flat_copy(&suggestion));
}

/* Has a rule of that name been suggested for all of the table's rows? */
bool
table_has_suggestion(const History *history, const char *name)
{
	return has_name(*history->suggestions, fit_name(name));
}
