/*
 * time_text.h
 *	  The grammar of times, and the instants that they name.
 */
#ifndef COD3_TIME_TEXT_H
#define COD3_TIME_TEXT_H

#include "fields/time_spelling.h"

/* As SQL names them, and then NULL. */
extern const char *const time_format_names[NUM_TIME_FORMATS + 1];

/* None of these depends on a setting, allocates memory or raises an error. */
extern bool read_time(Image text, TimeSpelling *time);
extern bool time_instant(const TimeSpelling *time, TimeFormat format, TimestampTz *instant);
extern TimeFormat time_usual_format(const TimeSpelling *time);
extern bool is_meant_as_compact(const TimeNumber *number);

#endif
