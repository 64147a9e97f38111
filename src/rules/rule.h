/*
 * rule.h
 *	  A rule as users write it, whatever its kind.
 */
#ifndef COD3_RULE_H
#define COD3_RULE_H

#include "rules/rule_kind.h"

extern const char *const nulls_readings[];

extern const RuleKind *rule_kind_of(const char *text);
extern Rule *rule_parse(Relation rel, const char *text);
extern const FieldName *rule_missing_field(const Rule *rule, const Scope *scope);
extern bool rule_suits_each(const Rule *rule, const Scope *scope);
extern void require_suitable_each(const Rule *rule, const Scope *scope);
extern List *rule_fields_in(const Rule *rule, const Scope *scope);
extern void require_usable_max_error(const Rule *rule, double max_error);
extern void require_rule_field(const Scope *scope, const Rule *rule, const FieldName *name);

/* The FieldNames that a rule reads. */
static inline List *
rule_fields(const Rule *rule)
{
	return rule->fields;
}

static inline char *
rule_format(const Rule *rule)
{
	return rule->kind->format(rule);
}

static inline void
rule_rename_column(Rule *rule, const char *old_name, char *new_name)
{
	rule->kind->rename_column(rule, old_name, new_name);
}

/* See RuleKind.merge_verdict. */
static inline bool
rule_is_cumulative(const Rule *rule)
{
	return rule->kind->merge_verdict != NULL;
}

/* See RuleKind.make_baseline. */
static inline bool
rule_has_baseline(const Rule *rule)
{
	return rule->kind->make_baseline != NULL;
}

/* If not, it judges the rows as a whole, and has neither an error nor violating rows. */
static inline bool
rule_has_offenders(const Rule *rule)
{
	return rule->kind->offence != NULL || rule->kind->list_violations != NULL;
}

/* See RuleKind.element_offends. */
static inline bool
rule_offends_by_element(const Rule *rule)
{
	return rule->kind->element_offends != NULL && field_element(linitial(rule->fields)) != NULL;
}

/* If not, its checker need not be fed. */
static inline bool
rule_counts_rows(const Rule *rule)
{
	return rule->kind->accept != NULL;
}

#endif
