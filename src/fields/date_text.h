/*
 * date_text.h
 *	  The grammar of a date.
 */
#ifndef COD3_DATE_TEXT_H
#define COD3_DATE_TEXT_H

#include "fields/time_spelling.h"

#define YEAR_DIGITS 4
#define COMPACT_DATE_DIGITS 8

/* A year, a month or a day. */
typedef struct DatePart
{
	int number;
	int ndigits; /* 0 for a month's name */
	char mark;	 /* the character after it, if any */
} DatePart;

extern void take_weekday(Cursor *text);
extern bool take_date_start(Cursor *text, DatePart *parts);
extern bool take_date_part(Cursor *text, DatePart *part);
extern bool take_date_unit(Cursor *text, int place);
extern bool take_compact_date(Cursor *text, TimeSpelling *time);
extern bool has_clock_before_year(Cursor text, const DatePart *parts);
extern bool resolve_date(const DatePart *parts, TimeSpelling *time);

extern bool may_begin_worded_time(const char *letters);
extern bool resembles_time(Image text);

static inline int
count_digits(Cursor text)
{
	return (int) cursor_length(take_digits(&text));
}

#endif
