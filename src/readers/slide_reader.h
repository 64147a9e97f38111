/*
 * slide_reader.h
 *	  Gets a caller one section of a slide's record, from a monitor or else from the rows.
 */
#ifndef COD3_SLIDE_READER_H
#define COD3_SLIDE_READER_H

#include "overseer/record.h"
#include "readers/monitor_source.h"

typedef struct SlideRequest
{
	Oid relid;
	const char *monitor;
	Section section;
	bool has_as_of;
	TimestampTz as_of;
	bool with_kinds; /* to compute them takes a second scan */
} SlideRequest;

extern SlideRecord *read_slide_section(const SlideRequest *request, Source **source);

#endif
