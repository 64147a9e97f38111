/*
 * argument_checks.c
 *	  Checks the value that a user gave for an argument or a setting, and names that in the error.
 */
#include "compat.h"

#include "support/argument_checks.h"
#include "support/names.h"

void
check_count(const char *name, int64 count, int64 min)
{
	if (count < min)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be %lld", name, (long long) count),
				errhint("Give %lld or more, or leave the argument out.", (long long) min));
}

void
check_share(const char *name, double share)
{
	if (!(share >= 0 && share <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be %g", name, share),
				errhint("Give a share from 0 to 1, such as 0.05 for 5%%."));
}

/* Returns the index of a word, in any case, among "choices", which end with NULL. */
int
check_choice(const char *name, const char *word, const char *const *choices)
{
	StringInfoData valid;

	initStringInfo(&valid);
	for (int i = 0; choices[i] != NULL; i++)
	{
		if (pg_strcasecmp(word, choices[i]) == 0)
			return i;
		if (i > 0)
			appendStringInfoString(&valid, choices[i + 1] == NULL ? " or " : ", ");
		appendStringInfo(&valid, "'%s'", choices[i]);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"%s\" cannot be \"%s\"", name, word), errhint("Use %s.", valid.data));
}

/* Returns a text[] as a list of C strings.  Where NULL means all, an empty one would be misread. */
List *
check_names(const char *name, Datum array, bool may_be_empty)
{
	List *names = array_names(array);

	if (list_member_ptr(names, NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot contain nulls", name),
				errhint("For a name that is spelled null, write '{\"null\"}'."));
	if (names == NIL && !may_be_empty)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" cannot be empty", name),
				errhint("Name at least one, or leave the argument out."));
	return names;
}
