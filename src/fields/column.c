/*
 * column.c
 *	  A column of a scope, and which of its paths the scope keeps.
 */
#include "compat.h"

#include "fields/column.h"
#include "fields/field_name.h"

/* A path that is both kept and dropped is dropped. */
static PathVerdict
judge_by_names(const ScopeColumn *column, const List *steps)
{
	PathVerdict verdict = PATH_DROPPED;
	ListCell *cell;

	foreach(cell, column->dropped)
		if (path_begins_with(steps, lfirst(cell)))
			return PATH_DROPPED;
	foreach(cell, column->kept)
	{
		if (path_begins_with(steps, lfirst(cell)))
			return PATH_KEPT;
		if (path_begins_with(lfirst(cell), steps))
			verdict = PATH_PASSED;
	}
	return verdict;
}

/* The way to the elements that are rows is never dropped, and the arrays on it are no fields. */
PathVerdict
column_judge_path(const ScopeColumn *column, const List *steps)
{
	PathVerdict verdict = judge_by_names(column, steps);
	int nsteps = list_length(steps);

	if (column->each == NIL || !path_begins_with(column->each, steps))
		return verdict;
	if (nsteps < list_length(column->each) && list_nth(column->each, nsteps) == NULL)
		return PATH_PASSED;
	return verdict == PATH_KEPT ? PATH_KEPT : PATH_PASSED;
}
