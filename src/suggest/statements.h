/*
 * statements.h
 *	  Writes the constraints that would enforce suggested rules.
 */
#ifndef COD3_STATEMENTS_H
#define COD3_STATEMENTS_H

#include "references/reference.h"
#include "suggest/suggestion.h"

extern char *row_rule_statement(Relation rel, const Suggestion *suggestion);

#endif
