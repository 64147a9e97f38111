/*
 * arguments.c
 *	  Reads and checks the arguments of SQL functions.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "extension.h"
#include "support/argument_checks.h"
#include "support/hint.h"

/* The name that the SQL function declares, so that messages cannot drift from it. */
const char *
argument_name(FunctionCallInfo fcinfo, int position)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	char **names;
	char *modes;
	Oid *types;
	int count = get_func_arg_info(function, &types, &names, &modes);

	ReleaseSysCache(function);
	if (position >= count || names == NULL)
		elog(ERROR, "function %u has no argument %d", fcinfo->flinfo->fn_oid, position + 1);
	return names[position];
}

Oid
argument_type(FunctionCallInfo fcinfo, int position)
{
	Oid *types;
	int count;

	get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
	Assert(position < count);
	return types[position];
}

/* Every function that reads a relation requires one, and so makes itself known to hints. */
void
require_argument(FunctionCallInfo fcinfo, int position)
{
	hint_note_call(fcinfo->flinfo->fn_oid);
	if (!has_argument(fcinfo, position))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be null", argument_name(fcinfo, position)),
				errhint("It has no default, so give it a value."));
}

/*
 * Every function that reads a relation begins here or in results_begin, and so never runs under
 * the declarations of another version.
 */
Oid
relation_argument(FunctionCallInfo fcinfo, int position)
{
	extension_require();
	require_argument(fcinfo, position);
	return PG_GETARG_OID(position);
}

char *
text_argument(FunctionCallInfo fcinfo, int position, char *if_null)
{
	return has_argument(fcinfo, position) ? text_to_cstring(PG_GETARG_TEXT_PP(position)) : if_null;
}

char *
required_text_argument(FunctionCallInfo fcinfo, int position)
{
	require_argument(fcinfo, position);
	return text_argument(fcinfo, position, NULL);
}

/* The name of something about to be created.  With no default, it is required. */
char *
new_name_argument(FunctionCallInfo fcinfo, int position, char *if_null)
{
	char *name = text_argument(fcinfo, position, if_null);

	if (name == NULL)
		require_argument(fcinfo, position);
	else if (name[0] == '\0' || strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" is not a usable name", argument_name(fcinfo, position)),
				errhint("A name has from 1 to %d bytes.", NAMEDATALEN - 1));
	return name;
}

bool
bool_argument(FunctionCallInfo fcinfo, int position, bool if_null)
{
	return has_argument(fcinfo, position) ? PG_GETARG_BOOL(position) : if_null;
}

TimestampTz
time_argument(FunctionCallInfo fcinfo, int position, TimestampTz if_null)
{
	return has_argument(fcinfo, position) ? PG_GETARG_TIMESTAMPTZ(position) : if_null;
}

/* A text[] as a list of C strings, which is empty for NULL. */
List *
names_argument(FunctionCallInfo fcinfo, int position)
{
	if (!has_argument(fcinfo, position))
		return NIL;
	return check_names(argument_name(fcinfo, position), PG_GETARG_DATUM(position), true);
}

/* The same for a list in which NULL means all, and which therefore cannot be empty. */
List *
fields_argument(FunctionCallInfo fcinfo, int position)
{
	if (!has_argument(fcinfo, position))
		return NIL;
	return check_names(argument_name(fcinfo, position), PG_GETARG_DATUM(position), false);
}

/* An int or a bigint that is at least "min". */
int64
count_argument(FunctionCallInfo fcinfo, int position, int64 min, int64 if_null)
{
	int64 count;

	if (!has_argument(fcinfo, position))
		return if_null;
	count = argument_type(fcinfo, position) == INT8OID ? PG_GETARG_INT64(position)
													   : PG_GETARG_INT32(position);
	check_count(argument_name(fcinfo, position), count, min);
	return count;
}

/* A float8 from 0 to 1. */
double
share_argument(FunctionCallInfo fcinfo, int position, double if_null)
{
	if (!has_argument(fcinfo, position))
		return if_null;
	check_share(argument_name(fcinfo, position), PG_GETARG_FLOAT8(position));
	return PG_GETARG_FLOAT8(position);
}

/* The index of a word, in any case, among "choices", which end with NULL. */
int
choice_argument(FunctionCallInfo fcinfo, int position, const char *const *choices, int if_null)
{
	const char *word = text_argument(fcinfo, position, NULL);

	return word != NULL ? check_choice(argument_name(fcinfo, position), word, choices) : if_null;
}

/* A text[] of such words, as a bit for the place of each.  NULL means all. */
int
choices_argument(FunctionCallInfo fcinfo, int position, const char *const *choices)
{
	int chosen = has_argument(fcinfo, position) ? 0 : ~0;
	ListCell *cell;

	foreach(cell, fields_argument(fcinfo, position))
		chosen |= 1 << check_choice(argument_name(fcinfo, position), lfirst(cell), choices);
	return chosen;
}

/* The argument "nulls" of discovery. */
bool
distinct_nulls_argument(FunctionCallInfo fcinfo, int position)
{
	static const char *const readings[] = {"equal", "distinct", NULL};

	return choice_argument(fcinfo, position, readings, 0) == 1;
}

/* A regclass[] as a list of OIDs, which is empty only for NULL. */
List *
relations_argument(FunctionCallInfo fcinfo, int position)
{
	List *relids = NIL;
	ArrayType *array;
	int count;

	if (!has_argument(fcinfo, position))
		return NIL;
	array = PG_GETARG_ARRAYTYPE_P(position);
	count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (count == 0 || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be empty or contain nulls",
					   argument_name(fcinfo, position)),
				errhint("Name at least one table."));
	for (int i = 0; i < count; i++)
		relids = lappend_oid(relids, ((const Oid *) ARR_DATA_PTR(array))[i]);
	return relids;
}
