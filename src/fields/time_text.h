/*
 * time_text.h
 *	  Reads the spellings of a time that can mean just one thing.
 */
#ifndef COD3_TIME_TEXT_H
#define COD3_TIME_TEXT_H

#include "datatype/timestamp.h"

/* No spelling is this long. */
#define MAX_SPELLING 96

/* Both take a shorter text, with no space around it. */
extern bool text_to_time(const char *text, TimestampTz *instant);
extern bool text_resembles_time(const char *text);

#endif
