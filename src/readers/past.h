/*
 * past.h
 *	  Gets a caller a monitor's history, as far back as is asked for and kept.
 */
#ifndef COD3_PAST_H
#define COD3_PAST_H

#include "readers/monitor_source.h"
#include "store/history_reading.h"

typedef struct PastRequest
{
	Oid relid;
	const char *monitor;
	bool wait;
	TimestampTz since; /* DT_NOBEGIN for all that is kept */
	bool needs_fds;	   /* is it of no use without discovery? */
	bool needs_answer; /* should the present dependencies come with it? */
} PastRequest;

typedef struct Past
{
	Source *source; /* the caller closes it, which frees the rest and pops its snapshot */
	Definition *definition;
	History *history;
	Answer *present;
} Past;

extern Past past_open(const PastRequest *request);
extern void past_require_time(const Past *past, TimestampTz time);

#endif
