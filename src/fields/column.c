/*
 * column.c
 *	  A column of a scope, and which of its paths the scope keeps.
 */
#include "compat.h"

#include "fields/column.h"
#include "fields/field_name.h"

/* A path that is both kept and dropped is dropped. */
PathVerdict
column_judge_path(const ScopeColumn *column, const List *steps)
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
