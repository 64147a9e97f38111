/*
 * published.h
 *	  Reads what a monitor last published.  All of it needs an open catalog.
 */
#ifndef COD3_PUBLISHED_H
#define COD3_PUBLISHED_H

#include "datatype/timestamp.h"

#include "monitor/definition.h"

typedef struct Published
{
	int32 revision;
	TimestampTz published_at;
	List *columns;
	List *fields;
	int64 rows;
	int64 fds;
	ErrorData *error; /* if set, the rest is from before the monitor failed */
} Published;

extern Published *published_read(const Definition *definition);
extern Answer *published_answer(const Definition *definition, const Published *published,
								Budget *budget, int first_rhs, int last_rhs);
extern void published_raise_error(const Definition *definition, const ErrorData *error);
extern Bitmapset *published_attnums(Oid relid, const List *columns);

#endif
