/*
 * time_template.h
 *	  Finds the template for to_char that prints some times as they are written.
 */
#ifndef COD3_TIME_TEMPLATE_H
#define COD3_TIME_TEMPLATE_H

#include "fields/time_text.h"

typedef struct TimeExample
{
	const char *text;
	TimeSpelling time;
	TimestampTz instant; /* DT_NOEND if the order of its day and month is unknown */
} TimeExample;

extern char *best_template(const TimeExample *examples, int count);
extern char *print_time(TimestampTz instant, const char *template);

#endif
