/*
 * subject.h
 *	  An engine under test, with a host for it and a plain copy of its rows.
 */
#ifndef COD3_TEST_SUBJECT_H
#define COD3_TEST_SUBJECT_H

#include <setjmp.h>

#include "oracle.h"

/* Values are below this.  The subject gives them codes, as a dictionary would. */
#define MAX_VALUE 4096

typedef struct Block
{
	struct Block *previous;
	struct Block *next;
	size_t size;
	size_t padding; /* keeps what follows aligned */
} Block;

typedef struct Subject
{
	EngineOptions options;
	Engine *engine;
	Table table;
	Code *codes;	 /* by field and value; NULL_CODE if it has none */
	Code *last_code; /* by field */

	/* The engine's memory. */
	Block blocks;
	size_t bytes;

	/* With polls_left positive, the poll that brings it to 0 jumps to "cancelled". */
	long polls_left;
	jmp_buf cancelled;
} Subject;

extern Runtime plain_runtime(void);
extern EngineHost subject_host(Subject *subject);
extern Subject *subject_create(const EngineOptions *options);
extern void subject_destroy(Subject *subject);
extern void subject_tell(Subject *subject, const Code *values, int copies);
extern void subject_insert(Subject *subject, const Code *values);
extern void subject_delete(Subject *subject, int row);
extern void subject_set_fields(Subject *subject, int nfields, const int *sources);
extern void subject_tidy(Subject *subject);
extern bool subject_is_right(Subject *subject);
extern bool subject_is_right_grouped(Subject *subject);
extern bool subjects_agree(Subject *a, Subject *b);

#endif
