/*
 * reference_sql.c
 *	  Writes the SQL that follows a reference.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "references/comparison_sql.h"
#include "references/reference_sql.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "schema/shape_sql.h"

static Origin
referring_origin(const Reference *reference)
{
	return (Origin){"f", attributes_group(reference->from, reference->key->size)};
}

/* An item of a FROM list.  Only a select list can nest functions that return sets. */
static char *
members_sql(const Field *group, const char *alias)
{
	return psprintf(group->outer_group == NULL ? "%s e(element)" : "(SELECT %s) e(element)",
					path_field_sql(group->base.path, (Origin){alias}).sql);
}

/* Starts a query with a row for each referring row, or for each member of its group. */
static void
start_query(StringInfo sql, const Reference *reference, bool with_target)
{
	const Field *group = referring_origin(reference).group;
	Relation from = referring_collection(reference)->source->rel;

	initStringInfo(sql);
	appendStringInfo(sql, "SELECT %s", readable_columns_sql(from, "f"));
	if (group != NULL)
		appendStringInfoString(sql, ", e.element");
	if (with_target)
		appendStringInfo(sql, ", %s",
						 readable_columns_sql(reference->key->collection->source->rel, "t"));
	appendStringInfo(sql, " FROM %s f", relation_sql(from));
	if (group != NULL)
		appendStringInfo(sql, " CROSS JOIN LATERAL %s", members_sql(group, "f"));
}

static char *
subset_sql(const Subset *subset, Origin origin)
{
	return comparison_subset_sql(subset, field_value_sql(subset->attribute->field, origin, false));
}

/* Writes nothing for all rows, and else a condition and AND. */
static void
append_subset(StringInfo sql, const Subset *subset, Origin origin)
{
	if (subset->attribute != NULL)
		appendStringInfo(sql, "%s AND ", subset_sql(subset, origin));
}

/* A condition on the referring table that picks the rows which refer, or NULL if all do. */
char *
reference_filter_sql(const Reference *reference)
{
	const Subset *subset = &reference->subset;
	const Field *group = subset->attribute != NULL ? subset->attribute->field->group : NULL;

	if (group != NULL)
		return psprintf("EXISTS (SELECT FROM %s WHERE %s)", members_sql(group, NULL),
						subset_sql(subset, (Origin){NULL, group}));
	return subset->attribute != NULL ? subset_sql(subset, (Origin){NULL}) : NULL;
}

static const char *
referring_sql(const Reference *reference, int part)
{
	return field_value_sql(reference->from[part]->field, referring_origin(reference), false);
}

/* For a domain none, which has the operand cast to the type that the operator takes. */
static Oid
declared_type(const Field *field)
{
	const ScopeColumn *column = field->base.column;

	return column->has_domain ? InvalidOid : column->type;
}

static void
append_condition(StringInfo sql, const Reference *reference)
{
	append_subset(sql, &reference->key->subset, (Origin){"t"});
	for (int i = 0; i < reference->key->size; i++)
	{
		const Field *to = reference->key->parts[i]->field;
		const char *from_value = referring_sql(reference, i);
		const char *to_value = field_value_sql(to, (Origin){"t"}, false);
		ComparedFields fields = compare_part(reference, i);

		appendStringInfoString(sql, i > 0 ? " AND " : "");
		if (reference->operators != NULL)
			generate_operator_clause(sql, to_value, declared_type(to), reference->operators[i],
									 from_value, declared_type(reference->from[i]->field));
		else
			appendStringInfoString(sql, comparison_sql(&fields, from_value, to_value));
	}
}

char *
reference_join_sql(const Reference *reference)
{
	StringInfoData sql;

	start_query(&sql, reference, true);
	appendStringInfo(&sql, " JOIN %s t ON ", relation_sql(reference->key->collection->source->rel));
	append_subset(&sql, &reference->subset, referring_origin(reference));
	append_condition(&sql, reference);
	return sql.data;
}

char *
reference_orphans_sql(const Reference *reference)
{
	StringInfoData sql;

	start_query(&sql, reference, false);
	appendStringInfoString(&sql, " WHERE ");
	append_subset(&sql, &reference->subset, referring_origin(reference));
	for (int i = 0; i < reference->key->size; i++)
	{
		ComparedFields fields = compare_part(reference, i);

		appendStringInfo(&sql, "%s AND ",
						 comparison_presence_sql(&fields.from, referring_sql(reference, i)));
	}
	appendStringInfo(&sql, "NOT EXISTS (SELECT FROM %s t WHERE ",
					 relation_sql(reference->key->collection->source->rel));
	append_condition(&sql, reference);
	appendStringInfoChar(&sql, ')');
	return sql.data;
}
