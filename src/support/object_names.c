/*
 * object_names.c
 *	  Names for the schemas, relations and columns that returned statements create.
 *
 * Names here are not quoted.  The server would cut a long one short without a word, and two might
 * then be the same, so they are cut here, before they are compared.
 */
#include "compat.h"

#include "access/sysattr.h"
#include "catalog/catalog.h"
#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"

#include "support/names.h"
#include "support/object_names.h"

typedef struct TakenName
{
	NameData name;
	int last_number; /* that a later object which wanted this name got */
} TakenName;

struct NameSet
{
	HTAB *taken;
};

/* The set is in the current memory context. */
NameSet *
name_set_create(void)
{
	NameSet *set = palloc(sizeof(NameSet));
	HASHCTL control = {
		.keysize = NAMEDATALEN, .entrysize = sizeof(TakenName), .hcxt = CurrentMemoryContext};

	set->taken = hash_create("cod3 names", 16, &control, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	return set;
}

/* The same, in which the names of the system columns are taken. */
NameSet *
name_set_for_columns(void)
{
	NameSet *set = name_set_create();

	for (AttrNumber attnum = -1; attnum > FirstLowInvalidHeapAttributeNumber; attnum--)
		name_set_claim(set, NameStr(SystemAttributeDefinition(attnum)->attname));
	return set;
}

/* The names that it has returned stay. */
void
name_set_free(NameSet *set)
{
	hash_destroy(set->taken);
	pfree(set);
}

/* Takes a name that is short enough, or returns false if it is taken. */
bool
name_set_claim(NameSet *set, const char *name)
{
	bool found;
	TakenName *entry = hash_search(set->taken, name, HASH_ENTER, &found);

	Assert(strlen(name) < NAMEDATALEN);
	if (!found)
		entry->last_number = 1;
	return !found;
}

/*
 * Takes and returns the name first_second_label, or if need be first_second_label_2 and so on.  The
 * longer of the first two parts is cut to fit.  The last two may be NULL, and a label must be
 * short.
 */
char *
name_set_choose(NameSet *set, const char *first, const char *second, const char *label)
{
	char *name = makeObjectName(first, second, label);
	TakenName *wanted = hash_search(set->taken, name, HASH_FIND, NULL);

	while (!name_set_claim(set, name))
	{
		int number = ++wanted->last_number;

		name = makeObjectName(first, second,
							  label != NULL ? psprintf("%s_%d", label, number)
											: psprintf("%d", number));
	}
	return name;
}

static bool
is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool
is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

/* Does a word begin at the I of userId, or at the S of HTTPStatus, but not at the D of userIDs? */
static bool
begins_word(const char *at, char previous)
{
	if (!is_upper(*at))
		return false;
	if (!is_upper(previous))
		return is_lower(previous) || isdigit((unsigned char) previous);
	return is_lower(at[1]) && (at[1] != 's' || is_lower(at[2]));
}

/*
 * Writes any text as words in lower case with an underscore between them, so that "Order Date" and
 * "orderDate" both give order_date.  Characters beyond ASCII stay as they are.  The result may be
 * too long for a name, and may need quotes.
 */
char *
readable_name(const char *text, const char *if_empty)
{
	StringInfoData name;
	char previous = '\0';
	bool is_new_word = false;

	initStringInfo(&name);
	for (const char *at = text; *at != '\0'; previous = *at++)
	{
		if (!IS_HIGHBIT_SET(*at) && !isalnum((unsigned char) *at))
		{
			is_new_word = true;
			continue;
		}
		if (name.len > 0 && (is_new_word || begins_word(at, previous)))
			appendStringInfoChar(&name, '_');
		appendStringInfoChar(&name, (char) pg_ascii_tolower(*at));
		is_new_word = false;
	}
	if (name.len == 0)
		appendStringInfoString(&name, if_empty);
	return finish_name(&name);
}

/*
 * Returns the statement that creates the schema "target", or raises an error if it would fail.  A
 * client such as psql goes on after an error, and would fill a schema that is in use.
 */
char *
create_schema_sql(const char *name)
{
	if (IsReservedName(name))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME), errmsg("cannot create schema \"%s\"", name),
				errdetail("The prefix \"pg_\" is reserved for system schemas."),
				errhint("Pass another name as target."));
	if (OidIsValid(get_namespace_oid(name, true)))
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_SCHEMA), errmsg("schema \"%s\" already exists", name),
			errhint("Pass the name of a new schema as target. The first statement creates it."));
	return psprintf("CREATE SCHEMA %s", quote_identifier(name));
}

/* A view or a system catalog may have columns that no table can. */
void
require_storable_column(const char *name, Oid base_type)
{
	if (SystemAttributeByName(name) != NULL || get_typtype(base_type) == TYPTYPE_PSEUDO)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot store column \"%s\" in a table", name),
				errdetail("It has the name of a system column, or a pseudo-type."),
				errhint("Pass a view that renames it, casts it or leaves it out."));
}
