/*
 * field_sql.c
 *	  Writes the SQL that reads a field, and that follows a reference.
 *
 * The SQL must give the values that a Shape visits, whatever else the documents hold.  A single
 * jsonpath would not: in lax mode it takes a scalar for an array of one, and in strict mode it
 * stops at the first element that lacks a key.  So keys are followed with ->, and each array or
 * map is opened by a strict jsonpath of its own, whose failure is silent.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "references/comparison.h"
#include "references/field_sql.h"
#include "rows/filter.h"
#include "rows/safe_sql.h"

/* What an expression starts from. */
typedef struct Origin
{
	const char *alias;	/* of the table, or NULL */
	const Field *group; /* if set, the FROM list has opened it as e.element */
} Origin;

/* The jsonpath of a map's entries, less those that have paths of their own. */
static char *
entries_path(const Field *map)
{
	StringInfoData path;

	if (map->nmembers == 0)
		return "strict $.*";
	initStringInfo(&path);
	for (int i = 0; i < map->nmembers; i++)
	{
		appendStringInfoString(&path,
							   i == 0 ? "strict $.keyvalue() ? (@.key != " : " && @.key != ");
		escape_json(&path, map->members[i]->key.bytes);
	}
	appendStringInfoString(&path, ").value");
	return path.data;
}

/* A call that returns a row for each member of a group, given SQL for what holds them. */
static char *
members_sql(const Field *group, const char *holder)
{
	if (!field_in_document(group))
		return psprintf("pg_catalog.unnest(%s)", holder);
	return psprintf("pg_catalog.jsonb_path_query(%s, %s, silent => true)", holder,
					quote_literal_cstr(group->step == STEP_ELEMENTS ? "strict $[*]"
																	: entries_path(group->parent)));
}

/* A path as jsonb, or a column as it is. */
static const char *
raw_sql(const Field *field, Origin origin)
{
	if (field == origin.group)
		return "e.element";
	if (field->step == STEP_COLUMN && field_in_document(field))
		return cast_operand(column_operand(field->column, origin.alias), JSONBOID).sql;
	if (field->step == STEP_COLUMN)
		return column_sql(field->column->name, origin.alias);
	if (field->step == STEP_KEY)
		return psprintf("%s -> %s", raw_sql(field->parent, origin),
						text_constant_sql(field->key.bytes));
	return members_sql(field, raw_sql(field->parent, origin));
}

/* A path as text, or a column as it is.  An object in a value's place is NULL. */
static const char *
value_sql(const Field *field, Origin origin, bool with_arrays)
{
	const int64 *kinds = field->tally.kinds;

	if (!field_in_document(field))
		return raw_sql(field, origin);
	if (kinds[VALUE_OBJECT] > 0 || (kinds[VALUE_ARRAY] > 0 && !with_arrays))
		return psprintf(
			"pg_catalog.jsonb_path_query_first(%s, 'strict $ ? (@.type() != \"object\"%s)') #>> '{}'::text[]",
			raw_sql(field, origin), with_arrays ? "" : " && @.type() != \"array\"");
	if (field->step == STEP_KEY)
		return psprintf("%s ->> %s", raw_sql(field->parent, origin),
						text_constant_sql(field->key.bytes));
	return psprintf("%s #>> '{}'::text[]", raw_sql(field, origin));
}

/* For a select list.  Inside an array or a map, it returns a row for each member. */
char *
field_expression(const Field *field)
{
	return pstrdup(value_sql(field, (Origin){NULL}, true));
}

static Origin
referring_origin(const Reference *reference)
{
	return (Origin){"f", attributes_group(reference->from, reference->key->size)};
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

	/* Only a select list can nest functions that return sets. */
	if (group != NULL)
		appendStringInfo(sql,
						 group->parent->group == NULL
							 ? " CROSS JOIN LATERAL %s e(element)"
							 : " CROSS JOIN LATERAL (SELECT %s) e(element)",
						 raw_sql(group, (Origin){"f"}));
}

static const char *
referring_sql(const Reference *reference, int part)
{
	return value_sql(reference->from[part]->field, referring_origin(reference), false);
}

static void
append_condition(StringInfo sql, const Reference *reference)
{
	for (int i = 0; i < reference->key->size; i++)
	{
		const Attribute *to = reference->key->parts[i];

		appendStringInfo(sql, "%s%s", i > 0 ? " AND " : "",
						 comparison_sql(reference->from[i], referring_sql(reference, i), to,
										value_sql(to->field, (Origin){"t"}, false)));
	}
}

char *
reference_join_sql(const Reference *reference)
{
	StringInfoData sql;

	start_query(&sql, reference, true);
	appendStringInfo(&sql, " JOIN %s t ON ", relation_sql(reference->key->collection->source->rel));
	append_condition(&sql, reference);
	return sql.data;
}

char *
reference_orphans_sql(const Reference *reference)
{
	StringInfoData sql;

	start_query(&sql, reference, false);
	appendStringInfoString(&sql, " WHERE ");
	for (int i = 0; i < reference->key->size; i++)
		appendStringInfo(&sql, "%s AND ",
						 comparison_presence_sql(reference->from[i], referring_sql(reference, i),
												 reference->key->parts[i]));
	appendStringInfo(&sql, "NOT EXISTS (SELECT FROM %s t WHERE ",
					 relation_sql(reference->key->collection->source->rel));
	append_condition(&sql, reference);
	appendStringInfoChar(&sql, ')');
	return sql.data;
}
