/*
 * history_reader.h
 *	  Gets a caller a monitor's history, as far back as is asked for and kept.
 */
#ifndef COD3_HISTORY_READER_H
#define COD3_HISTORY_READER_H

#include "readers/monitor_source.h"
#include "store/history_scan.h"

typedef struct HistoryRequest
{
	Oid relid;
	const char *monitor;
	bool wait;
	TimestampTz since; /* DT_NOBEGIN for all that is kept */
	bool needs_fds;	   /* is it of no use without discovery? */
	bool needs_answer; /* should the present dependencies come with it? */
} HistoryRequest;

typedef struct HistoryReader
{
	Source *source; /* the caller closes it, which frees the rest and pops its snapshot */
	Definition *definition;
	History *history;
	Answer *present;
} HistoryReader;

extern HistoryReader history_reader_open(const HistoryRequest *request);
extern void history_reader_require_time(const HistoryReader *reader, TimestampTz time);

#endif
