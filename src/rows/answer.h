/*
 * answer.h
 *	  Minimal dependencies and keys, with the names of their fields.
 */
#ifndef COD3_ANSWER_H
#define COD3_ANSWER_H

#include "nodes/pg_list.h"

#include "engine/set_list.h"

typedef struct Answer
{
	int nfields;
	char **fields;
	SetList *left_sides; /* sorted; by right side, and after the last field the keys */
} Answer;

extern Answer *answer_create(const List *fields);
extern bool answers_have_same_fields(const Answer *a, const Answer *b);
extern char *answer_rule_text(const Answer *answer, const FieldWord *lhs, int rhs);

#endif
