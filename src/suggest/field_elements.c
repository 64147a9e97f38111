/*
 * field_elements.c
 *	  Suggests what every element of an array in a document has.
 *
 * A history has no paths inside arrays, and a strict schema does not look there.  But that every
 * element has a value of one type is the same rule whichever rows it is learned from, so the counts
 * of the shape are enough.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "fields/field_sql.h"
#include "suggest/bound_weights.h"
#include "suggest/field_elements.h"
#include "suggest/outlook.h"
#include "suggest/suggestion.h"

/* The JSON type that every element has there, or NULL. */
static const char *
required_type(const Field *field)
{
	const int64 *kinds = field->base.kinds;
	int64 elements = field_count_occurrences(&field->group->base);

	if (kinds[VALUE_INTEGER] + kinds[VALUE_DECIMAL] == elements)
		return "number";
	if (kinds[VALUE_STRING] == elements)
		return "string";
	return kinds[VALUE_BOOLEAN] == elements ? "boolean" : NULL;
}

/* Appends the keys that lead from one path down to another, as a jsonpath has them. */
static void
append_keys(StringInfo jsonpath, const PathNode *from, const PathNode *to)
{
	if (to == from || to->step == STEP_COLUMN)
		return;
	append_keys(jsonpath, from, to->parent);
	appendStringInfoChar(jsonpath, '.');
	escape_json(jsonpath, to->key.bytes);
}

/*
 * A strict jsonpath takes nothing but an array for one.  Where there is none, the operator gives
 * NULL, and where an element lacks a key, the comparison is unknown.  Neither is an error.
 */
static char *
predicate_sql(const Field *field, const char *type)
{
	const PathNode *elements = field->group->base.path;
	StringInfo array = makeStringInfo();
	StringInfo member = makeStringInfo();
	char *differs;

	append_keys(array, NULL, elements->parent);
	append_keys(member, elements, field->base.path);
	differs = psprintf("@%s.type() != \"%s\"", member->data, type);
	if (member->len > 0)
		differs = psprintf("%s || (exists(@%s)) is unknown", differs, member->data);
	return psprintf("NOT %s @? %s::jsonpath",
					field_sql_column(field->base.column, NULL, ARROWS_TIGHT).sql,
					quote_literal_cstr(psprintf("strict $%s[*] ? (%s)", array->data, differs)));
}

static bool
is_in_one_array(const Field *field)
{
	return field_in_document(field) && field->group != NULL && field->outer_group == NULL &&
		   field->group->base.path->step == STEP_ELEMENTS;
}

/* The paths that most rows have come first. */
static int
compare_fields(const ListCell *a, const ListCell *b)
{
	const TableField *left = lfirst(a);
	const TableField *right = lfirst(b);

	if (left->rows != right->rows)
		return left->rows > right->rows ? -1 : 1;
	return field_compare(left, right);
}

/* The shape counts all kinds together, so this is for a whole table. */
void
suggest_element_types(const History *history, const DeclaredChecks *declared)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, history->collection->shape->fields)
	{
		Field *field = lfirst(cell);

		if (is_in_one_array(field) && field->base.rows >= MIN_VALUES &&
			required_type(field) != NULL)
			fields = lappend(fields, field);
	}
	list_sort(fields, compare_fields);
	foreach(cell, list_truncate(fields, MAX_ELEMENT_PATHS))
	{
		const Field *field = lfirst(cell);
		char *predicate = predicate_sql(field, required_type(field));

		CHECK_FOR_INTERRUPTS();
		if (declared_checks_imply(declared, predicate))
			continue;
		add_suggestion(history, (Suggestion){
									.name = psprintf("%s type", field->base.name),
									.kind = "type",
									.rule = psprintf("check(%s)", predicate),
									.confidence = confidence_after((double) field->base.rows),
									.reason = psprintf(
										"All %lld elements, in %lld rows, have a JSON %s there.",
										(long long) field_count_occurrences(&field->base),
										(long long) field->base.rows, required_type(field)),
								});
	}
}
