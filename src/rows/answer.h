/*
 * answer.h
 *	  Minimal dependencies and keys, with the names of their fields.
 */
#ifndef COD3_ANSWER_H
#define COD3_ANSWER_H

#include "nodes/pg_list.h"

#include "engine/set_list.h"
#include "support/budget.h"

typedef struct Answer
{
	int nfields;
	char **fields;
	SetList *left_sides;	/* sorted; by right side, and after the last field the keys */
	bool *omitted;			/* by right side: is the list left out, being the same as before? */
	const SetList *grouped; /* if not NULL, a sorted grouped list in place of left_sides */
} Answer;

/*
 * Gets a dependency or key that one of two answers lacks.  It is in terms of the newer one's
 * fields, unless it has a field that the newer one does not.
 */
typedef void (*DifferenceVisitor)(void *arg, const Answer *answer, const FieldWord *lhs, int rhs,
								  bool gained);

extern Answer *answer_create(const List *fields);
extern bool answers_have_same_fields(const Answer *a, const Answer *b);
extern List *answer_names(const Answer *answer, const FieldWord *set);
extern void answer_compare(Budget *budget, const Answer *older, const Answer *newer,
						   DifferenceVisitor visit, void *arg);
extern Answer *answer_update_copy(Budget *budget, Answer *copy, const Answer *newer);

#endif
