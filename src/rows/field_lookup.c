/*
 * field_lookup.c
 *	  Finds the field of a relation that a user has named, or says what is wrong with the name.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "fields/path_tree.h"
#include "rows/field_lookup.h"
#include "support/hint.h"

/* varstr_levenshtein's limit for text from users. */
#define MAX_SUGGESTED_LENGTH 255

/* Returns NULL if there is none of that name. */
Form_pg_attribute
relation_find_column(Relation rel, const char *name)
{
	int attnum = attnameAttNum(rel, name, false);

	return attnum > 0 ? TupleDescAttr(RelationGetDescr(rel), attnum - 1) : NULL;
}

bool
column_is_document(const FormData_pg_attribute *attribute)
{
	Oid type = getBaseType(attribute->atttypid);

	return type == JSONBOID || type == JSONOID;
}

/* As in the server's own hints, a column that differs in over half of the name is not suggested. */
static int
hint_nearest_column(Relation rel, const char *name)
{
	TupleDesc descriptor = RelationGetDescr(rel);
	FieldName nearest = {0};
	int least = pg_mbstrlen(name) / 2 + 1;

	for (int i = 0; i < descriptor->natts && strlen(name) <= MAX_SUGGESTED_LENGTH; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		char *column = NameStr(attribute->attname);
		int distance = pg_strcasecmp(name, column) == 0
						   ? 0
						   : varstr_levenshtein(name, (int) strlen(name), column,
												(int) strlen(column), 1, 1, 1, true);

		if (!attribute->attisdropped && distance < least)
		{
			least = distance;
			nearest.column = column;
		}
	}
	if (nearest.column == NULL)
		return errhint("A field is a column, or a path that begins with a json or jsonb column. "
					   "cod3_schema() lists the fields.");
	return errhint("Perhaps you meant %s.", field_name_format(&nearest));
}

/* Has the relation the field's column, and is that a document if the field is a path? */
bool
relation_has_field(Relation rel, const FieldName *name)
{
	Form_pg_attribute attribute = relation_find_column(rel, name->column);

	return attribute != NULL && (name->steps == NIL || column_is_document(attribute));
}

/*
 * Reads the name of a field, or a column's plain name, whose column must exist.  If it does not,
 * returns false or raises an error.
 */
bool
scope_resolve_name(Relation rel, const char *text, bool missing_ok, FieldName *name)
{
	bool well_formed = field_name_parse(text, name);

	if (well_formed && relation_has_field(rel, name))
		return true;
	if (relation_find_column(rel, text) != NULL)
	{
		*name = (FieldName){pstrdup(text), NIL};
		return true;
	}
	if (missing_ok)
		return false;

	if (well_formed && relation_find_column(rel, name->column) != NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" has no fields inside it", name->column,
					   RelationGetRelationName(rel)),
				errhint("Only json and jsonb columns have paths."));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of relation \"%s\" does not exist",
				   well_formed ? name->column : text, RelationGetRelationName(rel)),
			well_formed
				? 0
				: errdetail("Nor is it a path, which is written like doc.address.\"zip code\"."),
			hint_nearest_column(rel, well_formed ? name->column : text));
}

/* Does a field lie only in arrays that "each" opens?  That may be NULL. */
bool
has_single_value(const FieldName *each, const FieldName *name)
{
	return count_steps_to_element(name->steps) == 0 ||
		   (each != NULL && field_name_contains(field_element(name), each));
}

static void
refuse_in_array(const FieldName *each, const FieldName *name, bool each_would_help)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot single out field %s within an array", field_name_format(name)),
			each != NULL ? errdetail("Only the elements of %s are rows.", field_name_format(each))
						 : 0,
			each_would_help
				? errhint("To make each element a row, pass each => %s.",
						  quote_literal_cstr(field_name_format(field_element(name))))
				: errhint("An array counts as one value. Name it without [*] and what follows."));
}

void
require_single_value(const FieldName *each, const FieldName *name)
{
	if (!has_single_value(each, name))
		refuse_in_array(each, name, hint_can_name(hint_called_function(), "each"));
}

/* Like scope_resolve_name, for a field that must exist, and have one value in a table's row. */
void
scope_resolve_value(Relation rel, const char *text, FieldName *name)
{
	scope_resolve_name(rel, text, false, name);
	if (!has_single_value(NULL, name))
		refuse_in_array(NULL, name, false);
}

static void
refuse_each(const char *text, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("\"each\" must name the elements of an array in a document, not \"%s\"", text),
			errhint("%s", hint));
}

/* Reads the argument "each". */
FieldName *
scope_resolve_each(Relation rel, const char *text)
{
	FieldName *name = palloc(sizeof(FieldName));
	Form_pg_attribute column;

	if (!field_name_parse(text, name) || list_length(name->steps) >= MAX_PATH_DEPTH)
		refuse_each(text, "Write a path as cod3_schema() does, such as doc.items[*].");
	column = relation_find_column(rel, name->column);
	if (column != NULL && OidIsValid(get_base_element_type(column->atttypid)))
		refuse_each(text, "To open an SQL array, ask about a view that has it in unnest().");
	scope_resolve_name(rel, text, false, name);
	if (name->steps == NIL && !column_is_document(relation_find_column(rel, name->column)))
		refuse_each(text, "Only json and jsonb columns have paths.");
	if (name->steps != NIL && llast(name->steps) == NULL)
		return name;
	if (name->steps != NIL && strcmp(llast(name->steps), "*") == 0)
		refuse_each(text, "To open a map, ask about a view that has it in jsonb_each().");
	if (field_element(name) != NULL)
		refuse_each(text, psprintf("End the path with [*], as in %s.",
								   field_name_format(field_element(name))));
	refuse_each(text, psprintf("End the path with [*], as in %s[*].", field_name_format(name)));
	pg_unreachable();
}
