/*
 * rule_syntax.h
 *	  What the kinds of rule share for reading and writing their text.
 */
#ifndef COD3_RULE_SYNTAX_H
#define COD3_RULE_SYNTAX_H

#include "rules/rule_kind.h"

#define RULE_ARROW "->"

/* For "recognizes". */
extern const char *rule_find(const char *text, const char *token);
extern const char *rule_after_keyword(const char *text, const char *keyword);
extern bool rule_is_call(const char *text, const char *keyword);

/* For "parse".  Each passes over any spaces before what it reads. */
extern void rule_syntax_error(RuleParser *parser, const char *detail) __attribute__((noreturn));
extern bool rule_is_at_end(RuleParser *parser);
extern bool rule_accept(RuleParser *parser, const char *token);
extern void rule_expect(RuleParser *parser, const char *token);
extern void rule_expect_end(RuleParser *parser);
extern void rule_open_call(RuleParser *parser, const char *keyword);
extern RuleParser rule_take_until(RuleParser *parser, const char *token);
extern char *rule_rest(RuleParser *parser);
extern FieldName *rule_read_field(RuleParser *parser);
extern List *rule_read_fields(RuleParser *parser);
extern char *rule_read_string(RuleParser *parser);

/* Until the caller pops the context, an error from reading a part of a rule points at that part. */
extern void rule_point_errors_at(RuleParser *part, ErrorContextCallback *context);

extern char *rule_quote_string(const char *string);
extern bool rule_fields_include(const List *fields, const FieldName *name);
extern Rule *rule_make(const RuleKind *kind, List *fields);
extern void rule_rename_in_fields(Rule *rule, const char *old_name, char *new_name);

#endif
