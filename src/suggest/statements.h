/*
 * statements.h
 *	  Writes the constraints that would enforce suggested rules.
 */
#ifndef COD3_STATEMENTS_H
#define COD3_STATEMENTS_H

#include "references/reference.h"
#include "suggest/suggestion.h"

extern char *row_rule_statement(Relation rel, const Suggestion *suggestion);
extern char *unique_statement(const Key *key, const char *filter);
extern char *foreign_key_statement(const Reference *reference, bool has_orphans);

#endif
