/*
 * foreign_key.h
 *	  The text of the rule "foreign key (a, doc.ids[*]) references parents (x, y)".
 */
#ifndef COD3_FOREIGN_KEY_H
#define COD3_FOREIGN_KEY_H

#include "rules/rule_kind.h"

/* An array is one value to a scope, so the Rule's own fields end before any [*]. */
typedef struct ForeignKey
{
	Rule rule;
	List *from; /* FieldNames, as they were written */
	List *to;	/* as many of the parent's, none of them in an array */
	char *parent_schema;
	char *parent_name;

	/* A rule that was parsed without a relation has InvalidOid, until watch_bind_rule. */
	Oid parent;
	bool is_stored; /* was it, so that the caller has not named the parent? */
} ForeignKey;

#define PARENT_IS_UNREADABLE "you may not read all of the parent's key"
#define PARENT_IS_GONE "the parent has been dropped, or its monitor detached"

extern const RuleKind foreign_key_rule_kind;

extern bool foreign_key_recognizes(const char *text);
extern Rule *foreign_key_parse(RuleParser *parser);
extern char *foreign_key_format(const Rule *rule);
extern void foreign_key_rename_column(Rule *rule, const char *old_name, char *new_name);

/* NULL for a rule of another kind. */
static inline ForeignKey *
rule_as_foreign_key(const Rule *rule)
{
	return rule->kind == &foreign_key_rule_kind ? (ForeignKey *) rule : NULL;
}

#endif
