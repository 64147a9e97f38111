/*
 * rule_syntax.h
 *	  What the kinds of rule share for reading and writing their text.
 */
#ifndef COD3_RULE_SYNTAX_H
#define COD3_RULE_SYNTAX_H

#include "rules/rule_kind.h"

#define RULE_ARROW "->"

extern void rule_syntax_error(const RuleParser *parser, const char *detail)
	__attribute__((noreturn));
extern List *rule_split(const char *text, const char *separator);
extern char *rule_after_keyword(const char *text, const char *keyword);
extern List *rule_parse_fields(const RuleParser *parser, const char *list);
extern bool rule_fields_include(const List *fields, const FieldName *name);
extern Rule *rule_make(const RuleKind *kind, List *fields);
extern void rule_rename_in_fields(Rule *rule, const char *old_name, char *new_name);

#endif
