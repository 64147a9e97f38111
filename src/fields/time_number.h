/*
 * time_number.h
 *	  Times that are written as one number: epochs, and the digits of a date and a clock.
 */
#ifndef COD3_TIME_NUMBER_H
#define COD3_TIME_NUMBER_H

#include "datatype/timestamp.h"

#include "fields/cursor.h"

#define UNIX_EPOCH_USECS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

/* Each is a thousandth of the one before. */
typedef enum EpochUnit
{
	EPOCH_SECONDS,
	EPOCH_MILLISECONDS,
	EPOCH_MICROSECONDS,
	EPOCH_NANOSECONDS
} EpochUnit;

/* A number below 1e19, cut off where its digits can no longer matter to a timestamp. */
typedef struct TimeNumber
{
	uint64 whole;
	int32 fraction; /* in ten millionths */
	int8 ndigits;	/* of the whole part, with any leading zeros */
	bool is_padded; /* with such zeros */
	bool is_negative;
} TimeNumber;

extern bool read_time_number(Cursor text, TimeNumber *number);
extern EpochUnit epoch_unit_of(const TimeNumber *number);
extern bool epoch_instant(const TimeNumber *number, EpochUnit unit, TimestampTz *instant);
extern bool compact_instant(const TimeNumber *number, TimestampTz *instant);
extern bool begins_with_year(const TimeNumber *number, int first, int last);
extern int compact_nearest_instant(const TimeNumber *number, TimestampTz *instant);
extern bool start_of_day(int year, int month, int day, TimestampTz *instant);

#endif
