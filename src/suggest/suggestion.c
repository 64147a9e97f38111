/*
 * suggestion.c
 *	  Collects a table's suggestions, and names them.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"

#include "rules/rule.h"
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

/*
 * Has another suggestion its name, or does one already say as much of all the rows?  A rule that
 * judges rows as a whole says nothing of a part: one kind of row can stop while the table is fresh.
 */
static bool
is_redundant(const Suggestion *own, const List *others)
{
	bool covers_parts = rule_has_offenders(&(Rule){rule_kind_of(own->rule)});
	ListCell *cell;

	foreach(cell, others)
	{
		const Suggestion *other = lfirst(cell);

		if (strcmp(other->name, own->name) == 0 ||
			(covers_parts && other->filter == NULL && other->max_error <= own->max_error &&
			 strcmp(other->rule, own->rule) == 0))
			return true;
	}
	return false;
}

static Suggestion *
copy_suggestion(const Suggestion *original)
{
	Suggestion *copy = flat_copy(original);

	copy->name = pstrdup(original->name);
	copy->rule = pstrdup(original->rule);
	copy->reason = pstrdup(original->reason);
	copy->filter = original->filter != NULL ? pstrdup(original->filter) : NULL;
	copy->statement = original->statement != NULL ? pstrdup(original->statement) : NULL;
	return copy;
}

/*
 * The caller leaves out the relation, the filter and label of the history's kind, and the statement
 * of a rule on each row.  The name says what the rule is about, as "total range" does, and has
 * nothing that more rows could change.  All strings but "kind" are copied.
 */
void
add_suggestion(const History *history, Suggestion suggestion)
{
	SuggestionList *list = history->suggestions;
	MemoryContext caller;

	budget_poll(history->budget);
	suggestion.relid = RelationGetRelid(history->rel);
	if (history->filter != NULL)
	{
		suggestion.name = psprintf("%s: %s", history->label, suggestion.name);
		suggestion.filter = suggestion.filter == NULL
								? history->filter
								: psprintf("(%s) AND (%s)", history->filter, suggestion.filter);
	}
	suggestion.name = fit_name(suggestion.name);
	if (is_redundant(&suggestion, list->members))
		return;
	caller = MemoryContextSwitchTo(list->context);
	list->members = lappend(list->members, copy_suggestion(&suggestion));
	MemoryContextSwitchTo(caller);
}

/* Has a rule of that name been suggested for all of the table's rows? */
bool
table_has_suggestion(const History *history, const char *name)
{
	const char *fitted = fit_name(name);
	ListCell *cell;

	foreach(cell, history->suggestions->members)
		if (strcmp(((const Suggestion *) lfirst(cell))->name, fitted) == 0)
			return true;
	return false;
}
