/*
 * orphan_sql.c
 *	  Writes the queries for the rows that break a foreign key rule.
 *
 * They have the form of a reference's orphans_sql.  The child is f, the parent is t, and where the
 * rule is about an array there is a row for each e.element.  With "each", the elements are named
 * as for any other rule.  Both tables must be locked.
 */
#include "compat.h"

#include "access/relation.h"

#include "fields/field_sql.h"
#include "references/comparison_sql.h"
#include "references/orphan_sql.h"
#include "rows/filter.h"
#include "rows/select_list.h"

static FieldSql
follow_steps(FieldSql field, const KeyPart *part, int first, int end)
{
	for (int i = first; i < end; i++)
	{
		const char *key = list_nth(part->name->steps, i);

		field = key != NULL ? field_sql_key(field, key) : field_sql_elements(field);
	}
	return field;
}

static const char *
part_sql(const KeyPart *part, const char *alias)
{
	FieldSql start = part->steps_to_element > 0
						 ? (FieldSql){"e.element", part->column.is_document, ARROWS_SPACED}
						 : field_sql_column(&part->column, alias, ARROWS_SPACED);

	return field_sql_as_text(
		follow_steps(start, part, part->steps_to_element, list_length(part->name->steps)), true,
		true);
}

static const char *
child_part_sql(const KeyEnd *child, int index)
{
	const KeyPart *part = &child->parts[index];
	FieldSql column = field_sql_column(&part->column, "f", ARROWS_SPACED);

	if (child->each == NULL)
		return part_sql(part, "f");
	return field_sql_as_text(field_sql_follow(column, part->name->column, part->name->steps), true,
							 true);
}

/* Where the rows are elements, the query has a row for the rule's own if those lie deeper. */
static const FieldName *
innermost_element(const KeyEnd *child)
{
	if (child->each != NULL && child->in_array != NULL &&
		field_name_contains(child->each, child->in_array->name))
		return field_element(child->in_array->name);
	return child->each;
}

static ComparedFields
compared_fields(const KeyEnd *ends, int part)
{
	return (ComparedFields){ends[SIDE_CHILD].parts[part].compared,
							ends[SIDE_PARENT].parts[part].compared};
}

/* A name in the conditions might be taken for e.element, so they stand where that is unknown. */
static char *
select_sql(const KeyEnd *child, const List *conditions, const List *tests)
{
	Relation rel = relation_open(child->relid, NoLock);
	const KeyPart *part = child->in_array;
	const FieldName *each = innermost_element(child);
	char *columns = with_element_columns(readable_columns_sql(rel, "f"), each);
	char *table = rows_from_sql(rel, "f", each);
	FieldSql elements;

	relation_close(rel, NoLock);
	if (part == NULL || each != NULL)
		return psprintf("SELECT %s FROM %s WHERE %s", columns, table,
						join_conditions(list_concat_copy(conditions, tests)));
	elements = follow_steps(field_sql_column(&part->column, "f", ARROWS_SPACED), part, 0,
							part->steps_to_element);
	return psprintf(
		"SELECT %s, e.element FROM %s CROSS JOIN LATERAL (SELECT %s%s) e(element) WHERE %s",
		columns, table, elements.sql,
		conditions != NIL ? psprintf(" WHERE %s", join_conditions(conditions)) : "",
		join_conditions(tests));
}

char *
all_orphans_sql(const KeyEnd *ends, const List *conditions)
{
	const KeyEnd *child = &ends[SIDE_CHILD];
	Relation parent = relation_open(ends[SIDE_PARENT].relid, NoLock);
	List *tests = NIL;
	List *matches = NIL;

	for (int i = 0; i < child->size; i++)
	{
		ComparedFields fields = compared_fields(ends, i);
		const char *from = child_part_sql(child, i);
		const char *to = part_sql(&ends[SIDE_PARENT].parts[i], "t");
		char *match = comparison_sql(&fields, from, to);

		if (child->nulls == NULLS_IGNORE)
			tests = lappend(tests, comparison_presence_sql(&fields.from, from));
		else if (child->nulls == NULLS_EQUAL)
			match = psprintf("(%s OR (%s) IS NULL AND (%s) IS NULL)", match, from, to);
		matches = lappend(matches, match);
	}
	tests = lappend(tests, psprintf("NOT EXISTS (SELECT FROM %s t WHERE %s)", relation_sql(parent),
									join_conditions(matches)));
	relation_close(parent, NoLock);
	return select_sql(child, conditions, tests);
}

/* Takes the parts of a value.  Returns NULL if SQL cannot name them safely. */
char *
orphans_with_value_sql(const KeyEnd *ends, const List *conditions, const ComparedValue *value)
{
	const KeyEnd *child = &ends[SIDE_CHILD];
	List *tests = NIL;

	for (int i = 0; i < child->size; i++)
	{
		ComparedFields fields = compared_fields(ends, i);
		const char *from = child_part_sql(child, i);

		tests =
			lappend(tests, value[i].text != NULL ? comparison_match_sql(&fields, from, &value[i])
												 : psprintf("(%s) IS NULL", from));
	}
	return list_member_ptr(tests, NULL) ? NULL : select_sql(child, conditions, tests);
}
