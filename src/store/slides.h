/*
 * slides.h
 *	  Writes, prunes and reads the table cod3.slide.
 */
#ifndef COD3_SLIDES_H
#define COD3_SLIDES_H

#include "overseer/record.h"
#include "store/definition.h"

/* The slot of the slide under way. */
#define CURRENT_SLIDE DT_NOEND

typedef struct StoredSlide
{
	SlideRecord record; /* with one section only */
	int32 revision;
	Bitmapset *attnums; /* of the columns that it reveals */
	List *columns;		/* their names at the time */
} StoredSlide;

/* These need an open catalog. */
extern int64 slides_store(const Definition *definition, const Bitmapset *attnums,
						  const SlideRecord *record);
extern void slides_prune(const Definition *definition);
extern void slides_delete_all(const Definition *definition);
extern TimestampTz slides_find(const Definition *definition, TimestampTz time);
extern StoredSlide *slides_read(Budget *budget, const Definition *definition, TimestampTz slot,
								Section section);
extern StoredSlide *slides_list(Budget *budget, const Definition *definition);
extern TimestampTz slides_begin_at(const Definition *definition);

#endif
