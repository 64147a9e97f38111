/*
 * slide_format.h
 *	  Writes and reads the sections of a slide's record as they are stored in cod3.slide.
 */
#ifndef COD3_SLIDE_FORMAT_H
#define COD3_SLIDE_FORMAT_H

#include "overseer/record.h"
#include "support/budget.h"

extern text *section_write(Section section, const List *lines);
extern List *section_read(Section section, char *stored, Budget *budget, List *lines);

#endif
