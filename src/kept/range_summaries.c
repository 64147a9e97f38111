/*
 * range_summaries.c
 *	  Keeps a summary of all of a field's distinct values, at a cost that follows those that change.
 *
 * A least value cannot be taken away as a count can, since nothing says what the next one is.  But
 * the least of two ranges of codes can be merged.  So this is a tree of summaries over ranges, in
 * which a change makes one path out of date.  A range that is out of date has no ancestor that is
 * not.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "kept/range_summaries.h"

typedef struct Refresh
{
	RangeSummaries *ranges;
	Budget *budget;
	Code last;
	const Summarizer *summarizer;
	MemoryContext scratch; /* is current */
} Refresh;

static void
extend_level(RangeLevel *level, Budget *budget, Size size, Size count)
{
	if (count <= level->count)
		return;
	level->summaries = budget_resize(budget, level->summaries, count * size);
	level->is_current = budget_resize(budget, level->is_current, count);
	memset(level->is_current + level->count, false, count - level->count);
	level->count = count;
}

static const void *
refresh_range(const Refresh *refresh, int height, Size range)
{
	const Summarizer *summarizer = refresh->summarizer;
	const RangeLevel *level = &refresh->ranges->levels[height];
	Size size = refresh->ranges->size;
	char *summary = level->summaries + range * size;

	if (level->is_current[range])
		return summary;
	if (height == 0)
		summarizer->summarize(summarizer->arg, (Code) Max(range << RANGE_BITS, 1),
							  (Code) Min(((range + 1) << RANGE_BITS) - 1, refresh->last), summary);
	else
	{
		Size first = range << FAN_BITS;
		Size end = Min((range + 1) << FAN_BITS, level[-1].count);

		memcpy(summary, refresh_range(refresh, height - 1, first), size);
		for (Size part = first + 1; part < end; part++)
			summarizer->merge(summarizer->arg, summary, refresh_range(refresh, height - 1, part));
	}
	level->is_current[range] = true;
	MemoryContextReset(refresh->scratch);
	budget_poll(refresh->budget);
	return summary;
}

/* Returns the summary of the codes from 1 to the last, which lasts until the next call. */
const void *
range_summaries_total(RangeSummaries *ranges, Budget *budget, Code last,
					  const Summarizer *summarizer)
{
	Refresh refresh = {
		ranges, budget, last, summarizer,
		AllocSetContextCreate(budget->context, "cod3 summary", ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller = MemoryContextSwitchTo(refresh.scratch);
	Size top = last >> RANGE_BITS;
	const void *total;
	int height = 0;

	for (;; height++, top >>= FAN_BITS)
	{
		if (height == ranges->nlevels)
		{
			ranges->levels =
				budget_resize(budget, ranges->levels, (height + 1) * sizeof(RangeLevel));
			ranges->levels[ranges->nlevels++] = (RangeLevel){0};
		}
		extend_level(&ranges->levels[height], budget, ranges->size, top + 1);
		if (top == 0)
			break;
	}
	total = refresh_range(&refresh, height, 0);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(refresh.scratch);
	return total;
}

/* Frees all summaries, for when the codes or their order have changed. */
void
range_summaries_clear(RangeSummaries *ranges)
{
	for (int i = 0; i < ranges->nlevels; i++)
	{
		pfree(ranges->levels[i].summaries);
		pfree(ranges->levels[i].is_current);
	}
	if (ranges->levels != NULL)
		pfree(ranges->levels);
	*ranges = (RangeSummaries){ranges->size};
}
