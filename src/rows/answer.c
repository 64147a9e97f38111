/*
 * answer.c
 *	  Minimal dependencies and keys, with the names of their fields.
 */
#include "compat.h"

#include "lib/stringinfo.h"

#include "rows/answer.h"

/* An answer on these fields with no dependencies and no keys yet. */
Answer *
answer_create(const List *fields)
{
	int nfields = list_length(fields);
	Answer *answer = palloc(sizeof(Answer));

	answer->nfields = nfields;
	answer->fields = palloc((nfields + 1) * sizeof(char *));
	answer->left_sides = palloc((nfields + 1) * sizeof(SetList));
	for (int field = 0; field < nfields; field++)
		answer->fields[field] = list_nth(fields, field);
	for (int rhs = 0; rhs <= nfields; rhs++)
		answer->left_sides[rhs] = set_list_empty(SET_WORDS(nfields));
	return answer;
}

bool
answers_have_same_fields(const Answer *a, const Answer *b)
{
	if (a->nfields != b->nfields)
		return false;
	for (int field = 0; field < a->nfields; field++)
		if (strcmp(a->fields[field], b->fields[field]) != 0)
			return false;
	return true;
}

/* Writes a dependency as "a, b -> c", and a key as "unique(a, b)". */
char *
answer_rule_text(const Answer *answer, const FieldWord *lhs, int rhs)
{
	StringInfoData left;

	initStringInfo(&left);
	foreach_field(field, SET_WORDS(answer->nfields), lhs)
		appendStringInfo(&left, "%s%s", left.len > 0 ? ", " : "", answer->fields[field]);
	if (rhs == answer->nfields)
		return psprintf("unique(%s)", left.data);
	return psprintf("%s%s-> %s", left.data, left.len > 0 ? " " : "", answer->fields[rhs]);
}
