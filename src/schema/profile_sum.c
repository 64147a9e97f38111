/*
 * profile_sum.c
 *	  The profile of a field whose values come in parts.
 *
 * No value may be in two parts.  The few that stand out in the parts so far are copied to counts of
 * their own, in which their summary is merged with that of the next part.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "schema/profile_sum.h"

struct ProfileSum
{
	Budget *budget;
	ColumnType type;
	FieldFormat format; /* of the whole field */
	PatternTally *patterns;
	ValueCounts *leaders;
	ProfileSummary summary; /* in their codes */
};

ProfileSum *
profile_sum_create(const ColumnType *type, const FieldFormat *format, Budget *budget)
{
	ProfileSum *sum = budget_resize(budget, NULL, sizeof(ProfileSum));

	*sum = (ProfileSum){budget, *type, *format, profile_patterns_create(format, budget),
						value_counts_create(budget, type)};
	return sum;
}

/* Copies the values that a summary names, and returns it with their new codes. */
static ProfileSummary
move_summary(ProfileSummary summary, ValueCounts *from, ValueCounts *into)
{
	Code *codes[NUM_TOP_VALUES + 3] = {&summary.least, &summary.greatest, &summary.any_string};

	for (int rank = 0; rank < NUM_TOP_VALUES; rank++)
		codes[3 + rank] = &summary.top[rank];
	for (int i = 0; i < lengthof(codes); i++)
		if (*codes[i] != NULL_CODE)
			*codes[i] = value_counts_copy_value(into, from, *codes[i]);
	return summary;
}

void
profile_sum_add(ProfileSum *sum, ValueCounts *part)
{
	ValueCounts *both = sum->leaders;
	ProfileSummary summary = move_summary(
		profile_summarize_all(profiler_create(part, &sum->format), sum->patterns, sum->budget),
		part, both);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 leaders", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	profile_merge(profiler_create(both, &sum->format), &sum->summary, &summary);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	sum->leaders = value_counts_create(sum->budget, &sum->type);
	sum->summary = move_summary(sum->summary, both, sum->leaders);
	value_counts_free(both);
}

/* Returns false if all parts must be added once more.  Otherwise it frees the sum. */
bool
profile_sum_finish(ProfileSum *sum, ColumnProfile *profile)
{
	if (pattern_tally_restart(sum->patterns))
	{
		sum->summary = (ProfileSummary){0};
		return false;
	}
	*profile = profile_of_summary(profiler_create(sum->leaders, &sum->format), &sum->summary,
								  sum->patterns);
	pattern_tally_free(sum->patterns);
	value_counts_free(sum->leaders);
	pfree(sum);
	return true;
}
