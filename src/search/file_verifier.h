/*
 * file_verifier.h
 *	  Checks candidates against all rows of a file, within the limit on memory.
 */
#ifndef COD3_FILE_VERIFIER_H
#define COD3_FILE_VERIFIER_H

#include "coded/row_split.h"
#include "engine/verification.h"

#define NO_SPLIT (-1)

/* Some of the candidates, and a file that has all rows of the groups that it has any of. */
typedef struct VerifyTask
{
	Candidates *candidates;
	RowFile *file;
	size_t *chosen;
	size_t count;
	int depth;		/* how many splits the file has come from */
	double share;	/* of the progress that is reported */
	int field;		/* that all its left sides have and that the file is split by, or NO_SPLIT */
	KeySlice slice; /* of that split */
} VerifyTask;

/* The work comes in steps, so that parallel_verify can share it out. */
extern VerifyTask verify_task_begin(RowFile *rows, Candidates *candidates);
extern List *verify_task_divide(VerifyTask task, bool to_end);
extern void verify_task_run(VerifyTask task);

#endif
