/*
 * published_answer.h
 *	  What a monitor last published: the tables cod3.answer and cod3.left_sides.
 */
#ifndef COD3_PUBLISHED_ANSWER_H
#define COD3_PUBLISHED_ANSWER_H

#include "datatype/timestamp.h"

#include "store/definition.h"

#define NEVER_ANSWERED (-1)
#define NO_DISCOVERY (-1)

typedef struct PublishedAnswer
{
	int32 revision;
	TimestampTz published_at;
	Bitmapset *attnums; /* of the columns that a reader needs SELECT on */
	List *columns;		/* their names at the time */
	List *fields;
	int64 rows;		  /* or NEVER_ANSWERED */
	int64 fds;		  /* or NO_DISCOVERY */
	ErrorData *error; /* if set, the rest is from before the monitor failed */
} PublishedAnswer;

/* These need an open catalog. */
extern PublishedAnswer *published_read(const Definition *definition);
extern void published_require_format(const Definition *definition);
extern void published_load_left_sides(const Definition *definition, Budget *budget, int first_rhs,
									  int last_rhs, Answer *answer);
extern void published_store(const Definition *definition, const PublishedAnswer *published);
extern void published_delete_all(const Definition *definition);
extern void published_store_error(const Definition *definition, const ErrorData *error);

extern void published_raise_error(const Definition *definition, const ErrorData *error);

#endif
