/*
 * hint.c
 *	  Hints that name only the arguments that the user can give.
 *
 * The code that meets a limit is shared by many SQL functions.  It lists every argument that would
 * help, and the declaration of the function that was called decides which of them are mentioned.
 */
#include "compat.h"

#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "support/hint.h"

/* A worker may meet a limit outside a transaction, where it cannot look these up. */
static const char *const monitor_arguments[] = {"max_lhs",	   "fields",	  "exclude", "filter",
												"window_size", "window_rows", "refs"};

/* These functions cannot be narrowed themselves, but another can that gives the same answer. */
static const struct
{
	const char *function;
	const char *counterpart;
} counterparts[] = {{"cod3_fds", "cod3_discover"}, {"cod3_keys", "cod3_discover_keys"}};

static Oid called_function = MONITOR_WORK;

/* Every SQL function passes through here before it reads a relation. */
void
hint_note_call(Oid function)
{
	called_function = function;
}

/* A view or a filter may call another function, so this holds only until rows are read. */
Oid
hint_called_function(void)
{
	return called_function;
}

static bool
is_monitor_argument(const char *argument)
{
	for (size_t i = 0; i < lengthof(monitor_arguments); i++)
		if (strcmp(monitor_arguments[i], argument) == 0)
			return true;
	return false;
}

/* Has the function an input argument of this name? */
bool
hint_can_name(Oid function, const char *argument)
{
	HeapTuple declaration;
	char **names;
	char *modes;
	Oid *types;
	int count;

	if (function == MONITOR_WORK)
		return is_monitor_argument(argument);
	declaration = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(declaration))
		return false;
	count = get_func_arg_info(declaration, &types, &names, &modes);
	ReleaseSysCache(declaration);

	for (int i = 0; names != NULL && i < count; i++)
		if ((modes == NULL || modes[i] == PROARGMODE_IN) && strcmp(names[i], argument) == 0)
			return true;
	return false;
}

static Oid
find_beside(Oid function, const char *name)
{
	CatCList *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	Oid found = function;

	for (int i = 0; i < namesakes->n_members; i++)
	{
		Form_pg_proc form = (Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple);

		if (form->pronamespace == get_func_namespace(function))
			found = form->oid;
	}
	ReleaseSysCacheList(namesakes);
	return found;
}

/* Returns the function whose arguments can narrow this one's work, which is mostly itself. */
static Oid
function_to_narrow(Oid function)
{
	const char *name = function != MONITOR_WORK ? get_func_name(function) : NULL;

	for (size_t i = 0; name != NULL && i < lengthof(counterparts); i++)
		if (strcmp(counterparts[i].function, name) == 0)
			return find_beside(function, counterparts[i].counterpart);
	return function;
}

/* Cuts the first phrase off a list.  A field's name may have a comma, but only within quotes. */
static char *
next_way(char **ways)
{
	char *way = *ways;
	char *at = way;

	for (bool quoted = false; *at != '\0' && (quoted || *at != ','); at++)
		if (*at == '"')
			quoted = !quoted;
		else if (*at == '\\' && at[1] != '\0')
			at++;
	*ways = at + (*at != '\0');
	*at = '\0';
	return way;
}

static List *
open_ways(Oid function, const char *ways)
{
	List *open = NIL;

	for (char *rest = pstrdup(ways); *rest != '\0';)
	{
		char *way = next_way(&rest);
		const char *space = strrchr(way, ' ');

		if (hint_can_name(function, space != NULL ? space + 1 : way))
			open = lappend(open, way + (way[0] == ' '));
	}
	return open;
}

static void
append_alternatives(StringInfo hint, const List *ways)
{
	ListCell *cell;

	foreach(cell, ways)
	{
		if (cell != list_head(ways))
			appendStringInfoString(hint, cell == list_tail(ways) ? " or" : ",");
		appendStringInfo(hint, " %s", (const char *) lfirst(cell));
	}
}

/*
 * Stands for errhint within an ereport.  "ways" are phrases that can follow "action", with commas
 * between them, and each ends in the name of an argument.  "setting" may be NULL.
 */
int
hint_ways_out(Oid function, const char *action, const char *ways, const char *setting)
{
	Oid narrowed = function_to_narrow(function);
	List *open = open_ways(narrowed, ways);
	StringInfo hint = makeStringInfo();

	if (open != NIL)
		appendStringInfoString(hint, action);
	else if (hint_can_name(function, "monitor"))
		appendStringInfoString(
			hint, "Analyze a view that holds less, or narrow the monitor with cod3_alter()");
	else
		appendStringInfoString(hint, "Analyze a view that holds less");
	append_alternatives(hint, open);
	if (function == MONITOR_WORK)
		appendStringInfoString(hint, " in cod3_alter()");
	else if (narrowed != function && open != NIL)
		appendStringInfo(hint, " in %s()", get_func_name(narrowed));
	if (setting != NULL)
		appendStringInfo(hint, ", or raise \"%s\"", setting);
	return errhint("%s.", hint->data);
}

/* Stands for errhint where a field is missing from a call that takes its fields from a monitor. */
int
hint_left_out(void)
{
	return hint_can_name(called_function, "exclude")
			   ? errhint("Check \"exclude\", and the monitor's \"fields\" and \"exclude\".")
			   : errhint("Check the monitor's \"fields\" and \"exclude\".");
}
