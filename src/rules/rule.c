/*
 * rule.c
 *	  Lists the kinds of rule, and finds the one that a text is of.
 */
#include "compat.h"

#include "rules/rule.h"
#include "rules/rule_syntax.h"
#include "support/hint.h"

/*
 * A text is of the first kind that recognizes it.  A dependency has no keyword, and any text with
 * an arrow looks like one, so it stays last.
 */
/* clang-format off */
#define RULE_KINDS(KIND) \
	KIND(schema_rule_kind) \
	KIND(strict_schema_rule_kind) \
	KIND(fresh_rule_kind) \
	KIND(row_count_rule_kind) \
	KIND(check_rule_kind) \
	KIND(not_null_rule_kind) \
	KIND(foreign_key_rule_kind) \
	KIND(unique_rule_kind) \
	KIND(dependency_rule_kind)
/* clang-format on */

#define DECLARE_KIND(name) extern const RuleKind name;
#define LIST_KIND(name) &name,

RULE_KINDS(DECLARE_KIND)

static const RuleKind *const kinds[] = {RULE_KINDS(LIST_KIND)};

const char *const nulls_readings[] = {"equal", "distinct", "ignore", NULL};

/* Returns NULL if the text is of no kind.  This raises no error, however malformed the text is. */
const RuleKind *
rule_kind_of(const char *text)
{
	for (Size i = 0; i < lengthof(kinds); i++)
		if (kinds[i]->recognizes(text))
			return kinds[i];
	return NULL;
}

/* Gives the kinds' examples, beginning with the dependency's. */
static char *
syntax_hint(void)
{
	List *examples = NIL;
	const char *last = NULL;

	for (int i = (int) lengthof(kinds) - 1; i >= 0; i--)
	{
		if (kinds[i]->examples == NULL)
			continue;
		if (last != NULL)
			examples = lappend(examples, pstrdup(last));
		last = kinds[i]->examples;
	}
	return psprintf("Write %s, or %s.", join_names(examples), last);
}

/* The columns must exist, unless "rel" is NULL, which suits a rule that rule_format wrote. */
Rule *
rule_parse(Relation rel, const char *text)
{
	const RuleKind *kind = rule_kind_of(text);
	RuleParser parser = {rel, text, syntax_hint(), text, text + strlen(text)};
	Rule *rule;

	if (kind == NULL)
		rule_syntax_error(&parser,
						  "It has no arrow, and does not begin like another kind of rule.");
	rule = kind->parse(&parser);
	Assert(rule->kind == kind);
	return rule;
}

/* Is it an array on the way to the scope's elements, into which the rule reads by itself? */
static bool
reads_through(const Rule *rule, const Scope *scope, const FieldName *name)
{
	return scope->each != NULL && rule->kind->refuses_each != NULL &&
		   field_name_contains(name, scope->each);
}

/* See RuleKind.refuses_each. */
bool
rule_suits_each(const Rule *rule, const Scope *scope)
{
	return scope->each == NULL || rule->kind->refuses_each == NULL ||
		   rule->kind->refuses_each(rule, scope) == NULL;
}

void
require_suitable_each(const Rule *rule, const Scope *scope)
{
	if (!rule_suits_each(rule, scope))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot check rule \"%s\" for each element of %s", rule_format(rule),
					   field_name_format(scope->each)),
				errhint("%s", rule->kind->refuses_each(rule, scope)));
}

/* Returns the first of a rule's fields that a scope leaves out, or NULL if it needs no other. */
const FieldName *
rule_missing_field(const Rule *rule, const Scope *scope)
{
	ListCell *cell;

	foreach(cell, rule->predicate == NULL ? rule->fields : NIL)
		if (scope_find_field(scope, lfirst(cell)) == NULL &&
			!reads_through(rule, scope, lfirst(cell)))
			return lfirst(cell);
	return NULL;
}

/* Those of a rule's fields that a scope has.  It is an error if it lacks one that is needed. */
List *
rule_fields_in(const Rule *rule, const Scope *scope)
{
	const FieldName *missing = rule_missing_field(rule, scope);
	List *fields = NIL;
	ListCell *cell;

	require_suitable_each(rule, scope);
	if (missing != NULL)
		require_rule_field(scope, rule, missing);
	foreach(cell, rule->fields)
		if (scope_find_field(scope, lfirst(cell)) != NULL)
			fields = lappend(fields, lfirst(cell));
	return fields;
}

void
require_usable_max_error(const Rule *rule, double max_error)
{
	if (max_error > 0 && !rule_has_offenders(rule))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("rule \"%s\" cannot have a max_error", rule_format(rule)),
				errdetail("It judges the rows as a whole, so no share of them breaks it."),
				errhint("Leave out \"max_error\"."));
}

void
require_rule_field(const Scope *scope, const Rule *rule, const FieldName *name)
{
	FieldName elements = {name->column, lappend(list_copy(name->steps), NULL)};

	require_single_value(scope->each, name);
	if (scope_find_field(scope, name) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("field %s of rule \"%s\" is left out", field_name_format(name),
					   rule_format(rule)),
				scope->each != NULL && field_name_contains(&elements, scope->each)
					? errhint("Its elements are the rows. Name %s, or a field inside that.",
							  field_name_format(&elements))
					: hint_left_out());
}
