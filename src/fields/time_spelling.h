/*
 * time_spelling.h
 *	  All that a text could mean as a time.
 */
#ifndef COD3_TIME_SPELLING_H
#define COD3_TIME_SPELLING_H

#include "datatype/timestamp.h"

#include "fields/time_number.h"

/* No text is a time if it is this long without the spaces around it. */
#define MAX_TIME_LENGTH 128

/* How a field writes those of its times that could be read in several ways. */
typedef enum TimeFormat
{
	TIME_ANY, /* unknown, so that only what is beyond doubt can be read */
	TIME_DAY_FIRST,
	TIME_MONTH_FIRST,
	TIME_COMPACT, /* YYYYMMDD[HH[MI[SS[mmm]]]] */
	TIME_EPOCH_SECONDS,
	TIME_EPOCH_MILLISECONDS,
	TIME_EPOCH_MICROSECONDS,
	TIME_EPOCH_NANOSECONDS,
	NUM_TIME_FORMATS
} TimeFormat;

#define TIME_FORMAT_BIT(format) (1 << (format))

typedef struct TimeSpelling
{
	/*
	 * The formats that it suggests, as bits.  01/02/2024 has two and 31/01/2024 one.  A number has
	 * the unit that its size suggests, and perhaps TIME_COMPACT.  A spelling that leaves no choice,
	 * such as 2024-05-01 or "May 1, 2024", has none, and is read alike in every format.
	 */
	int formats;
	bool is_number; /* and so no evidence of a time by itself */
	bool has_clock; /* for a number, if it is read as compact */
	bool has_zone;
	bool has_unknown_zone; /* such as IST, so that it names no instant */
	bool has_short_year;   /* which is taken to be from 1970 to 2069 */

	/* These are for time_instant. */
	TimeNumber number;
	TimestampTz instant;
	TimestampTz instant_if_month_first;
} TimeSpelling;

#endif
