/*
 * foreign_key.c
 *	  The text of the rule "foreign key (a, doc.ids[*]) references parents (x, y)".
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "references/foreign_key.h"
#include "rows/source.h"
#include "rules/rule_syntax.h"
#include "support/flat_copy.h"

bool
foreign_key_recognizes(const char *text)
{
	const char *rest = rule_after_keyword(text, "foreign");

	return rest != NULL && rule_is_call(rest, "key");
}

static bool
is_in_sql_array(Relation rel, const FieldName *name)
{
	AttrNumber attnum = get_attnum(RelationGetRelid(rel), name->column);

	return attnum > 0 && list_length(name->steps) == 1 && linitial(name->steps) == NULL &&
		   OidIsValid(get_base_element_type(get_atttype(RelationGetRelid(rel), attnum)));
}

static FieldName *
read_referring_field(RuleParser *list)
{
	RuleParser part = rule_take_until(list, ",");
	const char *text = rule_rest(&part);
	FieldName *name = palloc(sizeof(FieldName));
	ErrorContextCallback context;

	if (list->rel == NULL || !field_name_parse(text, name) || field_element(name) == NULL)
		return rule_read_field(&part);
	rule_point_errors_at(&part, &context);
	if (!is_in_sql_array(list->rel, name))
		scope_resolve_name(list->rel, text, false, name);
	error_context_stack = context.previous;
	return name;
}

static RuleParser
take_parentheses(RuleParser *parser)
{
	RuleParser inside;

	rule_expect(parser, "(");
	inside = rule_take_until(parser, ")");
	rule_expect(parser, ")");
	return inside;
}

static void
read_referring_fields(RuleParser list, ForeignKey *key)
{
	const FieldName *element = NULL;

	do
	{
		RuleParser start = list;
		FieldName *name = read_referring_field(&list);
		FieldName *outer = field_outside_arrays(name);

		if (field_element(name) != NULL)
		{
			if (element != NULL && !field_name_equals(element, field_element(name)))
				rule_syntax_error(&start, "Its fields are in different arrays.");
			element = field_element(name);
		}
		if (list_length(key->from) == INDEX_MAX_KEYS)
			rule_syntax_error(&start, psprintf("It has more than %d fields.", INDEX_MAX_KEYS));
		key->from = lappend(key->from, name);
		if (!rule_fields_include(key->rule.fields, outer))
			key->rule.fields = lappend(key->rule.fields, outer);
	} while (rule_accept(&list, ","));
}

/* A table is named as in SQL, where a backslash escapes nothing. */
static RangeVar *
read_table_name(RuleParser *parser)
{
	RuleParser part = *parser;
	bool quoted = false;
	List *names;

	for (; parser->next < parser->end && (quoted || *parser->next != '('); parser->next++)
		quoted ^= *parser->next == '"';
	part.end = parser->next;
	if (!SplitIdentifierString(rule_rest(&part), '.', &names) || names == NIL ||
		list_length(names) > 2)
		rule_syntax_error(&part, "It needs the name of a table here.");
	return makeRangeVar(list_length(names) == 2 ? linitial(names) : NULL, llast(names), -1);
}

/* Returns the parent, which stays locked, or NULL if the parser has no relation either. */
static Relation
read_parent(RuleParser *parser, ForeignKey *key)
{
	RuleParser start = *parser;
	RangeVar *name = read_table_name(parser);
	ErrorContextCallback context;
	Relation parent;

	key->parent_schema = name->schemaname;
	key->parent_name = name->relname;
	key->is_stored = parser->rel == NULL;
	if (key->is_stored)
		return NULL;
	rule_point_errors_at(&start, &context);
	key->parent = RangeVarGetRelid(name, NoLock, false);
	parent = open_readable_relation(key->parent);
	error_context_stack = context.previous;
	key->parent_schema = get_namespace_name(RelationGetNamespace(parent));
	return parent;
}

Rule *
foreign_key_parse(RuleParser *parser)
{
	ForeignKey *key = flat_copy(&(ForeignKey){{&foreign_key_rule_kind}});
	RuleParser list;
	RuleParser start;
	Relation parent;
	ListCell *cell;

	rule_expect(parser, "foreign");
	rule_expect(parser, "key");
	read_referring_fields(take_parentheses(parser), key);
	rule_expect(parser, "references");
	parent = read_parent(parser, key);
	list = take_parentheses(parser);
	rule_expect_end(parser);

	list.rel = parent;
	start = list;
	key->to = rule_read_fields(&list);
	if (list_length(key->to) != list_length(key->from))
		rule_syntax_error(&start, "It needs as many different fields here as refer to them.");
	foreach(cell, key->to)
		if (field_element(lfirst(cell)) != NULL)
			rule_syntax_error(&start, "The parent's fields must not be in an array.");
	if (parent != NULL)
		relation_close(parent, NoLock);
	return &key->rule;
}

char *
foreign_key_format(const Rule *rule)
{
	const ForeignKey *key = (const ForeignKey *) rule;

	return psprintf("foreign key (%s) references %s (%s)",
					join_names(field_names_format(key->from)),
					quote_qualified_identifier(key->parent_schema, key->parent_name),
					join_names(field_names_format(key->to)));
}

/* For a column that refers.  The parent's names are followed by a monitor of its own. */
void
foreign_key_rename_column(Rule *rule, const char *old_name, char *new_name)
{
	rule_rename_in_fields(rule, old_name, new_name);
	rule_rename_in_fields(&(Rule){.fields = ((ForeignKey *) rule)->from}, old_name, new_name);
}
