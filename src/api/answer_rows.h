/*
 * answer_rows.h
 *	  The rows of an exact answer, made one at a time.
 */
#ifndef COD3_ANSWER_ROWS_H
#define COD3_ANSWER_ROWS_H

#include "rows/answer.h"

/* A row is a key, or a left and a right side, and then an error of 0. */
#define MAX_ANSWER_COLUMNS 3

typedef struct AnswerRows AnswerRows;

extern AnswerRows *answer_rows_create(const Answer *answer, const SetList *entries, bool keys);
extern void answer_rows_rewind(AnswerRows *rows);
extern const Datum *answer_rows_step(AnswerRows *rows, bool forward);

#endif
