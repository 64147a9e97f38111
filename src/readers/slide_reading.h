/*
 * slide_reading.h
 *	  Gets a caller one section of a slide's record, from a monitor or else from the rows.
 */
#ifndef COD3_SLIDE_READING_H
#define COD3_SLIDE_READING_H

#include "overseer/record.h"
#include "readers/monitor_source.h"

typedef struct SlideQuestion
{
	Oid relid;
	const char *monitor;
	Section section;
	bool has_as_of;
	TimestampTz as_of;
} SlideQuestion;

extern SlideRecord *slide_reading_record(const SlideQuestion *question, Source **source);

#endif
