/*
 * range_summaries.h
 *	  Keeps a summary of all of a field's distinct values, at a cost that follows those that change.
 */
#ifndef COD3_RANGE_SUMMARIES_H
#define COD3_RANGE_SUMMARIES_H

#include "fields/dictionary.h"

/* The shortest ranges have 256 codes, and each longer one has 8 ranges. */
#define RANGE_BITS 8
#define FAN_BITS 3

/* Both may leak into the current memory context. */
typedef struct Summarizer
{
	void (*summarize)(void *arg, Code first, Code last, void *summary);
	void (*merge)(void *arg, void *into, const void *from);
	void *arg;
} Summarizer;

typedef struct RangeLevel
{
	char *summaries;
	bool *is_current;
	Size count;
} RangeLevel;

/* All zero, but for the size, is a valid start. */
typedef struct RangeSummaries
{
	Size size; /* of one summary */
	int nlevels;
	RangeLevel *levels; /* from the shortest ranges up */
} RangeSummaries;

extern const void *range_summaries_total(RangeSummaries *ranges, Budget *budget, Code last,
										 const Summarizer *summarizer);
extern void range_summaries_clear(RangeSummaries *ranges);

/* To be called when a value is new, or its count has changed. */
static inline void
range_summaries_touch(RangeSummaries *ranges, Code code)
{
	Size range = code >> RANGE_BITS;

	for (int i = 0; i < ranges->nlevels; i++, range >>= FAN_BITS)
	{
		const RangeLevel *level = &ranges->levels[i];

		if (range >= level->count)
			continue;
		if (!level->is_current[range])
			return;
		level->is_current[range] = false;
	}
}

#endif
