/*
 * examination.h
 *	  Judges all rows of a source in one go.
 */
#ifndef COD3_EXAMINATION_H
#define COD3_EXAMINATION_H

#include "cleaning/locator.h"

typedef struct Examination
{
	Source *source;
	RuleChoice choice;
	double min_confidence;
	int first_kept; /* the extras from this position on are handed back with each row */

	/* Gets each row in turn, with those values as its key, in a context that is then reset. */
	void (*visit)(void *arg, const Patient *patient, const bool *nulls);
	void *arg;
} Examination;

extern void examine(const Examination *examination);
extern Datum cell_applied(Datum old, bool was_null, const Patient *patient,
						  const Suggestion *suggestion, const FormData_pg_attribute *column);

#endif
