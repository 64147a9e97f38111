/*
 * recorder.h
 *	  Runs a monitor's overseer, and stores its records.
 */
#ifndef COD3_RECORDER_H
#define COD3_RECORDER_H

#include "overseer/overseer.h"
#include "store/definition.h"

typedef struct Recorder
{
	Overseer *overseer;
	MemoryContext context; /* of the records */
	List *records;		   /* that wait to be published */
	TimestampTz rest_until;
	Bitmapset *attnums; /* of the columns that they reveal; for its maker to set */
} Recorder;

extern Recorder *recorder_create(Budget *budget, const Scope *scope, const Definition *definition);
extern void recorder_close_batch(Recorder *recorder, const TableReader *reader, bool awaited);
extern void recorder_committed(Recorder *recorder);
extern void overseer_resume_monitor(Overseer *overseer, const Definition *definition);

/* This needs an open catalog. */
extern int64 recorder_publish(const Recorder *recorder, const Definition *definition);

#endif
