/*
 * rule.c
 *	  Reads and writes rules, and words the query for the rows that break one.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/rule.h"
#include "support/hint.h"

#define SPACES " \t\r\n"
#define ARROW "->"
#define UNIQUE "unique"

const char *const nulls_readings[] = {"equal", "distinct", "ignore", NULL};

static void
refuse_rule(const char *text, const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("malformed rule \"%s\"", text),
		errdetail_internal("%s", detail),
		errhint(
			"Write \"zip, street -> city\", \"-> currency\" for a constant, or \"unique(a, b)\"."));
}

static char *
trimmed(const char *start, const char *end)
{
	while (start < end && strchr(SPACES, *start) != NULL)
		start++;
	while (start < end && strchr(SPACES, end[-1]) != NULL)
		end--;
	return pnstrdup(start, end - start);
}

/* Splits at each separator that is outside double quotes, and trims the pieces. */
static List *
split(const char *text, const char *separator)
{
	const char *start = text;
	List *pieces = NIL;
	bool quoted = false;

	for (; *text != '\0'; text++)
	{
		if (quoted && *text == '\\' && text[1] != '\0')
			text++;
		else if (*text == '"')
			quoted = !quoted;
		else if (!quoted && strncmp(text, separator, strlen(separator)) == 0)
		{
			pieces = lappend(pieces, trimmed(start, text));
			start = text + strlen(separator);
			text = start - 1;
		}
	}
	return lappend(pieces, trimmed(start, text));
}

static bool
has_field(const List *fields, const FieldName *name)
{
	ListCell *cell;

	foreach(cell, fields)
		if (strcmp(field_name_format(lfirst(cell)), field_name_format(name)) == 0)
			return true;
	return false;
}

static List *
parse_fields(Relation rel, const char *list, const char *text)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, list[0] != '\0' ? split(list, ",") : NIL)
	{
		const char *piece = lfirst(cell);
		FieldName *name = palloc(sizeof(FieldName));

		if (piece[0] == '\0' || (rel == NULL && !field_name_parse(piece, name)))
			refuse_rule(text, "A field's name is missing.");
		if (rel != NULL)
			scope_resolve_value(rel, piece, name);
		if (!has_field(fields, name))
			fields = lappend(fields, name);
	}
	return fields;
}

static Rule *
parse_unique(Relation rel, const char *statement, const char *text)
{
	bool is_unique = pg_strncasecmp(statement, UNIQUE, strlen(UNIQUE)) == 0;
	const char *list = is_unique ? statement + strlen(UNIQUE) : "";
	Rule *rule = palloc0(sizeof(Rule));

	list += strspn(list, SPACES);
	if (list[0] != '(' || list[strlen(list) - 1] != ')')
		refuse_rule(text, "It has no arrow.");
	rule->lhs = parse_fields(rel, trimmed(list + 1, list + strlen(list) - 1), text);
	if (rule->lhs == NIL)
		refuse_rule(text, "It names no field.");
	return rule;
}

/* The columns must exist, unless "rel" is NULL, which suits a rule that rule_format wrote. */
Rule *
rule_parse(Relation rel, const char *text)
{
	List *sides = split(text, ARROW);
	Rule *rule = palloc0(sizeof(Rule));
	List *rhs;

	if (list_length(sides) == 1)
		return parse_unique(rel, linitial(sides), text);
	if (list_length(sides) > 2)
		refuse_rule(text, "It has more than one arrow.");
	if (*(const char *) lsecond(sides) == '\0' || list_length(split(lsecond(sides), ",")) > 1)
		refuse_rule(text, "It needs exactly one field on the right.");

	rule->lhs = parse_fields(rel, linitial(sides), text);
	rhs = parse_fields(rel, lsecond(sides), text);
	rule->rhs = linitial(rhs);
	if (has_field(rule->lhs, rule->rhs))
		refuse_rule(text, "Its right side is also on its left, so it could never break.");
	return rule;
}

char *
rule_format(const Rule *rule)
{
	List *lhs = NIL;
	ListCell *cell;

	foreach(cell, rule->lhs)
		lhs = lappend(lhs, field_name_format(lfirst(cell)));
	return rule_text(lhs, rule->rhs != NULL ? field_name_format(rule->rhs) : NULL);
}

/* The left side's fields, and then the right side's. */
List *
rule_fields(const Rule *rule)
{
	return rule->rhs != NULL ? lappend(list_copy(rule->lhs), rule->rhs) : rule->lhs;
}

static char *
comparable_list_sql(Relation rel, const List *fields)
{
	List *values = NIL;
	ListCell *cell;

	foreach(cell, fields)
		values = lappend(values, field_comparable_sql(rel, lfirst(cell)));
	return join_names(values);
}

/* True in each row of a group that conflicts.  "g" is the window of a row's group. */
static char *
conflict_sql(const Rule *rule, Relation rel, NullsReading nulls)
{
	char *rhs;
	char *differs;

	if (rule->rhs == NULL)
		return "count(*) OVER g > 1";
	rhs = field_comparable_sql(rel, rule->rhs);
	differs = psprintf("rank() OVER (g ORDER BY %s) > 1 OR rank() OVER (g ORDER BY %s DESC) > 1",
					   rhs, rhs);
	if (nulls != NULLS_DISTINCT)
		return differs;
	return psprintf("%s OR count(*) OVER g > greatest(1, pg_catalog.count(%s) OVER g)", differs,
					rhs);
}

/*
 * A SELECT of all rows in the groups that break the rule, with the columns that the current user
 * may read.  It sorts, since a join cannot match NULLs with a hash or an index.
 */
char *
rule_violations_sql(const Rule *rule, Relation rel, NullsReading nulls, const Expr *filter)
{
	List *names = readable_column_names(rel);
	char *columns = column_list_sql(names, NULL);
	char *mark = "conflicts";
	List *required = nulls == NULLS_IGNORE	   ? rule_fields(rule)
					 : nulls == NULLS_DISTINCT ? rule->lhs
											   : NIL;
	StringInfoData sql;

	for (int number = 1; list_member(names, makeString(mark)); number++)
		mark = psprintf("conflicts%d", number);
	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT %s FROM (SELECT %s, %s AS %s FROM %s", columns, columns,
					 conflict_sql(rule, rel, nulls), mark, relation_sql(rel));
	if (filter != NULL)
		appendStringInfo(&sql, " WHERE %s", expression_to_portable_sql(rel, filter));
	if (required != NIL)
		appendStringInfo(&sql, " %s pg_catalog.num_nulls(%s) = 0", filter != NULL ? "AND" : "WHERE",
						 comparable_list_sql(rel, required));
	appendStringInfo(&sql, " WINDOW g AS (%s%s)) AS marked WHERE %s",
					 rule->lhs != NIL ? "PARTITION BY " : "", comparable_list_sql(rel, rule->lhs),
					 mark);
	return sql.data;
}

void
rule_rename_column(Rule *rule, const char *old_name, char *new_name)
{
	ListCell *cell;

	foreach(cell, rule_fields(rule))
		if (strcmp(((FieldName *) lfirst(cell))->column, old_name) == 0)
			((FieldName *) lfirst(cell))->column = new_name;
}

void
require_rule_field(const Scope *scope, const Rule *rule, const FieldName *name)
{
	if (scope_find_field(scope, name) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("field %s of rule \"%s\" is left out", field_name_format(name),
					   rule_format(rule)),
				hint_left_out());
}
