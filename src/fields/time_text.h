/*
 * time_text.h
 *	  The grammar of dates and times.
 */
#ifndef COD3_TIME_TEXT_H
#define COD3_TIME_TEXT_H

#include "datatype/timestamp.h"

#include "fields/image.h"

/* No text is a time if it is this long without the spaces around it. */
#define MAX_TIME_LENGTH 96

/* What a spelling is good for.  It may have both traits, or just one. */
typedef enum TimeTrait
{
	/*
	 * It names one instant: the order of day and month, the century and the zone are beyond doubt.
	 * 20240501 is definite, and 03/04/2024 is not.
	 */
	TIME_DEFINITE = 1 << 0,

	/*
	 * It is written as dates usually are, and so is hardly anything else.  03/04/2024 is customary,
	 * and 20240501 is not.
	 */
	TIME_CUSTOMARY = 1 << 1
} TimeTrait;

typedef struct TimeSpelling
{
	int traits;
	bool has_clock;
	TimestampTz instant; /* if it is definite */
} TimeSpelling;

/* Neither depends on a setting or raises an error.  Text that is no time has no traits. */
extern TimeSpelling read_time(Image text);
extern bool resembles_time(Image text);

#endif
