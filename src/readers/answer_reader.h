/*
 * answer_reader.h
 *	  Gets a caller the answer for a source, from its monitor where that can speak for the caller.
 */
#ifndef COD3_ANSWER_READER_H
#define COD3_ANSWER_READER_H

#include "readers/monitor_source.h"
#include "store/published_answer.h"

typedef struct AnswerRequest
{
	Oid relid;
	const char *monitor;
	bool wait;
	bool keys;	  /* or else dependencies */
	bool grouped; /* as in DiscoveryOptions */
} AnswerRequest;

extern Answer *read_answer(const AnswerRequest *request, Source **source);
extern PublishedAnswer *current_publication(const Definition *definition);
extern void require_discovery(const Definition *definition);
extern void refuse_unpublished(const Definition *definition) __attribute__((noreturn));
extern void sync_monitor_since(Oid relid, const char *monitor, uint64 *ticket);
extern void sync_monitor(Oid relid, const char *monitor);

#endif
