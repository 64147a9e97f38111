/*
 * reading.h
 *	  Gets a caller the answer for a source, from its monitor where that can speak for the caller.
 */
#ifndef COD3_READING_H
#define COD3_READING_H

#include "readers/monitor_source.h"
#include "store/published.h"

typedef struct Question
{
	Oid relid;
	const char *monitor;
	bool wait;
	bool keys; /* or else dependencies */
} Question;

extern Answer *reading_answer(const Question *question, Source **source);
extern Published *reading_published(const Definition *definition);
extern void reading_require_discovery(const Definition *definition);
extern void reading_refuse_unpublished(const Definition *definition) __attribute__((noreturn));
extern void reading_sync(Oid relid, const char *monitor);

#endif
